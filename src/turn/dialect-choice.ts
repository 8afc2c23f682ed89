import type { Dialect } from '../dialects/dialect';
import { dialectById, dialectOfServer, DIALECTS, variantFor } from '../dialects/registry';
import { DialectDetector } from '../dialects/detector';
import type { ToolSchemas } from '../dialects/types';
import { parseRequest } from '../apis/conversation';
import { asString } from '../base/json';
import type { Evidence } from './evidence';

const NO_TOOLS: ToolSchemas = new Map();

/** `null` where that is not known, as with a bare prompt, which may describe tools in its text, or an agent's history. */
export function offeredTools({ request, meantRequest }: Evidence): ToolSchemas | null {
  if (meantRequest === undefined || 'prompt' in meantRequest) return null;
  return parseRequest(meantRequest).tools ?? (request?.rebuilt ? null : NO_TOOLS);
}

/** The one that a fix showed the model, in place of the server's template. */
function toldDialect({ original }: Evidence): Dialect | undefined {
  const spec = original?.hooks?.find((one) => one.hook === 'write-tools');
  return spec && dialectById(spec.dialect);
}

/** Picks a turn's dialect: the one that the server names, unless the text, as it grows, plainly shows another. */
export class DialectChoice {
  private server: { format: string; template: string; dialect: Dialect | undefined } | undefined;
  private chosen: { family: Dialect; template: string; variant: Dialect } | undefined;
  private readonly raw = new DialectDetector(DIALECTS);
  /** Tokens up to the first parsed call, and after it, where arguments may quote any family's markers. */
  private tokens = new DialectDetector(DIALECTS);
  private callTokens = new DialectDetector(DIALECTS);
  private readonly prose = new DialectDetector(DIALECTS);
  private firstCallDelta = Infinity;
  private tokensRead = 0;
  private deltasRead = 0;
  private rawRead = 0;

  constructor(
    private readonly evidence: Evidence,
    private readonly override?: string,
  ) {}

  /** `firstChanged` is the first position whose token has changed since the last call. */
  choose(firstChanged: number): Dialect | null {
    const template = this.evidence.server?.template ?? '';
    const override = this.override ?? this.evidence.exported?.chosenDialect;
    const family = override === undefined ? this.detect(template, firstChanged) : dialectById(override);
    if (family === undefined) return null;
    if (this.chosen?.family !== family || this.chosen.template !== template) {
      this.chosen = { family, template, variant: variantFor(family, template) };
    }
    return this.chosen.variant;
  }

  private detect(template: string, firstChanged: number): Dialect | undefined {
    const { evidence, raw, prose } = this;
    const format = asString(evidence.settings.chat_format) ?? '';
    if (this.server?.format !== format || this.server.template !== template) {
      this.server = { format, template, dialect: dialectOfServer(format, template) };
    }
    this.readText(firstChanged);
    const named = this.server.dialect ?? toldDialect(evidence);
    const parsedCalls = evidence.reply.message.calls.length > 0;
    // Beside calls that the server could parse, what reached the client as prose is only talk.
    const shown = [...raw.plain, ...this.tokens.plain, ...prose.plain].filter(
      (dialect) => !(named && parsedCalls && prose.plain.includes(dialect)),
    );
    if (named) return shown.includes(named) ? named : (shown[0] ?? named);

    const sources = [raw, this.tokens, prose];
    const tools = offeredTools(evidence);
    return (
      sources.map((source) => source.bare(tools)).find(Boolean) ??
      shown[0] ??
      sources.flatMap(({ quoted, hinted }) => [...quoted, ...hinted])[0] ??
      this.unquotedInCalls()
    );
  }

  /** Markers that were seen only after a call had begun count if its arguments do not hold them. */
  private unquotedInCalls(): Dialect | undefined {
    const { plain, hinted } = this.callTokens;
    return [...plain, ...hinted].find(({ calls }) =>
      this.evidence.reply.message.calls.every(
        (call) => !calls.openers.some((opener) => call.arguments.includes(opener)),
      ),
    );
  }

  private readText(firstChanged: number): void {
    const { log, reply, rawText } = this.evidence;
    const deltas = reply.deltas.slice(this.deltasRead);
    const call = deltas.findIndex((delta) => delta.call !== -1);
    if (call !== -1) this.firstCallDelta = Math.min(this.firstCallDelta, this.deltasRead + call);
    this.deltasRead = reply.deltas.length;
    this.prose.add(deltas.map((delta) => (delta.call === -1 ? delta.text : '')).join(''));
    this.raw.add(rawText.slice(this.rawRead));
    this.rawRead = rawText.length;

    if (firstChanged < this.tokensRead) {
      this.tokensRead = 0;
      [this.tokens, this.callTokens] = [new DialectDetector(DIALECTS), new DialectDetector(DIALECTS)];
    }
    let [before, after] = ['', ''];
    for (; this.tokensRead < log.count; this.tokensRead++) {
      const row = log.rowAt(this.tokensRead);
      const { piece } = log.entry(row);
      if (typeof piece !== 'string') continue;
      if (reply.streamed && log.deltaCount(row) > this.firstCallDelta) after += piece;
      else before += piece;
    }
    this.tokens.add(before);
    this.callTokens.add(after);
  }
}
