/** How the common families mark who speaks, for a server that has no chat template for its model. */
import { THINK } from './dialect';

export interface ChatLayout {
  id: string;
  /** Around the speaker's name. */
  before: string;
  after: string;
  /** The token that ends a message, and what follows it. */
  end: string;
  between: string;
  /** The family's own names for the speakers. */
  names?: Readonly<Record<string, string>>;
}

export const CHAT_LAYOUTS: readonly ChatLayout[] = [
  { id: 'chatml', before: '<|im_start|>', after: '\n', end: '<|im_end|>', between: '\n' },
  {
    id: 'llama3',
    before: '<|start_header_id|>',
    after: '<|end_header_id|>\n\n',
    end: '<|eot_id|>',
    between: '',
  },
  {
    ...{ id: 'gemma', before: '<start_of_turn>', after: '\n', end: '<end_of_turn>', between: '\n' },
    names: { system: 'user', assistant: 'model' },
  },
  {
    id: 'granite',
    before: '<|start_of_role|>',
    after: '<|end_of_role|>',
    end: '<|end_of_text|>',
    between: '\n',
  },
];

export type Speaker = 'system' | 'user' | 'assistant';

export function opening({ before, after, names }: ChatLayout, role: Speaker): string {
  return before + (names?.[role] ?? role) + after;
}

/** The text of a model's tokens, and of the one that ends its turn. */
export interface TokenTexts {
  tokens: ReadonlySet<string>;
  end?: string;
  /** As the model's file names it. */
  architecture?: string;
}

/** A model that was trained on from another keeps that one's markers too, so its end token decides. */
export function layoutOf({ tokens, end }: TokenTexts): ChatLayout | undefined {
  const known = CHAT_LAYOUTS.filter((layout) => tokens.has(layout.before) && tokens.has(layout.end));
  return known.find((layout) => layout.end === end) ?? known[0];
}

/** With no template, a server cannot part reasoning from the answer. So a model that can reason gets it written empty. */
export function replyStartOf({ tokens }: TokenTexts): string | undefined {
  return tokens.has(THINK.open) && tokens.has(THINK.close) ? `${THINK.open}\n\n${THINK.close}\n` : undefined;
}

/** Their publishers' templates give a result with no mark around it, and they misread one that has a mark. */
const WITH_BARE_RESULTS = ['smollm3'];

export function wantsBareResults({ architecture = '' }: TokenTexts): boolean {
  return WITH_BARE_RESULTS.includes(architecture);
}
