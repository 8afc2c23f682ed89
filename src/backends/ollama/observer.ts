/** Asks Ollama for probabilities and for the prompt, and takes what that provokes back out of the reply. */
import { nativeStep, openAiStep } from '../../apis/ollama/frames';
import { requestedOptions } from '../../apis/ollama/settings';
import { hasMedia } from '../../apis/request';
import { asArray, asObject, asString, parseJson } from '../../base/json';
import { CUT, editJson } from '../../base/json-edit';
import type { TraceRecord } from '../../trace/records';
import { type ObservedTurn, type Observer, type Plan, type TurnRequest, UNCHANGED } from '../backend';
import { describeFailure } from '../client';
import { type Deadlines, QUICK_MS } from '../deadlines';
import { UNOBSERVED } from '../generic';
import { renderPrompt } from './prompt';
import { askContextSize, describeModel, givesProbabilities, isCloudModel, MAX_CANDIDATES } from './server';

/** The prompt comes once the model has loaded. */
const LOADING_MS = 600_000;
/** A single error may be the model's, which the second try did not repeat. */
const MAX_REFUSALS = 2;
const WITH_PROBABILITIES: readonly string[] = ['chat', 'ollama-chat', 'ollama-generate'];

function textOnly(why: string): Plan {
  return {
    ...UNCHANGED,
    notes: [{ type: 'note', code: 'text-only', message: `There is only text here, as ${why}` }],
  };
}

/** Unasked, Ollama sends no frame for a token that its parser holds, and none with the counts of tokens. */
function provoked(json: string, addedUsage: boolean): boolean {
  const frame = asObject(parseJson(json)) ?? {};
  if (addedUsage && frame.usage !== undefined && asArray(frame.choices).length === 0) return true;
  const step = frame.choices === undefined ? nativeStep(frame) : openAiStep(frame);
  const hasNews = step.reasoning !== '' || step.content !== '' || step.calls.length > 0;
  return step.tokens.length > 0 && !hasNews && step.finishReason === null;
}

function restore(json: string): string {
  return editJson(json, { logprobs: CUT, choices: { logprobs: CUT } });
}

async function writeFacts(
  { upstream, api, request, facts }: TurnRequest,
  sent: Buffer,
  signal: AbortSignal,
  write: (records: TraceRecord[]) => void,
): Promise<void> {
  const model = await describeModel(upstream, asString(request.model) ?? '', signal);
  if (model === undefined) return;
  const values = { ...model.defaults, ...requestedOptions(request, api.id === 'chat') };
  write([
    { ...facts.server, ...model },
    { type: 'settings', values },
  ]);
  if (hasMedia(request)) return;
  const text = await renderPrompt({ upstream, signal }, api.paths[0], sent.toString(), request);
  if (text !== undefined) write([{ type: 'prompt', text }]);
}

export class OllamaObserver implements Observer {
  /** For each kind of request, how many in a row have worked only without the additions. */
  private readonly refusals = new Map<string, number>();

  constructor(private readonly deadlines: Deadlines) {}

  observe(turn: TurnRequest): Promise<ObservedTurn> {
    return Promise.resolve(this.withContextSize(turn, this.observeTokens(turn)));
  }

  /** The request may have loaded the model, or loaded it again with another size. */
  private withContextSize({ upstream, request }: TurnRequest, observed: ObservedTurn): ObservedTurn {
    let record: (records: TraceRecord[]) => void;
    let asking: Promise<void> | undefined;
    const ask = async (signal: AbortSignal): Promise<void> => {
      const size = await askContextSize(upstream, asString(request.model), signal);
      if (size !== undefined) record([{ type: 'settings', values: { num_ctx: size } }]);
    };
    return {
      ...observed,
      begin: (sent, write) => observed.begin(sent, (record = write)),
      replyBegan: () => void (asking ??= this.deadlines.within(QUICK_MS, ask).catch(() => undefined)),
      async finish(whole) {
        await Promise.all([asking, observed.finish(whole)]);
      },
    };
  }

  private observeTokens(turn: TurnRequest): ObservedTurn {
    const { api, request, facts } = turn;
    const untouched = (why: string): ObservedTurn => ({ ...UNOBSERVED, plan: textOnly(why) });
    if (!WITH_PROBABILITIES.includes(api.id))
      return untouched('Tokenscope asks Ollama for tokens only on its chat routes.');
    if (!givesProbabilities(facts.server))
      return untouched('this version of Ollama is not known to give probabilities.');
    if (isCloudModel(asString(request.model) ?? ''))
      return untouched('the model does not run on this server.');
    // A request with nothing to answer only loads or unloads the model.
    const generates = asArray(request.messages).length > 0 || Boolean(request.prompt);
    return generates ? this.watch(turn) : UNOBSERVED;
  }

  private watch(turn: TurnRequest): ObservedTurn {
    const { api, request, facts } = turn;
    const { model, stream, tools } = request;
    const kind = JSON.stringify([facts.server.build, api.id, model, stream, asArray(tools).length > 0]);
    const refusals = this.refusals.get(kind) ?? 0;
    let refused = false;
    const over = new AbortController();
    let asking: Promise<void> | undefined;
    return {
      ...UNOBSERVED,
      plan:
        refusals >= MAX_REFUSALS
          ? textOnly('Ollama refuses probabilities for such a request.')
          : planFor(turn),
      refused: () => (refused = true),
      // At once: asked after the reply, Ollama might have to load the model again.
      begin: (sent, write) => {
        asking = this.deadlines
          .within(LOADING_MS, (signal) => {
            signal.addEventListener('abort', () => over.abort());
            return writeFacts(turn, sent, over.signal, write);
          })
          .catch((error: unknown) => {
            const message = `Ollama did not show the prompt. ${describeFailure(error)}`;
            if (!over.signal.aborted) write([{ type: 'note', code: 'prompt-unavailable', message }]);
          });
      },
      finish: async (whole) => {
        if (whole && refusals < MAX_REFUSALS) this.refusals.set(kind, refused ? refusals + 1 : 0);
        const timer = setTimeout(() => over.abort(), whole ? QUICK_MS : 0);
        await asking;
        clearTimeout(timer);
      },
    };
  }
}

function planFor({ api, request, candidates }: TurnRequest): Plan {
  // Any other value is the agent's to keep, even one that the server will refuse.
  if ((request.logprobs ?? false) !== false) return UNCHANGED;
  const lacksUsage = api.id === 'chat' && request.stream === true && request.stream_options === undefined;
  return {
    added: {
      logprobs: true,
      ...(!request.top_logprobs && { top_logprobs: Math.min(candidates, MAX_CANDIDATES) }),
      ...(lacksUsage && { stream_options: { include_usage: true } }),
    },
    notes: [],
    restore,
    provoked: (json) => provoked(json, lacksUsage),
    mayBeRefused: true,
  };
}
