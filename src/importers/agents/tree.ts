/** An agent's saved messages as a tree. Each reply is a turn, whose request is the path that leads to it. */
import type { NoteRecord } from '../../trace/records';
import { MAX_EARLY_NOTES, type TurnSink } from '../importer';
import { extended, requestOf, type History } from '../json/history';
import { envelopeOf, messageOf, newReply, replyRecords, type SavedReply } from './reply';

/** A message, or a reply with the results of its calls. Agents save those in any order, on any branch. */
export interface HistoryNode {
  parent: HistoryNode | undefined;
  said?: { role: string; content: string };
  reply?: SavedReply;
  results: { id: string; text: string; failed?: boolean }[];
  /** Set once its turn is written, after which the reply takes no more parts. */
  turn?: number;
  /** A later reply follows it. */
  isAnswered?: boolean;
  /** Up to and with this step, once a turn has needed that. */
  history?: History;
}

export type LastMessage = HistoryNode | undefined;

/** How many replies may wait for more of their parts, as those of subagents that run side by side do. */
const MAX_WAITING = 16;
const NO_ENVELOPE = envelopeOf('');

/** The nearest reply at or above a place that went into the history. */
export function lastReply(place: LastMessage): LastMessage {
  let step = place;
  while (step && !(step.reply && isKept(step.reply))) step = step.parent;
  return step;
}

/** Agents do not send back a reply that failed, or that was stopped before it said anything. */
function isKept({ error, text, calls, finish }: SavedReply): boolean {
  return calls.length > 0 || (error === undefined && (text !== '' || finish === 'answer'));
}

export class Tree {
  private readonly waiting: HistoryNode[] = [];
  /** Results that no turn's request shows so far. */
  private readonly unshown = new Map<HistoryNode, HistoryNode['results']>();
  private readonly notes: NoteRecord[] = [];
  private turnCount = 0;

  constructor(private readonly sink: TurnSink) {}

  say(parent: LastMessage, role: string, content: string): LastMessage {
    return content === '' ? parent : { parent, said: { role, content }, results: [] };
  }

  /** The caller may add to the reply until the step has a `turn`. */
  reply(parent: LastMessage, reply: SavedReply): HistoryNode {
    const answered = lastReply(parent);
    if (answered) answered.isAnswered = true;
    this.writeWhile((step) => step.isAnswered === true || this.waiting.length > MAX_WAITING);
    const step = { parent, reply, results: [] };
    this.waiting.push(step);
    return step;
  }

  /** It goes to the reply at or above `place` that made the call. `failed` is the agent's flag, if it has one. */
  result(place: LastMessage, id: string, text: string, failed?: unknown): void {
    let step = lastReply(place);
    for (let back = 0; step && !step.reply?.calls.some((call) => call.id === id); back++)
      step = back < MAX_WAITING ? lastReply(step.parent) : undefined;
    if (step === undefined) return;
    const result = { id, text, ...(typeof failed === 'boolean' && { failed }) };
    step.results.push(result);
    const unshown = this.unshown.get(step) ?? [];
    unshown.push(result);
    this.unshown.set(step, unshown);
  }

  /** A new history, of a summary and the steps from `firstKept` to `place`. */
  compact(place: LastMessage, summary: string, firstKept?: HistoryNode): LastMessage {
    const path: HistoryNode[] = [];
    for (let step = place; firstKept && step && path.at(-1) !== firstKept; step = step.parent)
      path.push(step);
    const kept = path.at(-1) === firstKept ? path.reverse() : [];
    // The model wrote the summary, and with no kept reply that turn is all that links the two histories.
    const last = lastReply(place)?.reply?.text.trim() ?? '';
    const isSaved = last.length > summary.length / 4 && summary.includes(last);
    if (place && !isSaved && !kept.some(({ reply }) => reply)) {
      const { envelope } = lastReply(place)?.reply ?? {};
      this.reply(place, newReply({ text: summary, finish: 'answer', label: 'Summary', envelope }));
    }
    return kept.reduce<LastMessage>(
      (parent, { said, reply, results }) => ({ parent, said, reply, results }),
      this.say(undefined, 'user', summary),
    );
  }

  /** A note on the file goes to the next turn that is written, or else the last. */
  note(note: NoteRecord): void {
    if (this.notes.length < MAX_EARLY_NOTES) this.notes.push(note);
  }

  /** The file is quiet, as it is while a slow model writes the next part of its reply. */
  pause(): void {
    this.flush(({ reply, results }) => {
      const lacksCall = reply?.finish === 'calls' && reply.calls.length === 0;
      const isOver = results.length > 0 || reply?.error !== undefined || (!!reply?.finish && !lacksCall);
      return isOver || this.waiting.length > 1;
    });
  }

  end(): void {
    this.flush(() => true);
  }

  private flush(isReady: (step: HistoryNode) => boolean): void {
    this.writeWhile(isReady);
    for (const [step, results] of this.unshown) {
      if (step.turn === undefined) continue;
      for (const result of results) this.sink(step.turn, { type: 'result', ...result });
      this.unshown.delete(step);
    }
    if (this.turnCount > 0) for (const note of this.notes.splice(0)) this.sink(this.turnCount - 1, note);
  }

  private writeWhile(isReady: (step: HistoryNode) => boolean): void {
    for (let step = this.waiting[0]; step?.reply && isReady(step); step = this.waiting[0]) {
      this.waiting.shift();
      const turn = (step.turn = this.turnCount++);
      const request = requestOf(this.historyAt(step.parent), step.reply.envelope ?? NO_ENVELOPE);
      Object.assign(request, { rebuilt: true });
      for (const record of [...replyRecords(step.reply, request), ...this.notes.splice(0)])
        this.sink(turn, record);
    }
  }

  private historyAt(place: LastMessage): History | undefined {
    const path: HistoryNode[] = [];
    let known = place;
    for (; known && !known.history; known = known.parent) path.push(known);
    let history = known?.history;
    for (const step of path.reverse()) {
      if (step.said) history = extended(history, step.said);
      if (step.reply && isKept(step.reply)) history = extended(history, messageOf(step.reply));
      for (const { id, text, failed } of step.results)
        history = extended(history, { role: 'tool', tool_call_id: id, content: text, is_error: failed });
      step.history = history;
      this.unshown.delete(step);
    }
    return history;
  }
}
