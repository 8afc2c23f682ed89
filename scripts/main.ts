/** Runs a script's body: its result is the exit code, and an error is one message with no stack. */
export function runMain(main: (args: string[]) => number | Promise<number>): void {
  Promise.resolve(process.argv.slice(2))
    .then(main)
    .then(
      (code) => (process.exitCode = code),
      (error: unknown) => {
        console.error(error instanceof Error ? error.message : String(error));
        process.exitCode = 1;
      },
    );
}
