/** An agent's prompt mostly repeats the one before it, so each is stored as what it adds. */
export interface PackedPrompt {
  /** The length of the start that it shares with the last known prompt. */
  shared: number;
  rest: string;
}

export function packPrompt(prompt: string, before: string): PackedPrompt {
  let shared = 0;
  while (shared < prompt.length && prompt.charCodeAt(shared) === before.charCodeAt(shared)) shared++;
  // A slice would keep every whole prompt alive.
  return { shared, rest: structuredClone(prompt.slice(shared)) };
}

/** The last of the prompts. */
export function unpackPrompt(prompts: readonly PackedPrompt[]): string {
  const parts: string[] = [];
  let missing = Infinity;
  for (const { shared, rest } of [...prompts].reverse()) {
    if (shared >= missing) continue;
    parts.push(rest.slice(0, missing - shared));
    missing = shared;
  }
  return parts.reverse().join('');
}
