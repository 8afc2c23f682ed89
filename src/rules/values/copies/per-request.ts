import type { ParsedRequest } from '../../../apis/conversation';

/** Rules run again on every poll of a live turn, so what depends only on the request is worked out once. */
export function perRequest<T extends object>(
  make: (request: ParsedRequest) => T,
): (request: ParsedRequest) => T {
  const made = new WeakMap<ParsedRequest, T>();
  return (request) => {
    // Every turn with no request shares one object, which must not gather their values.
    if (request.conversation.length === 0) return make(request);
    const value = made.get(request) ?? make(request);
    made.set(request, value);
    return value;
  };
}

export function remember<T>(memory: Map<string, T>, key: string, work: () => T): T {
  if (!memory.has(key)) memory.set(key, work());
  return memory.get(key) as T;
}
