import type { Markers, Scanning } from './cursor';
import type { ScanState } from './scan-state';

/** Text that a writer adds. `data` comes from the message; the rest is the dialect's layout. */
export type Emit = (text: string, data: boolean) => void;

/** Spells one call, from the JSON that a client receives bit by bit. */
export interface CallWriter {
  addArguments(json: string): void;
  /** What would end the call from here. */
  closing(): string;
}

/** How a family writes its calls. The files in `syntax/` make these from a short description. */
export interface CallSyntax {
  /** Where a call starts. */
  openers: readonly string[];
  /** Openers that ordinary text holds too. They count only where `beginsCall` agrees. */
  weakOpeners?: readonly string[];
  /** Every other fixed text that a server's parser drops. Recovery needs the list to be complete. */
  markers: readonly string[];
  /** Those of `markers` that are markers outside a call too. All of them, if this is left out. */
  outerMarkers?: readonly string[];
  /** Whether the opener at the cursor is followed by the start of a call, and is not just talked about. */
  beginsCall(state: ScanState, opener: string): Scanning<boolean>;
  /** Reads from the opener on. `resume` holds the markers at which to give up on a broken call. */
  scan(state: ScanState, opener: string, resume: Markers): Scanning<void>;
  /** Before the first call, between two, and after the last. */
  layout: { before: string; between: string; after: string };
  write(call: { name: string; id: string; index: number }, emit: Emit): CallWriter;
}

export interface Dialect {
  id: string;
  /** Matches the server's `chat_format`, on builds that name the family. */
  chatFormat?: RegExp;
  /** Matches the family's chat templates, once their `\n` and `\"` are unescaped. */
  template: RegExp;
  /** Matches the start of a call, as only this family writes it. */
  signature: RegExp;
  /** Matches a marker that points to this family where no call does. An end token is not enough. */
  hint?: RegExp;
  /** Matches a reply that starts with a call and no marker. Needs a `name` group. */
  bareCall?: RegExp;
  /** Matches the names of the models for which a call with no marker is the right form. */
  bareModels?: RegExp;
  /**
   * `closesAnyPart`: the closer alone does not show that reasoning came before it.
   * `endsAtCall`: on recent builds a call's opener ends it too, and wakes the grammar.
   */
  reasoning: { open: string; close: string; closesAnyPart?: boolean; endsAtCall?: boolean };
  /** Markers around the answer, and between any two parts of a turn. */
  content?: { open: string; close: string };
  betweenParts?: string;
  endOfTurn: readonly string[];
  calls: CallSyntax;
  /** Where the model reads and writes call IDs of one form only. `model` matches the names of such models. */
  callId?: { pattern: RegExp; example: string; model: RegExp };
  /** What differs for the family's templates that match `when`. */
  variant?: { when: RegExp } & Partial<Pick<Dialect, 'calls' | 'callId'>>;
}

export const THINK = { open: '<think>', close: '</think>' };

/** Passes JSON arguments through. Servers send the first brace before the model has written it. */
export function jsonWriter(emit: Emit, closer: string): CallWriter {
  let opened = false;
  return {
    addArguments(json) {
      const brace = !opened && json.startsWith('{') ? 1 : 0;
      opened = true;
      emit(json.slice(0, brace), false);
      emit(json.slice(brace), true);
    },
    closing: () => (opened ? closer : `{}${closer}`),
  };
}
