import { analyseRecords } from '../../src/analysis/analyse';
import { END } from '../support/turns';

/** A token, or a token with its candidates' probabilities; `null` is withheld. */
type Step = string | [string, Record<string, number>] | null;

export function grammarOf(text: string, source = 'verbose', extra = {}) {
  return { type: 'grammar', source, text, lazy: false, triggers: [], ...extra };
}

export function turnOf(steps: Step[], ...records) {
  const ids: string[] = [];
  const idOf = (piece: string) => (ids.includes(piece) ? ids.indexOf(piece) : ids.push(piece) - 1);
  const tokens = steps.flatMap((step, index) => {
    if (step === null) return [];
    const [piece, odds] = typeof step === 'string' ? [step, { [step]: 1 }] : step;
    const candidates = Object.entries(odds).map(([text, p]) => ({
      id: idOf(text),
      piece: text,
      logprob: Math.log(p),
    }));
    return [
      {
        type: 'token',
        origin: 'observed',
        index,
        id: idOf(piece),
        piece,
        logprob: Math.log(odds[piece]),
        candidates,
      },
    ];
  });
  return analyseRecords([...records, ...tokens, END]);
}

export function findingsOf(turn, rule: string) {
  return turn.findings.filter((finding) => finding.rule === rule);
}
