/** What a `Map` or `WeakMap` holds for the key, worked out at the first asking. */
export function remember<K, T>(
  memory: { has(key: K): boolean; get(key: K): T | undefined; set(key: K, value: T): unknown },
  key: K,
  work: () => T,
): T {
  if (!memory.has(key)) memory.set(key, work());
  return memory.get(key) as T;
}
