import { Failure } from '../base/failure';
import { quotePiece } from '../rules/causes/choice';
import { percent } from '../base/quote';
import type { ExperimentRecord } from '../trace/records';
import { characterStart, continueText, happened, ownSampler } from './continue';
import { recoverBefore } from './recover';
import type { AskedTurn } from './asked-turn';

const RUN_TOKENS = 64;

/** Goes on from another candidate at a position, under the turn's sampler and with no grammar. */
export async function branch(
  asked: AskedTurn,
  index: number,
  candidateId: number,
): Promise<ExperimentRecord> {
  const listed =
    index >= 0 && index < asked.turn.tokens.count ? asked.turn.tokens.detail(index).candidates : [];
  const candidate = listed.find(({ id }) => id === candidateId);
  if (candidate === undefined)
    throw new Failure('not-possible', `Token ${index} has no candidate with the ID ${candidateId}.`);
  await recoverBefore(asked, index);
  const ids = asked.idsBefore(index);
  await asked.confirmServer(ids);

  const piece = quotePiece(candidate.piece ?? (await asked.model.spell(candidateId)));
  asked.context.onProgress?.('Continuing from the candidate', null);
  const start = characterStart(asked, index);
  const chosen = [...ids.slice(start), candidateId];
  const written = await continueText(asked, ids.slice(0, start), chosen, ownSampler(asked), RUN_TOKENS);
  const { lead, text } = happened(asked.turn, start, RUN_TOKENS);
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
  asked.open.add(record);
  return record;
}
