/** Which actions the view may offer for the turn on show. */
import { NO_REQUEST, traitsOf, type Action, type ActionName } from '../src/view/actions';
import { canProve, isHeadlineFault, isRepeatable } from '../src/view/faults';
import type { Finding } from '../src/view/model';
import type { PaletteAction } from '../src/view/protocol';
import type { TimelineState } from './state';

export interface Offer {
  /** Why it cannot be done just now. */
  obstacle: string | null;
}

export const EXPORT_HINT =
  'Writes a zip with none of your messages, copies the issue’s text and shows both. Nothing is uploaded.';

/** `null` where the host cannot do it at all. */
export function offerOf(store: TimelineState, name: ActionName): Offer | null {
  const turn = store.shown?.turn;
  if (!turn || !store.hostState.actions.includes(name)) return null;
  if (store.reading) return { obstacle: 'The turn is still being read.' };
  if (name === 'decide') {
    const waits = store.hostState.waiting?.some((id) => id === store.shown?.id);
    return { obstacle: waits ? null : 'The turn does not wait for an answer.' };
  }
  if (turn.guard?.breakpoint) return { obstacle: 'The turn waits for your decision.' };
  if (turn.status.kind === 'live') return { obstacle: 'The turn is still running.' };
  const { needs, noTask } = traitsOf(name);
  if (needs === 'request' && turn.cannotAsk === NO_REQUEST) return { obstacle: NO_REQUEST };
  if (needs === 'tokens' && turn.cannotAsk !== null) return { obstacle: turn.cannotAsk };
  if (name === 'shrink' && !turn.findings.some(isRepeatable))
    return { obstacle: 'This turn has no fault that its request alone can show.' };
  return { obstacle: !noTask && store.task?.phase === 'running' ? 'A task is running on this turn.' : null };
}

/** The finding that the user has opened, or else the fault at the selected token. */
export function findingInHand({ shown, state, openFinding }: TimelineState): Finding | undefined {
  const findings = shown?.turn.findings ?? [];
  const selected = state.selection?.token ?? undefined;
  return (
    findings.find(({ id }) => id === openFinding) ??
    findings.find((finding) => isHeadlineFault(finding) && finding.token === selected)
  );
}

/** What a command of the editor's palette means here, or why it means nothing. */
export function actionFor(store: TimelineState, name: PaletteAction): Action | string {
  const offer = offerOf(store, name);
  const turn = store.shown?.turn;
  if (!offer || !turn) return 'There is no turn to work on.';
  if (offer.obstacle !== null) return offer.obstacle;
  if (name === 'recover' && turn.unknownTokens === 0) return 'Every token of this turn is known already.';
  const inHand = findingInHand(store);
  if (name === 'exportReport') return { name, finding: inHand?.id };
  if (name === 'shrink') return { name, finding: inHand && isRepeatable(inHand) ? inHand.id : undefined };
  if (name !== 'prove') return { name };
  const provable = turn.findings.filter((finding) => finding.under === null && canProve(finding));
  const finding = provable.find((each) => each === inHand) ?? provable[0];
  return finding ? { name, finding: finding.id } : 'This turn has no finding that an experiment can prove.';
}
