/** Runs the doctor's checks, the cheapest first, on the set-up as it is or under a fix's hooks. */
import { parseRequest } from '../../apis/conversation';
import { apiAt } from '../../apis/registry';
import { describeFields, setFields, uncarriedFields, whyUncarried } from '../../apis/fields';
import { CHAT } from '../../apis/chat';
import type { Renderer } from '../../backends/backend';
import { Refusal } from '../../backends/client';
import { asNumber, asString, type JsonObject } from '../../base/json';
import { CUT, editJson } from '../../base/json-edit';
import { quote } from '../../base/quote';
import { dialectById } from '../../dialects/registry';
import { capabilitiesOf } from '../../trace/capabilities';
import type { HookSpec } from '../../trace/fix';
import { asDelivered } from '../../turn/delivered';
import type { AnalysedTurn } from '../../turn/types';
import type { TrialRequest } from '../trials/request';
import type { TrialRunner } from '../trials/runner';
import { unlessSilent } from '../trials/silence';
import { FEWEST_TO_BLAME } from '../trials/statistics';
import { nothingLearnt } from '../trials/trial';
import type { Allowance } from './allowance';
import {
  checkArrival,
  checkDifference,
  isComparable,
  isSameReply,
  isSteady,
  type BothReplies,
} from './calls';
import { type CheckId, type CheckResult, found, notChecked, passed, type Results } from './checks';
import { cannotTryOverflow, checkOverflow, checkRoom, SIZE_UNKNOWN } from './context';
import { checkSpelling, type SpelledCall } from './grammar';
import { hookedRequest, ofRequests } from './hooked-request';
import { checkCalls, checkPrefix, checkReasoning, checkResults, checkTools } from './prompt';
import { type ProbeId, type Requests, SAMPLE_REASONING } from './requests';
import { type SampleCall, sampleCalls } from './sample-call';
import { checkSampler } from './sampler';

/** Room for some reasoning before a call. */
const REPLY_TOKENS = 512;
const SEED = 1;
/** The requests for a turn's prompt and grammar. */
const COST_OF_DETAIL = 2;
const SPELLED_TOOLS = 3;
/** Nine letters and digits, which the strictest templates demand. */
const CALL_ID = 'a1b2c3d4e';
const OF_HISTORY: CheckId[] = ['calls', 'results', 'reasoning', 'grammar', 'prefix'];
const OF_TEMPLATE: CheckId[] = ['tools', ...OF_HISTORY];
const NEXT_TURN = [
  { role: 'assistant', content: 'Done.' },
  { role: 'user', content: 'Go on.' },
];

export class Examination {
  /** It fills as the checks run, so that a cancelled examination keeps what it has. */
  readonly results: Results = {};
  /** A reply of one token, which shows the server's settings and grammar. */
  first?: AnalysedTurn;
  /** With no call, nothing is known of how calls fare. */
  sawCall = false;
  /** The replies to each probe. */
  readonly pairs: Partial<Record<CheckId, BothReplies>> = {};
  private withReasoning?: string;
  private renderer?: Renderer;

  constructor(
    private readonly runner: TrialRunner,
    private readonly requests: Requests,
    private readonly allowance: Allowance,
    readonly hooks: readonly HookSpec[] = [],
  ) {}

  async run(): Promise<void> {
    const { runner, requests, results } = this;
    runner.context.onProgress?.('Checking the template, the grammar and the sampler', 0);
    const first = await this.checkSettings();
    await this.checkPrompts(first);
    results.overflow = await this.checkOverflow(first);
    await this.checkReplies(requests.probes, (message, share) => runner.context.onProgress?.(message, share));
  }

  /** The same set-up with more hooks, of which nothing is checked yet. */
  under(hooks: readonly HookSpec[]): Examination {
    return new Examination(this.runner, this.requests, this.allowance, [...this.hooks, ...hooks]);
  }

  /** Runs these checks, unless it has. Those that share their requests come along. */
  async check(ids: readonly CheckId[]): Promise<void> {
    const open = ids.filter((id) => this.results[id] === undefined);
    const probes = this.requests.probes.filter(([id]) => open.includes(id));
    if (open.some((id) => id === 'sampler' || OF_TEMPLATE.includes(id))) {
      const first = this.first ?? (await this.checkSettings());
      if (open.some((id) => OF_TEMPLATE.includes(id))) await this.checkPrompts(first);
    }
    if (probes.length > 0) await this.checkReplies(probes);
  }

  private get model(): string | undefined {
    return asString(this.requests.base.model);
  }

