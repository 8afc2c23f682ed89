/** The model behind a server, asked from a turn's prompt onward. Prompts are IDs only, which every build takes. */
import { text as readText } from 'node:stream/consumers';
import type { IncomingMessage } from 'node:http';
import { createParser } from 'eventsource-parser';
import { askJson, downError, openQuestion, Refusal, refusalError, type Upstream } from '../client';
import { asArray, asCount, asObject, asString, isDefined, parseJson, type JsonObject } from '../../base/json';
import type { Piece } from '../../trace/piece';
import { firstChoice } from '../../apis/chat';
import { readEntries } from '../../apis/logprobs';
import { generatedCount } from '../../apis/server-facts';
import type { WireToken } from '../../apis/reply';
import { Failure } from '../../base/failure';
import { type Model, type Option, optionsOf, positionKey, type GeneratedStep } from '../backend';

const OPTIONS = 40;
/** Whole characters only, so that the server answers even inside another, and gives each token an entry. */
const PLAIN_TOKENS = { grammar: 'root ::= [\\x01-\\x7F]+', temperature: 0 };
const ONE_PLAIN_TOKEN = { grammar: 'root ::= "A"', temperature: 0 };

/** The entries up to the first step that may stand for more than one token, as with a draft or held text. */
function unbroken(steps: readonly GeneratedStep[]): WireToken[] {
  const entries: WireToken[] = [];
  for (const { tokens, text } of steps) {
    const [entry] = tokens;
    const own = entry?.candidates.find(({ id }) => id === entry.id);
    if (entry === undefined || tokens.length > 1 || own === undefined) break;
    if (own.piece.length > 0 && own.piece !== text) break;
    entries.push(entry);
  }
  return entries;
}

function readStep(frame: JsonObject): GeneratedStep {
  const choice = firstChoice(frame);
  const seen = { postSampling: false };
  const tokens = readEntries(seen, asObject(choice?.logprobs)?.content ?? frame.completion_probabilities);
  const text = asString(choice?.text ?? frame.content) ?? '';
  return { text, tokens, afterSampler: seen.postSampling, generated: generatedCount(frame) };
}

export class LlamaModel implements Model {
  /** The pieces that the server has spelled so far. */
  private readonly pieces = new Map<number, Piece | null>();
  private readonly answers = new Map<string, Option[]>();
  private prompt?: number[];
  /** With a vision projector, only `/completion` takes a prompt of IDs. The fork gives no IDs back there. */
  private refusesIds = false;

  constructor(
    private readonly asking: { upstream: Upstream; signal: AbortSignal },
    private readonly body: string,
    private readonly request: JsonObject,
  ) {}

  async post(path: string, body: string): Promise<unknown> {
    const { upstream, signal } = this.asking;
    return askJson(upstream, path, signal, body).finally(() => signal.throwIfAborted());
  }

  async promptIds(): Promise<number[]> {
    return (this.prompt ??= await this.tokenisePrompt());
  }

  async tokenise(content: string): Promise<number[]> {
    const { tokens } = await this.ask('/tokenize', { content, add_special: false });
    return asArray(tokens).map(asCount).filter(isDefined);
  }

  async optionsAfter(ids: readonly number[], ahead = 0): Promise<Option[]> {
    const known = this.answers.get(positionKey(ids));
    if (known !== undefined) return known;
    const plain = ahead > 0 ? PLAIN_TOKENS : ONE_PLAIN_TOKEN;
    const steps = await this.complete(ids, { ...plain, max_tokens: 1 + ahead });
    const options = this.keep(ids, steps.flatMap((step) => step.tokens)[0]);
    if (options.length === 0)
      throw new Failure('not-possible', 'The server gives no token probabilities for a raw prompt.');
    const path = [...ids];
    for (const entry of unbroken(steps)) {
      this.keep(path, entry);
      path.push(entry.id ?? 0);
    }
    return options;
  }

  async spell(id: number): Promise<Piece | null> {
    if (!this.pieces.has(id)) {
      const text = asString((await this.ask('/detokenize', { tokens: [id] })).content);
      this.pieces.set(id, text && !text.includes('\uFFFD') ? text : null);
    }
    return this.pieces.get(id) ?? null;
  }

  /** Streamed, since the fork fails on an unstreamed reply whose candidates hold part of a character. */
  async complete(ids: readonly number[], settings: JsonObject): Promise<GeneratedStep[]> {
    const { model, lora } = this.request;
    const prompt = [...(await this.promptIds()), ...ids];
    const body = { model, lora, prompt, stream: true, cache_prompt: true, logprobs: OPTIONS, ...settings };
    const steps: GeneratedStep[] = [];
    createParser({
      onEvent: ({ data }) => {
        const frame = asObject(parseJson(data)) ?? {};
        if (frame.error !== undefined) throw refusalError(this.asking.upstream, 500, data);
        steps.push(readStep(frame));
      },
    }).feed(`${await this.streamRaw(body)}\n\n`);
    return steps;
  }

  private keep(ids: readonly number[], entry: WireToken | undefined): Option[] {
    const options = optionsOf(entry);
    for (const { id, piece } of options) if (piece.length > 0) this.pieces.set(id, piece);
    if (options.length > 0) this.answers.set(positionKey(ids), options);
    return options;
  }

  private async streamRaw(body: JsonObject): Promise<string> {
    if (!this.refusesIds) {
      try {
        return await this.stream('/v1/completions', JSON.stringify(body));
      } catch (error) {
        if (!(error instanceof Refusal) || error.status !== 400) throw error;
      }
    }
    const { logprobs, max_tokens, ...rest } = body;
    const native = { ...rest, n_probs: logprobs, n_predict: max_tokens };
    const text = await this.stream('/completion', JSON.stringify(native));
    this.refusesIds = true;
    return text;
  }

  private async stream(target: string, body: string): Promise<string> {
    const { upstream, signal } = this.asking;
    const headers = { 'content-type': 'application/json' };
    try {
      const request = await openQuestion(upstream, { method: 'POST', target, headers, signal });
      const reply = await new Promise<IncomingMessage>((resolve, reject) => {
        request.on('response', resolve).on('error', reject).end(body);
      });
      const text = await readText(reply);
      if (reply.statusCode !== 200) throw refusalError(upstream, reply.statusCode ?? 0, text);
      return text;
    } catch (error) {
      signal.throwIfAborted();
      throw error instanceof Failure ? error : downError(upstream, error);
    }
  }

  private async ask(path: string, fields: JsonObject): Promise<JsonObject> {
    return asObject(await this.post(path, JSON.stringify({ model: this.request.model, ...fields }))) ?? {};
  }

  private async tokenisePrompt(): Promise<number[]> {
    const prompt = this.request.prompt ?? asObject(await this.post('/apply-template', this.body))?.prompt;
    const parts: readonly unknown[] = Array.isArray(prompt) ? prompt : [prompt];
    if (parts.length > 1 && !parts.some((part) => typeof part === 'number'))
      throw new Failure('not-possible', 'The request holds several prompts.');
    const ids: unknown[][] = [];
    for (const [at, part] of parts.entries()) {
      if (typeof part !== 'string') ids.push([part].flat());
      else
        ids.push([
          ...asArray((await this.ask('/tokenize', { content: part, add_special: at === 0 })).tokens),
        ]);
    }
    const tokens = ids.flat().map(asCount);
    if (tokens.length === 0 || !tokens.every(isDefined))
      throw new Failure('not-possible', "The server does not give the prompt's token IDs.");
    return tokens;
  }
}
