/** Bounds on outside input, far above real use. `docs/trace-format.md` lists them. */
export const MAX_LINE_BYTES = 256 * 2 ** 20;
export const MAX_TOKENS_PER_TURN = 5_000_000;
export const MAX_CANDIDATES = 255;
export const MAX_NESTING = 200;
