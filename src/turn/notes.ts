/** What is not known about a turn, each with one line on how to get it. */
import { capabilitiesOf } from '../trace/capabilities';
import { type Evidence, FOREIGN_TOKENS } from './evidence';
import type { GrammarWalk } from './grammar-walk';
import type { Note } from './types';

const SHOW_GRAMMAR_ADVICE =
  'Start llama-server with LLAMA_SERVER_SLOTS_DEBUG=1 in its environment to show it.';

export function isRecorded({ header }: Pick<Evidence, 'header'>): boolean {
  return header?.source === 'proxy' || header?.source === 'send';
}

function grammarNote(evidence: Evidence, walk: GrammarWalk | null, hasCalls: boolean): Note | null {
  if (walk?.problem) return { code: 'grammar-unusable', message: walk.problem };
  if (walk?.misfit) {
    const message =
      'The grammar state is unknown after a gap, because the tokens that follow do not fit the text that the message implies. The dialect may be the wrong one.';
    return { code: 'grammar-misfit', message };
  }
  const suspected = evidence.requestBody ? evidence.mayHaveGrammar : hasCalls;
  const explained = evidence.notes.some((note) => note.code.startsWith('grammar'));
  if (walk || explained || !suspected || !evidence.end || !evidence.log.hasObserved) return null;
  return capabilitiesOf(evidence.server).has('grammar-on-request')
    ? {
        code: 'grammar-hidden',
        message: `This server keeps its grammar to itself, so the grammar state is unknown. ${SHOW_GRAMMAR_ADVICE}`,
      }
    : {
        code: 'grammar-missing',
        message: `The grammar is not in this transcript, so its state is unknown.${isRecorded(evidence) ? '' : ' Record the turn through Tokenscope to get it.'}`,
      };
}

function tokenNote({ log, reply, header, notes, rawText, end }: Evidence): Note | null {
  if (reply.postSampling) {
    const message =
      "The request set post_sampling_probs, so these probabilities are the sampler's, not the model's own.";
    return { code: 'post-sampling', message };
  }
  if (!log.positionsExact && reply.streamed && log.rowAt(log.count - 1) < 0) {
    const message =
      'The stream does not number its tokens, so positions after a gap are too low. Send timings_per_token: true to get them.';
    return { code: 'positions-approximate', message };
  }
  if (log.listed && !log.hasProbabilities && end) {
    const message =
      'These tokens come with no probabilities. Record the turn through Tokenscope, or add n_probs to the request of a server that runs with -v, to get them.';
    return { code: 'no-probabilities', message };
  }
  const recorded = isRecorded({ header });
  if (
    log.hasObserved ||
    notes.some(({ code }) => code === 'error-only' || code === FOREIGN_TOKENS.code) ||
    !end ||
    (recorded && notes.length > 0) ||
    (reply.deltas.length === 0 && rawText === '')
  )
    return null;
  const advice = recorded
    ? 'The server sent none.'
    : 'Record a streamed chat completion through Tokenscope to get them.';
  const message = `There is only text here, with no token IDs or probabilities. ${advice}`;
  return { code: 'text-only', message };
}

function stoppedNote({ end, reply }: Evidence): Note | null {
  if (end?.reason !== 'stopped' || reply.message.finishReason !== null) return null;
  return {
    code: 'stopped',
    message: 'The recording stops before the end of the turn, so the rest was not checked.',
  };
}

export function turnNotes(evidence: Evidence, walk: GrammarWalk | null, hasCalls: boolean): Note[] {
  const derived = [stoppedNote(evidence), tokenNote(evidence), grammarNote(evidence, walk, hasCalls)];
  // Part of a character is no damage in a list of tokens, whose reader says where it could not mend one.
  const given = evidence.notes.filter(({ code }) => code !== 'invalid-utf8' || !evidence.log.listed);
  return [...given, ...derived.filter((note) => note !== null)];
}
