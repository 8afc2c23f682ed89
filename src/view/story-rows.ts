/** A run's story as rows of one height, so that a list need draw only those in sight. */
import { formatCount, plural } from '../base/quote';
import { BAD_OUTCOMES } from '../turn/summary';
import type { Story, StoryCall, StoryFault, StoryTurn } from './model';

export type RowMark = 'error' | 'warning' | 'shield' | 'check' | 'live' | 'dash';

export interface StoryRow {
  /** It stays the same while rows come and go around it. */
  key: string;
  kind: 'asked' | 'step' | 'result' | 'fault' | 'aside' | 'fold';
  turn: StoryTurn;
  /** How many subagents deep it is. */
  depth: number;
  text: string;
  /** The tool's name, for a call. */
  name?: string;
  tag?: string;
  mark?: RowMark;
  time?: string;
  hint?: string;
  /** For a call and its result: `null` where the agent does not say. */
  failed?: boolean | null;
  /** It is its turn's first step, which has the turn's number. */
  leads?: boolean;
  /** It is the first row of a conversation. */
  opens?: boolean;
  /** Where a click goes: to the fault's token, or else to the call. */
  fault?: StoryFault;
  call?: number;
}

export interface StoryFilter {
  faultsOnly: boolean;
  /** The key of the one group of faults to show. */
  group: string | null;
  showsSide: boolean;
}

type RowContent = Omit<StoryRow, 'key' | 'turn' | 'depth'>;

export function seconds(milliseconds: number): string {
  if (milliseconds < 100) return '<0.1 s';
  if (milliseconds < 99_950) return `${(milliseconds / 1000).toFixed(1)} s`;
  return `${(milliseconds / 60_000).toFixed(1)} min`;
}

/** A prompt that took less to read gets no row, since nearly every turn would have one. */
const SLOW_PROMPT_MS = 1000;
const COMPACT = new Intl.NumberFormat('en', { notation: 'compact' });

/** A reply that is empty because the user refused its call is not the model's failure. */
function badOutcome({ outcome, refused }: StoryTurn): string | undefined {
  return outcome === null || refused.length > 0 ? undefined : BAD_OUTCOMES[outcome];
}

/** A turn that came to no call and no answer is a fault of the run, whether or not a rule has a word for it. */
export function isFaulty(turn: StoryTurn): boolean {
  return turn.faults.length > 0 || badOutcome(turn) !== undefined;
}

export function countFaults({ turns }: Story): number {
  return turns.filter(isFaulty).reduce((sum, { faults }) => sum + Math.max(1, faults.length), 0);
}

/** The conversation's own faults come before those of a side request. */
export function firstFaulty({ turns }: Story): StoryTurn | undefined {
  return turns.find((turn) => turn.side === null && isFaulty(turn)) ?? turns.find(isFaulty);
}

function markOf(turn: StoryTurn, faults: StoryFault[], failed: boolean | null): RowMark {
  const unmended = faults.filter(({ mended }) => !mended);
  if (unmended.some(({ severity }) => severity === 'error')) return 'error';
  if (unmended.length > 0 || badOutcome(turn) !== undefined) return 'warning';
  if (faults.length > 0) return 'shield';
  if (turn.outcome === null) return 'live';
  return failed ? 'dash' : 'check';
}

export function failureLabel({ failed, exitCode }: StoryCall): string | undefined {
  return failed ? (exitCode ? `exit ${exitCode}` : 'failed') : undefined;
}

export function resultHint({ failed, result }: StoryCall): string {
  const verdict =
    failed === null
      ? 'The agent does not say whether the call failed'
      : `The call ${failed ? 'failed' : 'succeeded'}`;
  return result ? `${verdict}: ${result}` : verdict;
}

function faultRow(fault: StoryFault): RowContent {
  return { kind: 'fault', text: fault.message, fault, ...(fault.mended && { tag: 'mended' }) };
}

export function cacheHint({ prompt, reused, milliseconds }: NonNullable<StoryTurn['cache']>): string {
  const time = milliseconds === null ? '' : ` in ${seconds(milliseconds)}`;
  return `The server reused ${plural(reused, 'token')} of the prompt from its cache, and read ${formatCount(Math.max(0, prompt - reused))}${time}.`;
}

function cacheRow(cache: NonNullable<StoryTurn['cache']>): RowContent {
  const { prompt, reused, milliseconds } = cache;
  const read = Math.max(0, prompt - reused);
  const time = milliseconds === null ? '' : ` in ${seconds(milliseconds)}`;
  return {
    kind: 'aside',
    text: `prompt: ${COMPACT.format(reused)} reused, ${COMPACT.format(read)} read${read > 0 && (milliseconds ?? 0) >= 100 ? time : ''}`,
    hint: cacheHint(cache),
  };
}

