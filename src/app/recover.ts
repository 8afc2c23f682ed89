/** Asks the server for the tokens that its stream withheld. */
import { isUnavailable, type Upstream } from '../backends/client';
import { errorMessage } from '../base/failure';
import { capabilitiesOf } from '../trace/capabilities';
import type { Recovery, ServerOptions } from './api';
import type { Control, Experiment } from './experiments/experiment';
import { recoverRecorded } from './experiments/run';
import { controlOf, upstreamOf } from './servers';
import { filesOf, type Input, leftCapture, Transcript } from './transcripts';

/** Gives each trace's result as it comes. Only a server that would fail them all ends it. */
export async function* runOnEachTrace(
  experiment: Experiment<object>,
  input: Input,
  options: ServerOptions,
): AsyncGenerator<Recovery> {
  const setting = { ...controlOf(options), upstream: upstreamOf(options) };
  for (const file of filesOf(input)) {
    try {
      const { summary } = await experiment.run(file, {}, setting);
      yield { file, summary };
    } catch (error) {
      if (setting.signal.aborted || isUnavailable(error)) throw error;
      if (!leftCapture(file, input, options)) yield { file, problem: errorMessage(error) };
    }
  }
}

/** For a turn that was just sent. It is worth having without its withheld tokens, so a failure is only a remark. */
export async function recoverSent(
  file: string,
  upstream: Upstream,
  control: Control,
): Promise<string | null> {
  const { cannotAsk, server } = Transcript.open(file).turn(0);
  if (control.signal.aborted || cannotAsk !== null || capabilitiesOf(server).has('continues-text'))
    return null;
  try {
    return await recoverRecorded({ file, upstream }, control);
  } catch (error) {
    return `Withheld tokens were not recovered. ${errorMessage(error)}`;
  }
}
