/** Does the grammar accept a call as the template itself spells it? That spelling is the one the model learnt. */
import { quote } from '../../base/quote';
import type { Dialect } from '../../dialects/dialect';
import { scanText } from '../../dialects/scanner';
import { GrammarTracker } from '../../grammar/tracker';
import type { GrammarRecord } from '../../trace/records';
import { type CheckResult, found, notChecked, passed } from './checks';
import { SAMPLE_RESULT } from './requests';
import { SAMPLE_TEXT, type SampleCall, spacedJson } from './sample-call';

/** How far before its tool's name a call may open, in characters. */
const LONGEST_HEADER = 100;

export interface SpelledCall {
  call: SampleCall;
  id: string;
  /** The prompt before the call was made, and with the call and its result. */
  before: string;
  after: string;
}

/** Where the reply begins. If the template rewrote what came before, a lazy grammar needs only the call's opener. */
function replyStart({ call, before, after }: SpelledCall, lazy: boolean, dialect?: Dialect): number {
  if (after.startsWith(before)) return before.length;
  const name = after.lastIndexOf(call.name, after.lastIndexOf(SAMPLE_TEXT));
  const openers = (lazy && name >= 0 ? (dialect?.calls.openers ?? []) : [])
    .map((opener) => after.lastIndexOf(opener, name))
    .filter((at) => at >= Math.max(0, name - LONGEST_HEADER));
  return openers.length > 0 ? Math.min(...openers) : -1;
}

/** Up to the call's end or, in an unknown dialect, its last text. What follows belongs to the template alone. */
function replyText(spelled: SpelledCall, lazy: boolean, dialect?: Dialect): string | undefined {
  const start = replyStart(spelled, lazy, dialect);
  if (start < 0) return undefined;
  const [rest = ''] = spelled.after.slice(start).split(SAMPLE_RESULT);
  const call = dialect && scanText(dialect, rest).calls[0];
  if (call?.closed && call.name === spelled.call.name) {
    const text = rest.slice(0, call.end).trimEnd();
    // In some families the token that ends the turn also closes the call, and a grammar never spells that token.
    const end = dialect?.endOfTurn.find((marker) => text.endsWith(marker)) ?? '';
    return text.slice(0, text.length - end.length);
  }
  const last = rest.lastIndexOf(SAMPLE_TEXT);
  return last < 0 ? undefined : rest.slice(0, last + SAMPLE_TEXT.length);
}

/** A character at a time, but a token that wakes the grammar has to come whole. */
function follow(grammar: GrammarRecord, text: string): { state: string; at: number; rule?: string } {
  const tracker = new GrammarTracker(grammar);
  const triggers = grammar.triggers.filter(({ kind, value }) => kind === 'token' && value !== '');
  let at = 0;
  while (at < text.length) {
    const trigger = triggers.find(({ value }) => text.startsWith(value, at));
    const piece = trigger?.value ?? String.fromCodePoint(text.codePointAt(at) ?? 0);
    const token = { id: trigger?.token ?? null, piece, endsGeneration: false };
    const before = tracker.position;
    tracker.accept(token);
    if (tracker.position.state === 'violated')
      return { state: 'violated', at, rule: before.refusal(token)?.definition };
    at += piece.length;
  }
  return { state: tracker.position.state, at };
}

function spacingFault(grammar: GrammarRecord, text: string, at: number): string | undefined {
  const blanks = { ' ': 'a space', '\n': 'a line break', '\t': 'a tab' };
  // Only punctuation is quoted, as a name may be private.
  const lead = /[^\p{L}\p{N}_]{1,4}$/u.exec(text.slice(0, at))?.[0];
  const place = lead === undefined ? '' : ` after ${quote(lead)}`;
  for (const [blank, name] of Object.entries(blanks))
    if (text[at] === blank) return `The template writes ${name}${place}, and the grammar forbids it`;
  for (const [blank, name] of Object.entries(blanks))
    if (follow(grammar, text.slice(0, at) + blank + text.slice(at)).at > at + 1)
      return `The grammar demands ${name}${place}, and the template writes none`;
  return undefined;
}

/** Some templates write an earlier call otherwise than their models write a new one. */
function acceptsFamilyForm(grammar: GrammarRecord, { call, id }: SpelledCall, dialect: Dialect): boolean {
  let text = dialect.calls.layout.before;
  const writer = dialect.calls.write({ name: call.name, id, index: 0 }, (part) => (text += part));
  writer.addArguments(spacedJson(call.arguments));
  return ['active', 'complete'].includes(follow(grammar, text).state);
}

export function checkSpelling(grammar: GrammarRecord, spelled: SpelledCall, dialect?: Dialect): CheckResult {
  const text = replyText(spelled, grammar.lazy, dialect);
  if (text === undefined) return notChecked("The call could not be found in the template's output.");
  const { state, at, rule } = follow(grammar, text);
  if (state === 'active' || state === 'complete') return passed();
  if (state === 'waiting') return notChecked("The template's call does not wake the grammar.");
  if (state !== 'violated') return notChecked('The grammar could not be followed through the call.');
  const id = text.indexOf(spelled.id);
  if (id >= 0 && at >= id && at <= id + spelled.id.length)
    return notChecked("The template writes the client's call ID, whose right form is not known.");
  const spacing = spacingFault(grammar, text, at);
  if (spacing === undefined && dialect && acceptsFamilyForm(grammar, spelled, dialect))
    return notChecked(
      "The grammar accepts this family's usual call, but the template writes earlier calls in another form.",
    );
  return found({
    rule: 'template-grammar',
    kind: spacing ? 'spacing' : 'spelling',
    severity: spacing ? 'error' : 'warning',
    cause: 'grammar',
    tool: spelled.call.name,
    statement: spacing ?? 'The grammar refuses a call as the template spells it',
    evidence: [
      `After ${quote(text.slice(Math.max(0, at - 50), at))} the template writes ${quote(text.slice(at), 20)}.`,
      ...(rule === undefined ? [] : [`The grammar's rule is ${quote(rule, 300)}.`]),
    ],
    advice:
      "The model is forced off the spelling that it learnt, which can damage a value's start. Use another build of the server, or the model's own template.",
  });
}
