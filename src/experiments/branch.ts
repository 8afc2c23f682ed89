import { Failure } from '../base/failure';
import { quotePiece } from '../rules/causes/choice';
import { percent } from '../base/quote';
import type { ExperimentRecord } from '../trace/records';
import { characterStart, continueText, happened, ownSampler } from './continue';
import { recoverBefore } from './recover';
import type { Subject } from './subject';

const RUN_TOKENS = 64;

/** Goes on from another candidate at a position, under the turn's sampler and with no grammar. */
export async function branch(
  subject: Subject,
  index: number,
  candidateId: number,
): Promise<ExperimentRecord> {
  const listed =
    index >= 0 && index < subject.turn.tokens.count ? subject.turn.tokens.detail(index).candidates : [];
  const candidate = listed.find(({ id }) => id === candidateId);
  if (candidate === undefined)
    throw new Failure('not-possible', `Token ${index} has no candidate with the ID ${candidateId}.`);
  await recoverBefore(subject, index);
  const ids = subject.idsBefore(index);
  await subject.confirmServer(ids);

  const piece = quotePiece(candidate.piece ?? (await subject.model.spell(candidateId)));
  subject.work.onProgress?.('Continuing from the candidate', null);
  const start = characterStart(subject, index);
  const chosen = [...ids.slice(start), candidateId];
  const written = await continueText(subject, ids.slice(0, start), chosen, ownSampler(subject), RUN_TOKENS);
  const { lead, text } = happened(subject, start, RUN_TOKENS);
  const record: ExperimentRecord = {
    type: 'experiment',
    kind: 'branch',
    started: new Date().toISOString(),
    token: start,
    lead,
    runs: [
      { label: 'What happened', text },
      { label: 'From the candidate, with no grammar', text: written },
    ],
    summary: `Token ${index} replaced by ${piece} (${percent(candidate.p)}), and continued under the turn's sampler.`,
  };
  subject.open.add(record);
  return record;
}
