/** The rules on values add up weighted evidence. */
import type { Severity } from '../../../turn/types';
import { quote } from '../../../base/quote';
import type { Choice } from '../../causes/choice';
import type { Role } from './roles';

export interface Clue {
  weight: number;
  text: string;
  meant?: string;
}

export const WARNING_WEIGHT = 2;
const ERROR_WEIGHT = 3;

const ROLE_NOUNS: Partial<Record<Role, string>> = {
  command: 'A shell command',
  path: 'A path',
  url: 'A URL',
  identifier: 'An identifier',
};

export function formClue(role: Role, form: string, verb: 'start' | 'end'): Clue | null {
  const noun = ROLE_NOUNS[role] ?? 'Such a value';
  if (form === 'broken')
    return { weight: ERROR_WEIGHT, text: `${noun} cannot ${verb} like this, and is well formed without it.` };
  return form === 'odd' ? { weight: WARNING_WEIGHT, text: `${noun} hardly ever ${verb}s like this.` } : null;
}

export function enumClue(meant: string): Clue {
  return { weight: ERROR_WEIGHT, text: `The schema allows ${quote(meant)}, and not this.`, meant };
}

/** The model would rather have written a token without the stray characters. */
export function wantedClue(choice: Choice | null, stray: string): Clue | null {
  if (choice === null) return null;
  const { piece, chosen, p } = choice.favourite;
  if (typeof piece !== 'string' || chosen || piece.includes(stray) || p <= 0.5) return null;
  const forced = choice.kind === 'masked' || choice.kind === 'overridden';
  return { weight: forced ? 1.5 : 0.5, text: `The token that the model wanted has no ${quote(stray)}.` };
}

export function weigh(clues: readonly (Clue | null)[]): number {
  return clues.reduce((sum, clue) => sum + (clue?.weight ?? 0), 0);
}

export function severityOf(weight: number): Severity {
  return weight >= ERROR_WEIGHT ? 'error' : 'warning';
}
