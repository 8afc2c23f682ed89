/** One request to the server, analysed as its reply comes, so that little is left to do at its end. */
import { parseRequest } from '../../apis/conversation';
import type { JsonObject } from '../../base/json';
import type { Answer, Outgoing, Send, Sink } from '../../exchange/hook';
import { MemorySink } from '../../exchange/memory-sink';
import { isSureLoop } from '../../rules/turn/repetition';
import { warmIndex } from '../../rules/values/attested/message-index';
import type { TraceRecord } from '../../trace/records';
import type { TurnContext } from '../../turn/context';
import type { AnalysisOptions } from '../../turn/options';

const LOOK_MS = 100;
const CUT_LOOP = 'The guard cut the reply, which was looping.';

export interface WatchedReply {
  answer: Answer;
  /** The guard hung up on it. */
  wasLooping: boolean;
  /** Of the reply alone, for a trace that has the request already. */
  records: TraceRecord[];
  /** With whatever has been learnt of its grammar and prompt by now. */
  read(): TurnContext;
}

function alsoTo(memory: MemorySink, other: Sink | undefined, onUnread: () => void): Sink {
  return {
    append(...records) {
      other?.append(...records);
      memory.append(...records);
    },
    appendLines(lines) {
      other?.appendLines(lines);
      memory.appendLines(lines);
    },
    notRecorded(why) {
      other?.notRecorded(why);
      onUnread();
    },
    close: () => undefined,
  };
}

/** `onUnread`: a part of the reply is past a limit, so the reply cannot be judged. */
export async function sendWatched(
  outgoing: Outgoing,
  send: Send,
  { analysis: options, cutsLoops }: { analysis: AnalysisOptions; cutsLoops: boolean },
  onUnread: () => void,
): Promise<WatchedReply> {
  const memory = new MemorySink(options);
  const cut = new AbortController();
  const hangUp = (): void => cut.abort();
  let wasLooping = false;
  let indexed: JsonObject | undefined;
  const look = setInterval(() => {
    try {
      const analysis = memory.analyse();
      // The first look comes while the server reads the prompt, so the finished call need not wait for the index.
      if (indexed !== analysis.evidence.requestBody) {
        indexed = analysis.evidence.requestBody;
        warmIndex(parseRequest(indexed).conversation);
      }
      wasLooping ||= cutsLoops && isSureLoop(analysis.draft());
      if (wasLooping) hangUp();
    } catch {
      clearInterval(look);
      onUnread();
    }
  }, LOOK_MS);
  if (outgoing.signal.aborted) hangUp();
  outgoing.signal.addEventListener('abort', hangUp);
  const sink = alsoTo(memory, outgoing.sink, onUnread);
  const sent = await send({ ...outgoing, sink, signal: cut.signal }).finally(() => {
    clearInterval(look);
    outgoing.signal.removeEventListener('abort', hangUp);
  });
  wasLooping &&= sent.end.reason === 'stopped' && !outgoing.signal.aborted;
  const answer = wasLooping ? { ...sent, end: { ...sent.end, message: CUT_LOOP } } : sent;
  memory.append(answer.end);
  return {
    answer,
    wasLooping,
    records: memory.records.filter(({ type }) => type === 'response' || type === 'frame' || type === 'end'),
    read: () => memory.analyse().ruleContext(),
  };
}
