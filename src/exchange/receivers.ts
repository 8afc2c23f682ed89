/** Small receivers that stand before another. */
import type { Ending, Receiver, ReplyHead } from './hook';

/** Passes everything on, and then says how it ended. */
export function onEnd(receiver: Receiver, ended: (ending: Ending, status?: number) => void): Receiver {
  let status: number | undefined;
  return {
    head(reply, length) {
      status = reply.statusCode;
      receiver.head(reply, length);
    },
    data: (bytes) => receiver.data(bytes),
    end(ending) {
      receiver.end(ending);
      ended(ending, status);
    },
  };
}

/** A server that fails on the model's own output says so in such words, and a second try would hide that fault. */
const OF_THE_OUTPUT = /pars(?:e|ing)|syntax|invalid character/i;

/** An HTTP error goes nowhere, and `retry` is called in its place, unless the model's output caused it. */
export function unlessRefused(receiver: Receiver, retry: () => void): Receiver {
  let refusal: ReplyHead | undefined;
  const body: Buffer[] = [];
  return {
    head(reply, length) {
      if ((reply.statusCode ?? 0) >= 400) refusal = reply;
      else receiver.head(reply, length);
    },
    data: (bytes) => (refusal ? void body.push(bytes) : receiver.data(bytes)),
    end(ending) {
      if (refusal === undefined) {
        receiver.end(ending);
        return;
      }
      const whole = Buffer.concat(body);
      const isOfOutput = (refusal.statusCode ?? 0) >= 500 && OF_THE_OUTPUT.test(whole.toString());
      if (ending.reason === 'complete' && !isOfOutput) {
        retry();
        return;
      }
      receiver.head(refusal);
      receiver.data(whole);
      receiver.end(ending);
    },
  };
}
