/** What is said of a token and its candidates. */
import { percent, shorten } from '../../base/quote';
import { pieceLabel } from '../../trace/piece';
import type { Candidate } from '../../turn/types';
import { code, joined, quiet, type Table, toned, type Words } from '../document';
import type { CandidateView } from '../model';

const NEGLIGIBLE = 0.001;

export function candidateViews(candidates: readonly Candidate[]): CandidateView[] {
  return candidates.map(({ piece, ...rest }) => ({ ...rest, text: piece && pieceLabel(piece) }));
}

/** Those that are worth a line. */
export function likelyCandidates(candidates: readonly CandidateView[]): CandidateView[] {
  return candidates.filter(({ p, chosen }, rank) => p >= NEGLIGIBLE || chosen || rank === 0);
}

export function tokenText(text: string | null): Words {
  if (text === '') return '(empty)';
  return text === null ? '?' : code({ text: shorten(text), look: 'token' });
}

/** Only where the model's favourite is masked is that a cause for alarm. */
export function verdictOn({ chosen, masked }: CandidateView, rank: number): Words {
  return joined(', ', [
    chosen && toned('strong', 'chosen'),
    masked && toned(rank === 0 ? 'error' : 'strong', 'masked'),
  ]);
}

export function candidateInBrief(candidate: CandidateView, rank: number): Words {
  const { text, id, p, masked } = candidate;
  return [tokenText(text), ` (${id ?? '?'}) ${percent(p)}`, masked && [' ', verdictOn(candidate, rank)]];
}

export function candidatesTable(label: string, candidates: readonly CandidateView[]): Table {
  const rows = likelyCandidates(candidates).map((candidate, rank): Words[] => {
    const { text, id, p } = candidate;
    return [
      tokenText(text),
      quiet(String(id ?? '?')),
      { kind: 'bar', share: p },
      percent(p),
      verdictOn(candidate, rank),
    ];
  });
  return { kind: 'table', look: 'candidates', label, rows };
}
