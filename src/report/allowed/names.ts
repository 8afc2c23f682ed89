/** The names in a turn that a default report keeps, and what stands for the others. */
import { parseRequest } from '../../apis/conversation';
import { asObject, isObject, type JsonObject } from '../../base/json';
import type { Gate } from './gate';
import { isMarkup, LEFT_OUT } from './markup';

const IDENTIFIER = /^[\p{L}_$-][\p{L}\p{N}_$.:-]{0,79}$/u;
/** A build, a chat format or a model, in which a space or a slash is usual. */
const PRODUCT = /^[\p{L}\p{N}][\p{L}\p{N} _.:/()+-]{0,99}$/u;
/** Below these, a schema holds values. */
const VALUES = ['default', 'const', 'enum', 'examples', 'example'];
export const MAX_DEPTH = 40;

function* propertiesIn(schema: unknown, depth = 0): Generator<string> {
  if (typeof schema !== 'object' || schema === null || depth > MAX_DEPTH) return;
  for (const [keyword, inner] of Object.entries<unknown>({ ...schema })) {
    if (keyword === 'properties' && isObject(inner)) {
      yield* Object.keys(inner);
      yield* propertiesIn(Object.values(inner), depth + 1);
    } else if (!VALUES.includes(keyword)) yield* propertiesIn(inner, depth + 1);
  }
}

export class Names {
  private readonly declared: ReadonlySet<string>;
  private readonly tools: ReadonlySet<string>;

  constructor(
    private readonly gate: Gate,
    request: JsonObject | undefined,
    /** The argument at fault, which may be one that the model made up. */
    private readonly faulty: string | undefined,
  ) {
    const { tools, messages } = parseRequest(request);
    const schemas = [...(tools?.values() ?? [])].flatMap(({ schema }) => asObject(schema) ?? []);
    this.declared = new Set(propertiesIn(schemas));
    const called = messages.flatMap(({ calls }) => calls.map(({ name }) => name));
    this.tools = new Set([...(tools?.keys() ?? []), ...called]);
  }

  /** The request offers or calls it. */
  isTool(name: string): boolean {
    return this.tools.has(name);
  }

  tool(name: string): string {
    return name === '' || IDENTIFIER.test(name)
      ? this.gate.admit('tool', name)
      : this.gate.numbered('tool', name);
  }

  /** A key that no schema declares is data, as in a map of hosts. With no schemas, a call's outermost keys are its arguments. */
  key(key: string, isOutermost = false): string {
    const isArgument =
      this.declared.has(key) || (isOutermost && (this.declared.size === 0 || key === this.faulty));
    return isArgument && IDENTIFIER.test(key)
      ? this.gate.admit('argument', key)
      : this.gate.numbered('key', key);
  }

  /** Some templates need an ID's form: Kimi K2's holds the tool's name, and Mistral's has nine characters. */
  callId(id: string): string {
    return isMarkup(id, this.gate) ? id : this.gate.numbered('call', id, 5);
  }

  product(name: string): string {
    return PRODUCT.test(name) ? this.gate.admit('server', name) : LEFT_OUT;
  }

  /** Without the folders of a file, or the host of a registry. */
  model(name: string): string {
    const isPath = /^[/~.]|\\|\.gguf$|\/.*\/|^[^/]*[.:][^/]*\//i.test(name);
    return this.product(
      isPath
        ? this.gate.redactor
            .text(name)
            .replace(/[\\/]+$/, '')
            .replace(/^.*[\\/]/s, '')
        : name,
    );
  }
}
