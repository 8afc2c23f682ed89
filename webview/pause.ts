/** Even 0 lets the page draw and take input, which matters where the host shares its thread. */
export function pause(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
