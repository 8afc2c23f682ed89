/** What the conversation says of a value. */
import type { ParsedRequest } from './request';

const WORD = /[\p{Script=Latin}\p{N}_]/u;
const COMPLAINT =
  /\b(?:wrong|incorrect|mistake|typo|stray|invalid|unknown|error|fail(?:ed|s)?|not found|no such|does(?:n't| not) exist|enoent|you (?:wrote|typed|used|ran|called|keep))\b/i;
const MAX_OCCURRENCES = 200;

export interface Mention {
  before: string;
  after: string;
}

function* occurrences(text: string, value: string): Generator<Mention> {
  let at = text.indexOf(value);
  for (let count = 0; at !== -1 && count < MAX_OCCURRENCES; count++, at = text.indexOf(value, at + 1)) {
    const end = at + value.length;
    const after = text.slice(end, end + 60);
    if (!(WORD.test(after.charAt(0)) && WORD.test(value.at(-1) ?? '')))
      yield { before: text.slice(Math.max(0, at - 60), at), after };
  }
}

function standsAlone({ before }: Mention, value: string): boolean {
  const previous = before.at(-1) ?? '';
  return !WORD.test(previous) && (previous !== '.' || (before.endsWith('...') && !value.startsWith('/')));
}

function isComplaint({ before, after }: Mention): boolean {
  return (
    COMPLAINT.test(before.slice(before.search(/[^\n]*$/))) ||
    COMPLAINT.test(after.split(/\n|[.!?]\s/, 1)[0] ?? '')
  );
}

export class Mentions {
  constructor(private readonly request: ParsedRequest) {}

  /** Where the user, the system prompt or a tool's output names the value as a word of its own. */
  of(value: string): Mention[] {
    return this.independentTexts(value).flatMap((text) =>
      [...occurrences(text, value)].filter((found) => standsAlone(found, value)),
    );
  }

  /** The value has a source other than the model. Its own calls, their echoes and complaints are none. */
  vouchFor(value: string): boolean {
    return this.of(value).some((mention) => !isComplaint(mention));
  }

  /** A longer word that ends in `tail`, such as `llmcache_v2` for `cache_v2`. */
  wordEndingIn(tail: string): string | null {
    for (const text of this.independentTexts(tail)) {
      for (const { before } of occurrences(text, tail)) {
        const head = /(?<![\w.])[A-Za-z\d][\w-]*$/.exec(before)?.[0];
        if (head !== undefined) return head + tail;
      }
    }
    return null;
  }

  /** Whether one of the model's earlier calls holds the value. */
  inEarlierCall(value: string): boolean {
    const spelled = JSON.stringify(value).slice(1, -1);
    return this.request.conversation.some(
      ({ kind, text }) => kind === 'call' && text.includes(`"${spelled}`),
    );
  }

  /** Whether any message holds the value, whoever wrote it. */
  anywhere(value: string): boolean {
    return this.request.conversation.some(({ text }) =>
      [...occurrences(text, value)].some((found) => standsAlone(found, value)),
    );
  }

  private independentTexts(value: string): string[] {
    const texts: string[] = [];
    const spelled = `"${JSON.stringify(value).slice(1, -1)}`;
    const echoing = new Set<string>();
    for (const utterance of this.request.conversation) {
      if (utterance.kind === 'call') {
        if (utterance.text.includes(spelled)) echoing.add(utterance.id);
      } else if (
        utterance.kind === 'result'
          ? !echoing.has(utterance.id)
          : utterance.role !== 'assistant' && echoing.size === 0
      ) {
        texts.push(utterance.text);
      }
    }
    return texts;
  }
}
