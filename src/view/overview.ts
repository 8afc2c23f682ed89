/** The header's facts about a turn, in words. */
import { capitalised } from '../base/quote';
import { BAD_OUTCOMES } from '../turn/summary';
import type { AnalysedTurn } from '../turn/types';
import { SERVER_NAMES, type EndRecord, type ServerRecord } from '../trace/records';
import type { TurnOverview } from './model';
import type { SurpriseProfile } from './surprise';
import { GRAMMAR_ORIGINS } from './texts';
import { goesByWords } from './words';
import { describeGuard } from './guard';

const MAX_FINDINGS = 500;

const ENDINGS: Record<EndRecord['reason'], string> = {
  complete: 'Ended',
  'client-left': 'The client hung up',
  'server-lost': 'The server was lost',
  unreachable: 'The server could not be reached',
  stopped: 'Stopped',
};

function describeServer(server: ServerRecord | null): string | null {
  if (!server) return null;
  const program = [SERVER_NAMES[server.flavor], server.build].filter(Boolean).join(' ');
  return [program, server.model?.split(/[\\/]/).at(-1)].filter(Boolean).join(' · ') || null;
}

function describeGrammar({ grammar }: AnalysedTurn): string {
  if (!grammar) return 'grammar unknown';
  return grammar.text === '' ? 'no grammar' : `grammar from ${GRAMMAR_ORIGINS[grammar.source]}`;
}

export function describeStatus({ end, outcome, guard }: AnalysedTurn): TurnOverview['status'] {
  if (!end) return { kind: 'live', text: 'Live' };
  if (guard?.outcome === null) return { kind: 'live', text: 'Held' };
  if (!outcome) return { kind: 'ended', text: 'Log' };
  if (end.reason !== 'complete') return { kind: 'cut', text: ENDINGS[end.reason] };
  const bad = BAD_OUTCOMES[outcome];
  return bad ? { kind: 'cut', text: capitalised(bad) } : { kind: 'ended', text: ENDINGS.complete };
}

export function readingLabel(share: number): string {
  return `Reading… ${Math.floor(share * 100)}%`;
}

function titleOf({ calls }: AnalysedTurn): string {
  return [...new Set(calls.map((call) => call.name).filter(Boolean))].slice(0, 5).join(', ');
}

export function describeTurn(turn: AnalysedTurn, flowRows: number, surprise: SurpriseProfile): TurnOverview {
  return {
    title:
      titleOf(turn) ||
      (turn.spans.some(({ kind }) => kind === 'content')
        ? 'Answer'
        : turn.spans.some(({ kind }) => kind === 'reasoning')
          ? 'Reasoning'
          : 'No output'),
    label: turn.header?.label ?? null,
    tokenCount: turn.tokens.count,
    withheldCount: surprise.withheldCount,
    tokensPerSecond: turn.tokensPerSecond,
    server: describeServer(turn.server),
    grammar: describeGrammar(turn),
    dialect: turn.dialect,
    status: describeStatus(turn),
    textInferred: turn.textInferred,
    flowRows,
    surprise: surprise.bins(),
    findings: turn.findings.slice(0, MAX_FINDINGS),
    findingsLeftOut: Math.max(0, turn.findings.length - MAX_FINDINGS),
    notes: turn.notes,
    unchecked: turn.unchecked,
    experimentCount: turn.experiments.length,
    unknownTokens: turn.unknownTokens,
    cannotAsk: turn.cannotAsk,
    textLength: turn.text.length,
    byWords: goesByWords(turn),
    guard: describeGuard(turn),
  };
}