  private async checkSettings(): Promise<AnalysedTurn> {
    const { runner, requests, results } = this;
    const set = { max_tokens: 1, stream: true };
    const first = (this.first = await this.send(requests.first, set, true, ofRequests(this.hooks)));
    results.context = checkRoom(first, requests.base);
    const { backend, facts } = await runner.server(this.model);
    results.sampler = checkSampler(first.settings, first.server?.defaults !== undefined, (fields) => {
      const flag = backend.flags?.(facts.server, fields);
      const api = apiAt(requests.first.path) ?? CHAT;
      const uncarried = flag ? [] : uncarriedFields(api, fields, facts.server);
      return uncarried.length > 0
        ? `${describeFields(fields)} would cure it, but ${whyUncarried(api, uncarried, facts.server)}`
        : `Set ${describeFields(fields)} in the request${flag ? `, or ${quote(flag)} on llama-server` : ''}.`;
    });
    return first;
  }

  private async checkPrompts(first: AnalysedTurn): Promise<void> {
    const { runner, requests, model } = this;
    const { backend } = await runner.server(model);
    await unlessSilent(runner.context, { requestLength: requests.first.body.length, limit: 0 }, (context) => {
      this.renderer = backend.renderer?.(context, model);
      return this.checkTemplate(first);
    });
    this.checkReasoning();
  }

  private checkReasoning(): void {
    const pairs = Object.values(this.pairs);
    const reasons = pairs.some(({ streamed }) => Boolean(streamed.message?.reasoning.trim()));
    if (this.withReasoning !== undefined && pairs.length > 0)
      this.results.reasoning = checkReasoning(this.withReasoning, reasons);
  }

  private async checkOverflow(first: AnalysedTurn): Promise<CheckResult> {
    const { model } = this;
    const { backend } = await this.runner.server(model);
    const { size } = first.context;
    if (size === null) return SIZE_UNKNOWN;
    if (first.findings.some(({ kind }) => kind === 'cut')) return checkOverflow(first, size, true);
    // With `--no-context-shift`, the fork refuses such a prompt and then fails every request until it is restarted.
    if (capabilitiesOf(first.server).has('cuts-prompts-unseen')) return cannotTryOverflow(size);
    try {
      const cuts = await this.runner.whileAgentRests(async (context) =>
        backend.cutsPrompts?.(context, model, size),
      );
      return cuts === undefined
        ? notChecked('The server does not show the prompt.')
        : checkOverflow(first, size, cuts);
    } catch (error) {
      if (error instanceof Refusal) return notChecked('The server refused the test for another reason.');
      throw error;
    }
  }

  /** A request that the server keeps refusing, while it answers a plain one, has shown a fault of the set-up. */
  private async send(
    request: TrialRequest,
    set: JsonObject,
    detailed = false,
    hooks = this.hooks,
  ): Promise<AnalysedTurn> {
    const trial = await this.runner.run(request, { set, detailed, hooks });
    if (!('turn' in trial)) throw nothingLearnt(trial);
    const { message, calls, outcome, findings } = asDelivered(trial.turn);
    this.sawCall ||= outcome === 'called';
    return { ...trial.turn, message, calls, outcome, findings };
  }

  private skip(ids: CheckId[], why: string): void {
    for (const id of ids) this.results[id] ??= notChecked(why);
  }

  /** Nothing where the server does not show prompts. */
  private async render(request: TrialRequest): Promise<string | Refusal | undefined> {
    const { runner, hooks, model } = this;
    const { path, body } = await hookedRequest(request, hooks, runner.context, await runner.server(model));
    // A server that does not know the question may take it for a request.
    const short = setFields(apiAt(path) ?? CHAT, body, { max_tokens: 1 });
    try {
      return await this.renderer?.(path, editJson(short, { logprobs: CUT, top_logprobs: CUT }));
    } catch (error) {
      this.runner.context.signal.throwIfAborted();
      if (error instanceof Refusal) return error;
      throw error;
    }
  }

  private async checkTemplate(first: AnalysedTurn): Promise<void> {
    const { requests, results } = this;
    const before = await this.render(requests.followedBy([]));
    if (typeof before !== 'string') {
      this.skip(OF_TEMPLATE, 'The server does not show the prompt.');
      return;
    }
    const tools = [...(parseRequest(requests.base).tools?.values() ?? [])];
    const bare = await this.render(requests.asChat({ tools: undefined, tool_choice: undefined }));
    const names = tools.map(({ name }) => name);
    results.tools =
      requests.chat.tool_choice === 'none'
        ? notChecked('The request forbids calls.')
        : checkTools(first, names, before, typeof bare === 'string' ? bare : '');

    const samples = sampleCalls(tools);
    const call = samples[0] ?? { name: names[0] ?? '', arguments: {} };
    const exchange = requests.exchange(call, this.callId(call), SAMPLE_REASONING);
    const after = await this.render(requests.followedBy(exchange));
    const later = await this.render(requests.followedBy([...exchange, ...NEXT_TURN]));
    if (typeof after !== 'string' || typeof later !== 'string') {
      const refusal = [after, later].find((answer) => answer instanceof Refusal);
      if (refusal) results.calls = refusedHistory(refusal);
      this.skip(OF_HISTORY, 'The server gave no prompt for a conversation with a call.');
      return;
    }
    this.withReasoning = after;
    results.calls = checkCalls(first, call, before, after);
    results.results = checkResults(first, after);
    const { messages } = parseRequest(requests.chat);
    results.prefix = checkPrefix(messages, [before, after, later], first.server?.template);
    results.grammar = await this.checkGrammar(first, samples.slice(0, SPELLED_TOOLS), before);
  }