function stepRows(turn: StoryTurn): RowContent[] {
  const { calls, refused, faults, outcome, answer } = turn;
  const ofTurn = faults.filter(({ call }) => call === null || call >= calls.length);
  const rows = calls.flatMap((told, call): RowContent[] => {
    const { name, argument, result, failed } = told;
    const own = faults.filter((fault) => fault.call === call);
    // A mended call is not the one that the fault lies in, but leads to it.
    const fault = own[0] ?? ofTurn.find(({ mended }) => mended);
    const mark = markOf(turn, [...own, ...ofTurn], failed);
    const step: RowContent = {
      kind: 'step',
      name,
      text: argument,
      mark,
      call,
      fault,
      ...(result !== null && { failed }),
    };
    const gave: RowContent[] =
      result === null
        ? []
        : [
            {
              kind: 'result',
              text: result || 'no output',
              tag: failureLabel(told),
              hint: resultHint(told),
              failed,
              call,
              fault,
            },
          ];
    return [step, ...gave, ...own.map(faultRow)];
  });
  for (const { name, argument } of refused)
    rows.push({ kind: 'step', name, text: argument, tag: 'refused', mark: 'shield', fault: ofTurn[0] });
  if (rows.length === 0) {
    // A reply that has ended, and has no outcome yet, is with the guard.
    const waiting = turn.milliseconds === null ? 'Running…' : 'Held by the guard…';
    const text = answer || (outcome === null ? waiting : 'No answer');
    rows.push({ kind: 'step', text, mark: markOf(turn, ofTurn, false) });
  }
  // A refusal is no mend.
  return [
    ...rows,
    ...ofTurn.map((fault) => ({ ...faultRow(fault), ...(refused.length > 0 && { tag: undefined }) })),
  ];
}

export function rowsOfTurn(turn: StoryTurn, showsCache = true): RowContent[] {
  const rows: RowContent[] = [];
  const startsSubagent = turn.spawnedBy !== null && !turn.isRetry;
  if (turn.isCompacted) rows.push({ kind: 'aside', text: 'The history was compacted' });
  if (startsSubagent) rows.push({ kind: 'asked', tag: 'subagent', text: turn.asked ?? '' });
  else if (turn.asked !== null && turn.side === null) rows.push({ kind: 'asked', text: turn.asked });
  const [first, ...rest] = stepRows(turn);
  const tags = [turn.side, turn.isRetry && 'retry', badOutcome(turn), first?.tag];
  const time = turn.milliseconds === null ? undefined : seconds(turn.milliseconds);
  if (first) rows.push({ ...first, tag: tags.filter(Boolean).join(', '), time, leads: true }, ...rest);
  if (turn.cache && showsCache) rows.push(cacheRow(turn.cache));
  return rows;
}

function addTo<T>(lists: Map<string, T[]>, key: string, item: T): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

/** Each conversation stands whole, a subagent's under the turn that started it. Side requests come last. */
export function storyRows({ turns }: Story, filter: StoryFilter): StoryRow[] {
  const { faultsOnly, group, showsSide } = filter;
  const conversations = new Map<string, StoryTurn[]>();
  for (const turn of turns) if (turn.side === null) addTo(conversations, turn.conversation, turn);
  const subagents = new Map<string, string[]>();
  for (const [id, [first]] of conversations) if (first?.spawnedBy) addTo(subagents, first.spawnedBy, id);

  const rows: StoryRow[] = [];
  const isWanted = (turn: StoryTurn): boolean =>
    group !== null
      ? turn.faults.some((fault) => fault.group === group)
      : !faultsOnly || isFaulty(turn) || turn.calls.some(({ failed }) => failed);
  function addTurn(turn: StoryTurn, depth: number): void {
    if (!isWanted(turn)) return;
    const showsCache = !faultsOnly && (turn.cache?.milliseconds ?? 0) >= SLOW_PROMPT_MS;
    for (const [nth, row] of rowsOfTurn(turn, showsCache).entries())
      rows.push({ ...row, key: `${turn.id} ${nth}`, turn, depth });
  }
  function addConversation(id: string, depth: number): void {
    const [members = [], start] = [conversations.get(id), rows.length];
    conversations.delete(id);
    for (const turn of members) {
      addTurn(turn, depth);
      for (const subagent of subagents.get(turn.id) ?? []) addConversation(subagent, depth + 1);
    }
    const first = rows[start];
    if (first && start > 0 && depth === 0) first.opens = true;
  }
  for (const id of conversations.keys()) addConversation(id, 0);

  const side = turns.filter((turn) => turn.side !== null && isWanted(turn));
  if (side[0] && !faultsOnly) {
    const faulty = side.filter(isFaulty).length;
    const text = plural(side.length, 'side request') + (faulty > 0 ? `, ${faulty} with a fault` : '');
    const hint = 'Requests beside the conversation, such as for a title';
    rows.push({ key: 'fold', kind: 'fold', turn: side[0], depth: 0, text, hint, opens: true });
  }
  if (showsSide || faultsOnly) for (const turn of side) addTurn(turn, 0);
  return rows;
}
