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
}

export interface PromptForm {
  layout: ChatLayout;
  replyStart?: string;
}

export function promptFormOf({ tokens, end }: TokenTexts): PromptForm | undefined {
  const known = CHAT_LAYOUTS.filter((layout) => tokens.has(layout.before) && tokens.has(layout.end));
  // A model that was trained on from another keeps that one's markers too, so its end token decides.
  const layout = known.find((one) => one.end === end) ?? known[0];
  // With no template, a server cannot part reasoning from the answer. So a model that can reason gets it written empty.
  const canReason = tokens.has(THINK.open) && tokens.has(THINK.close);
  return layout && { layout, replyStart: canReason ? `${THINK.open}\n\n${THINK.close}\n` : undefined };
}

/**
 * Around results that come in a message of the user's. Without them, a model takes "File edited" for the user's own work,
 * and leaves the next step to the user too. Plain words serve any family, and a marker only those that have learnt it.
 */
export const BEFORE_RESULT = 'Your call returned:\n';
export const AFTER_RESULTS = '\n\nDo the remaining steps of the task, if any.';