  private callId({ name }: SampleCall): string {
    return dialectById(this.first?.dialect ?? '')?.callId?.example.replace('NAME', () => name) ?? CALL_ID;
  }

  private async checkGrammar(first: AnalysedTurn, calls: SampleCall[], before: string): Promise<CheckResult> {
    const { grammar, settings } = first;
    if (grammar === null)
      return notChecked(
        'The server does not show its grammar. llama-server does when started with `LLAMA_SERVER_SLOTS_DEBUG=1`.',
      );
    if (grammar.text === '') return notChecked('The server uses no grammar for this request.');
    if (asString(settings.chat_format) === 'Generic')
      return notChecked("The server does not know the template's form of call, and uses one of its own.");
    const results: CheckResult[] = [];
    for (const call of calls) {
      const id = this.callId(call);
      const after = await this.render(this.requests.followedBy(this.requests.exchange(call, id)));
      if (typeof after !== 'string') continue;
      const spelled: SpelledCall = { call, id, before, after };
      results.push(checkSpelling(grammar, spelled, dialectById(first.dialect)));
    }
    return (
      results.find(({ status }) => status === 'fault') ??
      results.find(({ status }) => status === 'not-checked') ??
      results.find(({ findings }) => findings.length > 0) ??
      results[0] ??
      notChecked("No call could be made up that is sure to meet a tool's schema.")
    );
  }

  private async ask(request: TrialRequest, detailed: boolean): Promise<BothReplies> {
    const own = asNumber(this.requests.chat.max_tokens) ?? -1;
    const set = {
      temperature: 0,
      seed: SEED,
      max_tokens: own > 0 ? Math.min(own, REPLY_TOKENS) : REPLY_TOKENS,
    };
    return {
      streamed: await this.send(inMode(request, true), set, detailed),
      unstreamed: await this.send(inMode(request, false), set),
    };
  }

  /** Asks again while each mode repeats itself, until chance is ruled out or the requests are spent. */
  private async checkStreaming(request: TrialRequest, first: BothReplies): Promise<CheckResult> {
    const pairs = [first];
    while (pairs.length < FEWEST_TO_BLAME && this.allowance.left >= 2 && isSteady(pairs))
      pairs.push(await this.ask(request, false));
    return checkDifference(first, pairs);
  }

  private async checkReplies(
    probes: [ProbeId, TrialRequest][],
    onProgress?: (message: string, share: number) => void,
  ): Promise<void> {
    const { results, requests, pairs } = this;
    for (const [at, [id, request]] of probes.entries()) {
      const message = `Call ${at + 1} of ${probes.length}, twice, up to ${REPLY_TOKENS} tokens each`;
      onProgress?.(message, (at + 1) / (probes.length + 1));
      // Each pair takes two requests.
      const spare = this.allowance.left - 2 * (probes.length - at);
      const pair = await this.ask(request, spare >= COST_OF_DETAIL);
      pairs[id] = pair;
      results[id] = checkArrival(id, pair);
      if (isComparable(pair) && !isSameReply(pair.streamed, pair.unstreamed))
        results.streaming ??= await this.checkStreaming(request, pair);
      if (requests.isOwn) continue;
      for (const kind of ['awkward', 'nested'] as const) {
        const result = checkArrival(kind, pair);
        if (result.status === 'passed') results[kind] = result;
      }
    }
    if (!requests.isOwn)
      this.skip(['awkward', 'nested'], 'Your request led to no sound call with such a value.');
    this.checkReasoning();
    results.streaming ??= Object.values(pairs).some(isComparable)
      ? passed()
      : notChecked('No whole call came to compare.');
  }
}

/** In the request itself, where a fix's guard reads it. Some servers refuse a stream's options on any other request. */
function inMode({ path, body }: TrialRequest, stream: boolean): TrialRequest {
  const text = stream ? body : editJson(body, { stream_options: CUT });
  return { path, body: setFields(apiAt(path) ?? CHAT, text, { stream }) };
}

function refusedHistory(refusal: Refusal): CheckResult {
  return found({
    ...{ rule: 'server-error', kind: 'history', severity: 'error', cause: 'template' },
    statement: `The server refuses a conversation that holds a call and its result (HTTP ${refusal.status})`,
    evidence: [quote(refusal.message, 400)],
    advice: "Use a chat template that has tools, such as the model's own.",
  });
}
