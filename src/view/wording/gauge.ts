/** The gauge in words, for the status bar and the head of the run. */
import { formatCount, plural } from '../../base/quote';
import type { Activity, Phase } from '../../conversation/gauge';
import type { ContextUse } from '../../turn/types';

/** One large result can fill the rest. */
const NEARLY_FULL = 0.85;
const COMPACT = new Intl.NumberFormat('en', { notation: 'compact' });
const PHASE_LABELS: Record<Phase, string> = {
  waiting: 'waiting for the server',
  reading: 'reading the prompt',
  thinking: 'thinking',
  answering: 'answering',
  calling: 'writing a call',
  guarding: 'held by the guard',
};

export interface GaugeReading {
  label: string;
  /** A sentence. */
  detail: string;
  /** From 0 to 1, where there is a whole. */
  share: number | null;
  isWarning: boolean;
}

function span(seconds: number): string {
  return seconds < 180 ? `${seconds} s` : `${Math.round(seconds / 60)} min`;
}

export function activityReading({ phase, seconds, reading, silence, others }: Activity): GaugeReading {
  const more = others > 0 ? ` ${plural(others, 'other request')} ${others > 1 ? 'are' : 'is'} open.` : '';
  const share = reading && reading.done / Math.max(1, reading.total);
  const told = (label: string, detail: string): GaugeReading => ({
    ...{ label, detail: detail + more, share },
    isWarning: silence?.isStalled ?? false,
  });
  if (silence)
    return told(
      `${silence.isStalled ? 'stalled' : 'silent'} for ${span(silence.seconds)}`,
      `The server was ${PHASE_LABELS[phase]}, and has sent nothing since. ` +
        (silence.isStalled
          ? 'It may be stuck, or busy with another prompt.'
          : 'It may be holding a call back until that is whole.'),
    );
  if (reading) {
    const left = reading.secondsLeft === null ? '' : `, ${span(reading.secondsLeft)} left`;
    return told(
      `${PHASE_LABELS.reading} ${Math.floor(100 * (share ?? 0))}%${left}`,
      `The server has read ${formatCount(reading.done)} of the ${plural(reading.total, 'token')} that were not in its cache.`,
    );
  }
  return phase === 'waiting'
    ? told(
        `${PHASE_LABELS.waiting}, ${span(seconds)}`,
        'The server has sent no output and no progress. It may be loading the model, serving another request, reading the prompt, or writing a reply that is not streamed.',
      )
    : told(PHASE_LABELS[phase], `The request began ${span(seconds)} ago.`);
}

export function hangUpReading({ hangUp, reading, seconds }: Activity): GaugeReading | null {
  if (hangUp === null) return null;
  const agent = hangUp.agent ?? 'The agent';
  const left = reading?.secondsLeft ?? null;
  const need = left === null ? 'none has begun' : `this prompt needs about ${span(seconds + left)}`;
  return {
    label: `${hangUp.agent ?? 'the agent'} hangs up in ${span(Math.max(0, hangUp.afterSeconds - seconds))}`,
    detail: `${agent} waits ${span(hangUp.afterSeconds)} for a reply, and ${need}. Raise its timeout, or switch the guard on, which keeps an agent that streams waiting.`,
    share: null,
    isWarning: true,
  };
}

/** `null` where the server has not said how much is used. */
export function contextReading({ size, used }: ContextUse): GaugeReading | null {
  if (used === null) return null;
  if (!size) {
    const detail = `The conversation has ${plural(used, 'token')}. The server does not say how many fit.`;
    return { label: `context ${COMPACT.format(used)}`, detail, share: null, isWarning: false };
  }
  const isWarning = used >= NEARLY_FULL * size;
  const state = used > size ? ', overflowed' : isWarning ? ', nearly full' : '';
  const advice = isWarning ? ' Have the agent shorten it, or raise the server’s context size.' : '';
  return {
    label: `context ${COMPACT.format(used)} of ${COMPACT.format(size)}${state}`,
    detail: `The conversation has ${plural(used, 'token')}, and one request can use ${formatCount(size)}.${advice}`,
    share: Math.min(1, used / size),
    isWarning,
  };
}
