/** The strings in a call's arguments, for benchmarks that change them one at a time. */

export function* strings(value, path = []) {
  if (typeof value === 'string') yield { path, text: value };
  else if (value && typeof value === 'object')
    for (const [key, inner] of Object.entries(value))
      yield* strings(inner, [...path, Array.isArray(value) ? Number(key) : key]);
}

export function replaced(args, path, text) {
  const copy = structuredClone(args);
  path.slice(0, -1).reduce((at, step) => at[step], copy)[path.at(-1)] = text;
  return copy;
}
