/** The command "Show Timeline", from the palette, the status bar or a row of the side bar. */
import { notify, runCommand } from '../notify';
import type { CapturesTree } from '../sidebar/captures-tree';
import type { TreeNode } from '../sidebar/nodes';
import type { CapturePanels } from './capture-panels';

export async function showTimeline(panels: CapturePanels, tree: CapturesTree, row?: TreeNode): Promise<void> {
  const node = row ?? (await tree.captures())[0];
  // Focus stays on a turn or a finding, so that the keyboard can walk the list.
  switch (node?.kind) {
    case 'turn':
      panels.show(node.path, { turn: { file: node.row.file } }, true);
      break;
    case 'finding':
      panels.show(node.path, { turn: { file: node.file }, token: node.finding.token ?? undefined }, true);
      break;
    case 'capture':
      panels.show(node.path, node.live ? { turn: 'newest' } : undefined);
      break;
    default:
      notify('info', 'Nothing has been recorded yet.', {
        Connect: runCommand('connect'),
        'Try the Demo': runCommand('openDemo'),
      });
  }
}
