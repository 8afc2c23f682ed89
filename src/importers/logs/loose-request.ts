/** A streamed turn's request is logged apart from it: just before its first chunk, or just after its last. */
import { asArray, asNumber, asObject, asString, isDefined, type JsonObject } from '../../base/json';
import type { RequestRecord } from '../../trace/records';
import { parsedBody } from '../../apis/request';
import type { LogTask } from './task';

/** `undefined` while the task has not shown enough. */
type Test = (task: LogTask) => boolean | undefined;

const SETTINGS = ['seed', 'temperature', 'top_k', 'top_p', 'min_p', 'max_tokens', 'n_predict', 'n_probs'];

function textOf(content: unknown): string {
  return asString(content) ?? asString(asObject(asArray(content).at(-1))?.text) ?? '';
}

function testsFor(body: JsonObject): Test[] {
  const messages = asArray(body.messages ?? body.input).map((message) => textOf(asObject(message)?.content));
  const texts = [asString(body.prompt ?? body.input) ?? '', ...messages.slice(0, 2), ...messages.slice(-2)]
    .map((text) => text.trim().slice(-2000))
    .filter((text) => text !== '');
  const tools = asArray(body.tools)
    .map((tool) => asString((asObject(asObject(tool)?.function) ?? asObject(tool))?.name))
    .filter(isDefined);
  const namesTools = (text: string | undefined): boolean | undefined => {
    if (text === undefined) return undefined;
    const words = new Set(text.match(/[\w-]+/g));
    return tools.every((name) => (/^[\w-]+$/.test(name) ? words.has(name) : text.includes(name)));
  };
  return [
    ...SETTINGS.map((name): Test => ({ settings }) => {
      const [asked, used] = [asNumber(body[name]), asNumber(settings[name])];
      return asked === undefined || used === undefined ? undefined : Math.abs(asked - used) < 1e-3;
    }),
    (task) => namesTools(task.grammar?.text),
    (task) => namesTools(task.prompt),
    ...texts.map(
      (text): Test =>
        (task) =>
          task.prompt?.includes(text),
    ),
  ];
}

/** A template may drop a text or a tool, so a test counts only where some task passes it. */
function passing(tasks: LogTask[], tests: readonly Test[]): LogTask[] {
  let left = tasks;
  for (const test of tests) {
    if (left.length < 2) break;
    const results = left.map(test);
    if (results.includes(true)) left = left.filter((_, at) => results[at] !== false);
  }
  return left;
}

/** The tasks that this request fits best. */
export function fitting(request: RequestRecord, tasks: LogTask[]): LogTask[] {
  return passing(tasks, testsFor(parsedBody(request) ?? {}));
}

export class LooseRequest {
  private readonly tests: Test[];

  constructor(
    readonly record: RequestRecord,
    private readonly line: number,
    public candidates: LogTask[],
  ) {
    this.tests = testsFor(parsedBody(record) ?? {});
  }

  narrow(): void {
    const { line } = this;
    this.candidates = this.candidates.filter(
      ({ hasRequest, at: { firstChunk = line, lastChunk = line } }) =>
        !hasRequest && !(firstChunk < line && line < lastChunk),
    );
    this.candidates = passing(this.candidates, this.tests);
  }
}

/** Gives each request that can be only one task's to that task, and returns the others. */
export function settleRequests(requests: readonly LooseRequest[]): LooseRequest[] {
  for (let open = [...requests]; ;) {
    for (const request of open) request.narrow();
    open = open.filter(({ candidates }) => candidates.length > 0);
    // Among as many equal requests as tasks, it does not matter which is whose.
    const sure = open.find(({ record, candidates }) => {
      const equal = open.filter(
        (other) =>
          other.record.body === record.body && other.candidates.every((task) => candidates.includes(task)),
      );
      return equal.length >= candidates.length;
    });
    if (!sure) return open;
    const { record, candidates } = sure;
    for (const task of candidates) task.add(record);
    open = open.filter((other) => other !== sure);
  }
}
