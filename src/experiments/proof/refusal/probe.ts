/** Asks whether the server takes a request. One that it refuses costs nothing, and one that it takes costs a token. */
import { type Api, message } from '../../../apis/api';
import { apiAt } from '../../../apis/registry';
import { asObject, isObject, type JsonObject, parseJson } from '../../../base/json';
import { rewriteJson } from '../../../base/json-rewrite';
import type { HookSpec } from '../../../trace/fix';
import { failureKey } from '../../trials/judge';
import type { TrialRequest } from '../../trials/request';
import type { TrialRunner } from '../../trials/runner';

/** `refused` is for the turn's own reason. A request that has lost a part may well be refused for another. */
type Reception = 'taken' | 'refused' | 'other';
type RequestEdit = (request: JsonObject) => JsonObject;

const PROSE_KEYS = [
  'content',
  'text',
  'description',
  'system',
  'instructions',
  'output',
  'reasoning_content',
];
const KEPT_PROSE = 40;

function shortened(value: unknown, key = ''): unknown {
  if (Array.isArray(value)) return value.map((item) => shortened(item));
  if (isObject(value))
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, shortened(item, name)]));
  return typeof value === 'string' && PROSE_KEYS.includes(key)
    ? value.slice(0, KEPT_PROSE).toWellFormed()
    : value;
}

export class RefusalProbe {
  readonly fields: JsonObject;

  private constructor(
    private readonly runner: TrialRunner,
    private readonly request: TrialRequest,
    private readonly history: NonNullable<Api['history']>,
  ) {
    this.fields = asObject(parseJson(request.body)) ?? {};
  }

  /** Nothing for a request with no messages. */
  static of(runner: TrialRunner, request: TrialRequest): RefusalProbe | undefined {
    const history = apiAt(request.path)?.history;
    return history && new RefusalProbe(runner, request, history);
  }

  get historyField(): string {
    return this.history.field;
  }

  get greeting(): JsonObject[] {
    return this.history.write(message('user', { text: 'Hello' }));
  }

  /** With its texts cut, unless the refusal needs them. Each request that is taken is read, which takes minutes for a long one. */
  async shortened(): Promise<RefusalProbe> {
    const body = rewriteJson(this.request.body, (request) => asObject(shortened(request)) ?? request);
    const short = new RefusalProbe(this.runner, { ...this.request, body }, this.history);
    return (await short.isRefused()) ? short : this;
  }

  async isRefused(edit?: RequestEdit): Promise<boolean> {
    return (await this.ask(edit, [])) === 'refused';
  }

  async isTaken(hooks: readonly HookSpec[]): Promise<boolean> {
    return (await this.ask(undefined, hooks)) === 'taken';
  }

  private async ask(edit: RequestEdit | undefined, hooks: readonly HookSpec[]): Promise<Reception> {
    const { runner, request } = this;
    runner.context.onProgress?.(
      `Looking for what the server refuses: request ${runner.history.length + 1}`,
      null,
    );
    const body = edit ? rewriteJson(request.body, edit) : request.body;
    const trial = await runner.run({ ...request, body }, { hooks, set: { max_tokens: 1 } });
    if (!('turn' in trial)) return 'other';
    const key = failureKey(trial.turn);
    return key === undefined ? 'taken' : key === request.recorded?.failure ? 'refused' : 'other';
  }
}
