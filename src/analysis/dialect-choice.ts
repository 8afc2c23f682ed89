import type { Dialect } from '../dialects/dialect';
import { dialectById, dialectOfChatFormat, dialectOfText } from '../dialects/registry';
import { asString } from '../trace/json';
import type { Evidence } from './evidence';

/** Enough to hold a signature that straddles two readings. */
const OVERLAP = 80;

/** Picks a turn's dialect: by the server's chat format, else by the template, else by the text as it grows. */
export class DialectChoice {
  private template: { text: string; dialect: Dialect | undefined } | undefined;
  private fromText: Dialect | undefined;
  private readonly tails = { tokens: '', prose: '', raw: '' };
  private tokensRead = 0;
  private deltasRead = 0;
  private rawRead = 0;

  constructor(
    private readonly evidence: Evidence,
    private readonly override?: string,
  ) {}

  /** `firstChanged` is the first position whose token has changed since the last call. */
  choose(firstChanged: number): Dialect | null {
    if (this.override !== undefined) return dialectById(this.override) ?? null;
    this.tokensRead = Math.min(this.tokensRead, firstChanged);
    const format = asString(this.evidence.settings.chat_format) ?? '';
    // `Generic` replaces the template's own form with JSON of the server's making.
    const named = format === 'Generic' ? undefined : (dialectOfChatFormat(format) ?? this.byTemplate());
    return named ?? (this.fromText ??= this.byText()) ?? null;
  }

  private byTemplate(): Dialect | undefined {
    const text = this.evidence.server?.template ?? '';
    if (this.template?.text !== text) this.template = { text, dialect: dialectOfText(text) };
    return this.template.dialect;
  }

  private byText(): Dialect | undefined {
    const { log, reply, rawText } = this.evidence;
    const pieces: string[] = [];
    for (; this.tokensRead < log.count; this.tokensRead++) {
      const { piece } = log.entry(log.rowAt(this.tokensRead));
      if (typeof piece === 'string') pieces.push(piece);
    }
    // Arguments that a server has parsed may quote any family's markers.
    const prose = reply.deltas.slice(this.deltasRead).filter((delta) => delta.call === -1);
    this.deltasRead = reply.deltas.length;
    const raw = rawText.slice(this.rawRead);
    this.rawRead = rawText.length;
    return (
      this.search('raw', raw) ??
      this.search('tokens', pieces.join('')) ??
      this.search('prose', prose.map((delta) => delta.text).join(''))
    );
  }

  private search(source: keyof DialectChoice['tails'], added: string): Dialect | undefined {
    const text = this.tails[source] + added;
    this.tails[source] = text.slice(-OVERLAP);
    return dialectOfText(text);
  }
}
