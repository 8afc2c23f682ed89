/** A model on Ollama, asked through the raw route, which applies no template, parser or grammar. */
import { uncarriedFields } from '../../apis/fields';
import { OLLAMA_GENERATE } from '../../apis/ollama';
import { nativeStep } from '../../apis/ollama/frames';
import { isAtLeast } from '../../apis/ollama/settings';
import { Failure } from '../../base/failure';
import { asArray, asObject, asString, type JsonObject } from '../../base/json';
import type { RecordedRequest, TextModel, TextRun } from '../backend';
import { askJson, type Upstream } from '../client';
import { renderPrompt } from './prompt';
import { describeModel, detectOllama, givesProbabilities, MAX_CANDIDATES } from './server';

/** From here on some models run on llama-server, which has a grammar for calls. */
const FIRST_WITH_CALL_GRAMMAR = '0.30.0';

export class OllamaModel implements TextModel {
  private prompt?: string;

  constructor(
    private readonly asking: { upstream: Upstream; signal: AbortSignal },
    private readonly turn: RecordedRequest,
  ) {}

  get mayHaveGrammar(): boolean {
    const { request, server } = this.turn;
    if (request.format || /^json/.test(asString(asObject(request.response_format)?.type) ?? '')) return true;
    const mayHaveOne = server.build === undefined || isAtLeast(server, FIRST_WITH_CALL_GRAMMAR);
    return mayHaveOne && asArray(request.tools).length > 0;
  }

  async promptText(): Promise<string> {
    return (this.prompt ??= await this.findPrompt());
  }

  async complete(text: string, settings: JsonObject, length: number): Promise<TextRun> {
    const { model, options, keep_alive } = this.turn.request;
    // Ollama logs a warning for each option that it does not have.
    const unknown = uncarriedFields(OLLAMA_GENERATE, settings, this.turn.server);
    const body = {
      ...{ model, keep_alive, prompt: (await this.promptText()) + text, raw: true, think: false },
      ...{ stream: false, logprobs: true, top_logprobs: MAX_CANDIDATES },
      // With other options, such as `num_ctx`, than the turn had, the model would be loaded again.
      options: {
        ...(this.turn.path.startsWith('/api/') && asObject(options)),
        ...Object.fromEntries(Object.entries(settings).filter(([name]) => !unknown.includes(name))),
        num_predict: length,
      },
    };
    const { upstream, signal } = this.asking;
    const answer = await askJson(upstream, '/api/generate', signal, JSON.stringify(body)).finally(() =>
      signal.throwIfAborted(),
    );
    const { content, tokens } = nativeStep(asObject(answer) ?? {});
    return { text: content, tokens };
  }

  private async findPrompt(): Promise<string> {
    const { upstream, signal } = this.asking;
    const { path, body, request, prompt } = this.turn;
    const model = asString(request.model) ?? '';
    const facts = await detectOllama(upstream, model, signal);
    if (!facts || !givesProbabilities(facts.server) || !(await describeModel(upstream, model, signal)))
      throw new Failure(
        'not-possible',
        'The turn has no token IDs, so only an Ollama that runs its model and gives probabilities can go on from it.',
      );
    const text = prompt ?? (await renderPrompt(this.asking, path, body, request));
    if (text === undefined) throw new Failure('not-possible', 'Ollama does not show the turn’s prompt.');
    return text;
  }
}
