const pending = new Set<() => unknown>();

/** Has `action` run when the test file ends, unless the function returned ran it before. It runs once. */
export function cleanUpLater(action: () => unknown): () => Promise<void> {
  let done: Promise<void> | undefined;
  const run = () =>
    (done ??= (async () => {
      try {
        await action();
      } finally {
        pending.delete(run);
      }
    })());
  pending.add(run);
  return run;
}

/** Newest first, so that a server ends before its folder goes. One failure does not stop the others. */
export async function cleanUp(): Promise<void> {
  const errors: unknown[] = [];
  for (const run of [...pending].reverse()) {
    try {
      await run();
    } catch (error) {
      errors.push(error);
    }
  }
  if (errors.length > 0) throw new AggregateError(errors, 'Could not clean up after the tests.');
}
