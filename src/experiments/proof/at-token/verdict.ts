/** What two runs with no grammar say of a fault's cause. */
import { percent, quote } from '../../../base/quote';
import { quotePiece } from '../../../rules/causes/choice';
import { ruleById } from '../../../rules/registry';
import { mentionsIn } from '../../../rules/values/attested/mentions';
import { samePiece } from '../../../trace/piece';
import type { Evidence } from '../../../turn/evidence';
import { distortingSettings } from '../../../turn/sampler';
import type { AnalysedTurn, Finding } from '../../../turn/types';
import { lastingSettings } from '../../continue';
import { byteText } from '../../gap-fit';
import type { CallEnding } from '../raw-text';
import { unknown, type Verdict } from '../verdict';
import type { FaultAtToken } from './fault';
import type { Odds, WayOn } from './way-on';

/** Below this chance, the fault is out of the sampler's reach. */
export const OUT_OF_REACH = 1e-3;
/** From this chance on, the sampler explains the fault even where a hidden grammar may have helped. */
const LIKELY = 0.05;
const ONLY_LIKELY = ' The server sent only text, so this rests on its likeliest spelling in tokens.';

export interface TokenRun {
  text: string;
  ending: CallEnding;
  odds: Odds | undefined;
}

interface TokenEvidence {
  turn: AnalysedTurn;
  evidence: Evidence;
  finding: Finding;
  fault: FaultAtToken;
  way: WayOn;
  /** Under the turn's sampler. */
  own: TokenRun;
  /** With no penalties, at temperature 0. */
  cold: TokenRun;
  /** A reasoning budget seems to have put the token there. */
  isForced: boolean;
}

export function exactOdds(odds: Odds | undefined): number | undefined {
  return odds && odds.most - odds.least < OUT_OF_REACH
    ? Math.min(1, Number(odds.least.toPrecision(4)))
    : undefined;
}

function budgetVerdict({ turn }: TokenEvidence): Verdict {
  return unknown(
    distortingSettings(turn.settings).length > 0
      ? 'The model all but ruled this token out, so a reasoning budget or a strong penalty put it there.'
      : 'The reasoning budget ran out here, and the server wrote these tokens itself. ' +
          'Neither the model, the sampler nor the grammar chose them.',
  );
}

/** Another batch size rounds differently, so two close candidates can change places. Nothing if that decides nothing. */
function tieVerdict({ turn, way, fault, cold }: TokenEvidence): Verdict | undefined {
  const [recorded] = turn.tokens.detail(way.start).candidates;
  const now = way.favourite;
  if (!recorded?.piece || !now) return undefined;
  const isSame =
    now.id === undefined
      ? typeof recorded.piece !== 'string' || samePiece(recorded.piece, now.piece)
      : (recorded.id ?? now.id) === now.id;
  const mattered =
    cold.ending === 'faulty'
      ? !recorded.chosen && fault.judge(byteText(recorded.piece)) !== true
      : recorded.chosen;
  if (isSame || !mattered) return undefined;
  return unknown(
    `The model is torn between ${quotePiece(recorded.piece)} and ${quotePiece(now.piece)}: ` +
      'asked again, it ranks them the other way round, so temperature 0 settles nothing.',
  );
}

function modelVerdict({ turn, evidence, finding: { emitted } }: TokenEvidence): Verdict {
  if (turn.findings.some(({ rule }) => ruleById(rule)?.liesIn === 'prompt'))
    return unknown(
      'The model writes the fault by itself, but its prompt lacks a part of the request. Mend that first.',
    );
  // Such a bias can be neither sent nor taken off.
  const lasting = lastingSettings(turn, turn.settings);
  const bias = distortingSettings(turn.settings).find((name) => lasting.includes(name));
  if (bias !== undefined)
    return unknown(
      `The fault comes with no grammar at temperature 0, but this server may still apply the turn's ${bias}.`,
    );
  const held = emitted && mentionsIn({ evidence }).of(emitted).length > 0;
  const copied = held ? ` The conversation already holds ${quote(emitted)}, for the model to copy.` : '';
  return {
    cause: 'model',
    summary: `The model writes the fault by itself: with no grammar, no penalties and temperature 0.${copied}`,
  };
}

function grammarVerdict({ way, own: { ending } }: TokenEvidence): Verdict {
  if (!way.mayHaveGrammar) return unknown('The fault does not come again, and no grammar was at work there.');
  if (ending !== 'right')
    return unknown(
      `Without the grammar the call is ${ending === 'cut' ? 'cut' : 'still wrong'}, so that does not show the grammar to be the cause.`,
    );
  return {
    cause: 'grammar',
    summary: 'Without the grammar the sampler would all but never write the fault, so the grammar caused it.',
  };
}

function samplerVerdict(shown: TokenEvidence): Verdict {
  const { turn, way, own, cold } = shown;
  const { least, most } = own.odds ?? { least: 0, most: 1 };
  const exact = exactOdds(own.odds);
  if (way.unsent !== undefined)
    return unknown(
      `The turn's ${way.unsent} cannot be sent to this server safely, so its sampler cannot be tried.`,
    );
  if (most < OUT_OF_REACH) return grammarVerdict(shown);
  const came = own.ending === 'faulty';
  if (least < OUT_OF_REACH && !came && exact === undefined)
    return unknown("Tokenscope cannot tell the fault's odds under the turn's sampler.");

  const chance =
    exact === undefined && came
      ? "With no grammar, the turn's sampler wrote the fault again"
      : `With no grammar, the turn's sampler gives the fault a chance of ${exact === undefined ? 'about ' : ''}${percent(least)}`;
  if (cold.ending !== 'right')
    return unknown(`${chance}, but at temperature 0 the call is not right either.`);
  const { candidates } = turn.tokens.detail(way.start);
  const isUnmasked =
    candidates.length > 0 && candidates.every(({ masked, p }) => masked === false || p < OUT_OF_REACH);
  if (way.mayHaveGrammar && !isUnmasked && (least < LIKELY || candidates[0]?.masked === true))
    return unknown(
      `${chance}. That is within its reach, and a grammar can make it far likelier, so either may be the cause.`,
    );
  const distorting = distortingSettings(turn.settings);
  const suspects = distorting.length > 0 ? ` These settings were on: ${distorting.join(', ')}.` : '';
  return {
    cause: 'sampler',
    summary: `${chance}. With no penalties at temperature 0, the model does not write it.${suspects}`,
  };
}

export function tokenVerdict(shown: TokenEvidence): Verdict {
  const { cause, summary } = shown.isForced
    ? budgetVerdict(shown)
    : (tieVerdict(shown) ?? (shown.cold.ending === 'faulty' ? modelVerdict(shown) : samplerVerdict(shown)));
  return { cause, summary: summary + (shown.evidence.log.onlyLikely ? ONLY_LIKELY : '') };
}
