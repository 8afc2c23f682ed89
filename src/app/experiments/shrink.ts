import { Failure } from '../../base/failure';
import { shrinkRecord, shrinkRequest, type Shrunk } from '../../experiments/shrink/shrink';
import { TurnFile } from '../../experiments/turn-file';
import type { ExperimentRecord } from '../../trace/records';
import { isFault } from '../../turn/summary';
import { type Experiment, type ExperimentSetting, withServer } from './experiment';

/** With no ID, it takes the first error or warning. The result is saved even if it was cancelled. */
export async function shrinkTrace(
  trace: string,
  { finding: id, limit }: { finding?: string; limit?: number },
  setting: ExperimentSetting,
): Promise<{ shrunk: Shrunk; record: ExperimentRecord }> {
  const context = withServer(setting);
  const file = new TurnFile(trace, setting.analysis);
  const open = file.writableTurn();
  const turn = open.analysis.result();
  const finding = turn.findings.find((one) => (id === undefined ? isFault(one) : one.id === id));
  if (finding === undefined)
    throw new Failure(
      'not-possible',
      id === undefined
        ? 'The turn has no error or warning of its own, so there is nothing to shrink.'
        : 'The turn alone has no such finding. One that takes several turns to show cannot be shrunk.',
    );
  const shrunk = await shrinkRequest(turn, finding, context, limit);
  const record = shrinkRecord(shrunk, finding);
  open.add(record);
  file.save();
  return { shrunk, record };
}

export const shrink: Experiment<{ finding?: string }> = {
  async run(trace, { finding }, setting) {
    const { record } = await shrinkTrace(trace, { finding }, setting);
    return { summary: record.summary, record };
  },
};
