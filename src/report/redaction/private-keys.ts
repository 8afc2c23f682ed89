/** Private keys as agents see them: cut at either end, with line numbers, in a diff, or as joined string literals. */

const MARKER = /-----(BEGIN|END) [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----/g;
const RUN = /\\+[nrt]|([A-Za-z\d+/=]+)/g;
const REACH = 20_000;
/** Room for header lines before the first line, and for a line's prefix before the others. */
const FIRST_GAP = 160;
const GAP = 40;

interface KeyLine {
  text: string;
  /** From the marker. */
  distance: number;
}

function isKeyLine(text: string): boolean {
  return (
    text.length >= 16 && /[A-Z].*[A-Z]/.test(text) && !/^[A-Z]?[a-z]{2,}(?:[A-Z/][a-z]{2,})+$/.test(text)
  );
}

function linesAmong(runs: KeyLine[]): string[] {
  const lines: string[] = [];
  let limit = FIRST_GAP;
  for (const { text, distance } of runs) {
    if (distance > limit) break;
    if (!isKeyLine(text)) continue;
    lines.push(text);
    limit = distance + text.length + GAP;
  }
  return lines;
}

export function* privateKeys(text: string): Generator<string> {
  const markers = [...text.matchAll(MARKER)];
  for (const [at, marker] of markers.entries()) {
    const [previous, next] = [markers[at - 1], markers[at + 1]];
    const opens = marker[1] === 'BEGIN';
    if (!opens && previous?.[1] === 'BEGIN' && marker.index - previous.index < REACH) continue;
    const start = marker.index + marker[0].length;
    const body = opens
      ? text.slice(start, Math.min(start + REACH, next?.index ?? Infinity))
      : text.slice(Math.max(previous?.index ?? 0, marker.index - REACH), marker.index);
    const runs = [...body.matchAll(RUN)].flatMap(({ 1: run, index }) =>
      run ? [{ text: run, distance: opens ? index : body.length - index - run.length }] : [],
    );
    const lines = opens ? linesAmong(runs) : linesAmong(runs.toReversed()).reverse();
    const last = lines.at(-1);
    if (last === undefined) continue;
    // The last line may be short.
    const rest = runs.slice(runs.findLastIndex((run) => run.text === last) + 1).slice(0, 2);
    const tail = rest.find((run) => /^(?=.*(?:=|.[A-Z])).{4,15}$/.test(run.text) && run.text !== 'END')?.text;
    const whole = [...lines, ...(tail ? [tail] : [])].join('\n');
    yield whole;
    if (tail && !body.includes(whole)) yield tail;
  }
}
