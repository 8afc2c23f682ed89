/** What a `$ref` names inside its own schema. Nothing is ever fetched. */
import { asString, isObject, type JsonObject } from '../../base/json';

function decoded(step: string): string {
  try {
    return decodeURIComponent(step);
  } catch {
    return step;
  }
}

function follow(from: unknown, pointer: string): unknown {
  let node = from;
  for (const step of pointer.split('/').slice(1)) {
    const key = decoded(step).replaceAll('~1', '/').replaceAll('~0', '~');
    if (typeof node !== 'object' || node === null || !Object.hasOwn(node, key)) return undefined;
    node = Reflect.get(node, key);
  }
  return node;
}

export function referenceOf(schema: JsonObject): string | undefined {
  return asString(schema.$ref ?? schema.$dynamicRef ?? schema.$recursiveRef);
}

/** By each schema that has a reference: its target, or `undefined` where that is not in `root`. */
export function resolveReferences(root: JsonObject): Map<JsonObject, unknown> {
  const named = new Map<string, JsonObject>();
  const referring: { schema: JsonObject; reference: string; resource: JsonObject }[] = [];
  const visit = (node: unknown, outer: JsonObject): void => {
    if (Array.isArray(node)) for (const item of node) visit(item, outer);
    if (!isObject(node)) return;
    const id = asString(node.$id)?.replace(/#$/, '');
    const anchor = asString(node.$anchor ?? node.$dynamicAnchor);
    const resource = id && !id.startsWith('#') ? node : outer;
    if (id) named.set(id, node).set(id.slice(id.lastIndexOf('/') + 1), node);
    if (anchor) named.set(`#${anchor}`, node);
    const reference = referenceOf(node);
    if (reference !== undefined) referring.push({ schema: node, reference, resource });
    for (const inner of Object.values(node)) visit(inner, resource);
  };
  visit(root, root);

  const target = (reference: string, resource: JsonObject): unknown => {
    const [address = '', fragment = ''] = reference.split('#');
    if (fragment !== '' && !fragment.startsWith('/')) return named.get(`#${fragment}`);
    if (address !== '') return follow(named.get(address), fragment);
    return follow(resource, fragment) ?? follow(root, fragment);
  };
  return new Map(referring.map(({ schema, reference, resource }) => [schema, target(reference, resource)]));
}
