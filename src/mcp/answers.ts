/** Results in few enough words for a local model's context. */
import type { CheckedToken, CheckedTurn, Diagnosis, Finding } from '../app/api';
import { percent, plural, quote, shorten } from '../base/quote';
import { BAD_OUTCOMES, isFault } from '../turn/summary';

const MOST_FAULTS = 4;
const LONGEST_SENTENCE = 240;
const TOKENS_AROUND = 5;
const MOST_CANDIDATES = 4;
const NEGLIGIBLE = 0.001;

export const headlinesOf = ({ findings }: CheckedTurn): Finding[] =>
  findings.filter((finding) => isFault(finding) && finding.under === null);

const brief = (text: string): string => shorten(text, LONGEST_SENTENCE);

function faultsOf(turn: CheckedTurn, number: number): { text: string; advice: string | null }[] {
  const faults = headlinesOf(turn).map(({ id, message, cause, advice, mended }) => ({
    text: `Turn ${number}, finding ${quote(id)}: ${brief(message)}. Cause: ${cause}.${mended ? ' The guard mended it.' : ''}`,
    advice,
  }));
  const bad = turn.outcome && turn.guard?.outcome !== 'mended' && BAD_OUTCOMES[turn.outcome];
  return faults.length === 0 && bad ? [{ text: `Turn ${number}: ${bad}.`, advice: null }] : faults;
}

export function checkAnswer(turns: readonly CheckedTurn[], unreadable: readonly string[]): string {
  const faults = turns.flatMap((turn, at) => faultsOf(turn, at + 1));
  const shown = faults.slice(-MOST_FAULTS).reverse();
  const found =
    faults.length === 0 ? 'No fault in what could be checked of' : `${plural(faults.length, 'fault')} in`;
  const { size, used } = turns.findLast(({ context }) => context.used !== null)?.context ?? {};
  return [
    `${found} ${plural(turns.length, 'turn')}.${faults.length > MOST_FAULTS ? ` The latest ${MOST_FAULTS}:` : ''}`,
    ...shown.map(({ text }) => text),
    ...new Set(shown.flatMap(({ advice }) => (advice === null ? [] : `To try: ${brief(advice)}`))),
    ...unreadable
      .slice(0, 1)
      .map((why) => `${plural(unreadable.length, 'more turn')} could not be read. ${brief(why)}`),
    ...(used && size ? [`Context: ${used} of ${size} tokens.`] : []),
  ].join('\n');
}

function tokenLine({ index, text, p }: CheckedToken): string {
  return `${index} ${text === null ? 'withheld' : quote(text)}${p === null ? '' : ` ${percent(p)}`}`;
}

export function tokensAnswer(tokens: readonly CheckedToken[], { token, message, evidence }: Finding): string {
  const at = tokens[token ?? -1];
  if (at === undefined)
    return [`${brief(message)}. No token is known to be at fault.`, ...evidence.slice(0, 3).map(brief)].join(
      '\n',
    );
  const around = tokens.slice(Math.max(0, at.index - TOKENS_AROUND), at.index + TOKENS_AROUND + 1);
  const candidates = at.candidates
    .filter(({ p }) => p >= NEGLIGIBLE)
    .slice(0, MOST_CANDIDATES)
    .map(
      ({ text, p, masked }) =>
        `${text === null ? '?' : quote(text)} ${percent(p)}${masked ? ' (masked)' : ''}`,
    );
  return [
    `${brief(message)}.`,
    ...around.map((one) => tokenLine(one) + (one === at ? ' <- the fault' : '')),
    ...(candidates.length > 0 ? [`The model's choices there: ${candidates.join(', ')}.`] : []),
    ...(at.grammar.maskedBy ? [`Masked by the grammar's rule ${quote(at.grammar.maskedBy)}.`] : []),
  ].join('\n');
}

export function doctorAnswer({ summary, checks, findings }: Diagnosis): string {
  const advice = new Set(findings.filter(isFault).flatMap((finding) => finding.advice ?? []));
  return [
    summary,
    ...checks
      .filter(({ status }) => status === 'fault')
      .map(({ title, detail }) => `${title}: no. ${brief(detail)}`),
    ...[...advice].slice(0, 3).map((text) => `To try: ${brief(text)}`),
  ].join('\n');
}
