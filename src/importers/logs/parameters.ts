/** The lines on a request's grammar and format, which name no task. The next task to be posted is theirs. */
import type { GrammarTrigger, TraceRecord } from '../../trace/records';

interface ParameterBlock {
  line: number;
  grammar?: string;
  lazy?: boolean;
  format?: string;
  generationPrompt?: string;
  /** Only a grammar for tool calls is fed the end of the prompt. */
  ownGrammar?: boolean;
  triggers: GrammarTrigger[];
}

const GRAMMAR = /^Grammar(?: \((\w*)\))?: /;
const TRIGGER = /^Grammar trigger (?:token: (\d{1,9}) \(`(.*)`\)|(word|pattern|pattern full): `(.*)`)$/s;
/** A request is posted within moments. A block that waits this long lost its request to an error. */
const STALE_LINES = 2000;
const MAX_BLOCKS = 256;

function recordsOf({
  grammar,
  lazy,
  format,
  generationPrompt,
  ownGrammar,
  triggers,
}: ParameterBlock): TraceRecord[] {
  const records: TraceRecord[] = format ? [{ type: 'settings', values: { chat_format: format } }] : [];
  if (lazy === undefined) return records;
  const prefill = ownGrammar ? undefined : generationPrompt;
  return [
    ...records,
    { type: 'grammar', source: 'log', text: grammar ?? '', lazy, triggers, generationPrompt: prefill },
  ];
}

export class Parameters {
  private blocks: ParameterBlock[] = [];
  private claims = 0;

  /** False if the entry is about something else. */
  read(text: string, line: number): boolean {
    const grammar = GRAMMAR.exec(text);
    const trigger = TRIGGER.exec(text);
    const last = this.blocks.at(-1);
    if (grammar) {
      const ownGrammar = grammar[1] === '' || grammar[1] === 'user';
      this.begin({ line, grammar: text.slice(grammar[0].length), ownGrammar, triggers: [] });
    } else if (text.startsWith('Grammar lazy: ')) {
      const lazy = text.includes('true');
      const block = this.blocks.find((open) => open.lazy === undefined);
      if (block) block.lazy = lazy;
      // A lazy grammar with no text means that the log starts between the two.
      else this.begin({ line, lazy: lazy ? undefined : false, triggers: [] });
    } else if (text.startsWith('Chat format: ')) {
      const format = text.slice('Chat format: '.length).trim();
      const block = this.blocks.find((open) => open.format === undefined);
      if (block) block.format = format;
      else this.begin({ line, format, triggers: [] });
    } else if (text.startsWith("Generation prompt: '")) {
      if (last) last.generationPrompt = text.slice("Generation prompt: '".length, -1);
    } else if (trigger) {
      const [, id, tokenText = '', kind, value = ''] = trigger;
      last?.triggers.push(
        id === undefined
          ? { kind: kind === 'word' ? 'word' : kind === 'pattern' ? 'pattern' : 'pattern-full', value }
          : { kind: 'token', value: tokenText, token: Number(id) },
      );
    } else return false;
    return true;
  }

  /** `null` where the lines of several requests overlap. */
  claim(): TraceRecord[] | null {
    const all = this.blocks.map(recordsOf);
    if (all.length === 0) return [];
    if (++this.claims >= all.length) this.clear();
    return new Set(all.map((records) => JSON.stringify(records))).size === 1 ? (all[0] ?? []) : null;
  }

  clear(): void {
    this.blocks = [];
    this.claims = 0;
  }

  private begin(block: ParameterBlock): void {
    const waited = block.line - (this.blocks[0]?.line ?? block.line);
    if (waited > STALE_LINES || this.blocks.length > MAX_BLOCKS) this.clear();
    this.blocks.push(block);
  }
}
