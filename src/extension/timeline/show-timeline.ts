/** The command "Show Timeline", from the palette, the status bar or a capture's row. */
import { notify, runCommand } from '../notify';
import type { CapturesTree } from '../sidebar/captures-tree';
import type { SideBarRow } from '../sidebar/items';
import { columnFor, type CapturePanels } from './capture-panels';

export async function showTimeline(
  panels: CapturePanels,
  tree: CapturesTree,
  argument: unknown,
): Promise<void> {
  const row = argument as SideBarRow | undefined;
  const capture = row?.kind === 'capture' ? row : (await tree.captures())[0];
  if (capture !== undefined) {
    panels.show(capture.path, capture.live ? { turn: null } : undefined, false, columnFor(argument));
    return;
  }
  notify('info', 'Nothing has been recorded yet.', {
    Connect: runCommand('connect'),
    'Try the Demo': runCommand('openDemo'),
  });
}
