/** The side bar's view of what Tokenscope has recorded. */
import { errorMessage } from '../../base/failure';
import { listCaptures } from '../../app/capture-folders';
import { dataFolder } from '../../app/data-folder';
import type { Connection } from '../connection/connection';
import { capturesRoot } from '../settings';
import type { CapturePanels } from '../timeline/capture-panels';
import type { Analyses } from '../worker/analysis';
import type { Place } from '../worker/protocol';
import type { CaptureNode, TreeNode } from './nodes';
import { TurnTree } from './turn-tree';

export class CapturesTree extends TurnTree {
  constructor(
    private readonly storage: string,
    private readonly connection: Connection,
    analyses: Analyses,
    private readonly panels: CapturePanels,
  ) {
    super('tokenscope.captures', analyses);
    this.subscriptions.push(connection.onDidChange(() => this.refresh()));
  }

  /** Alone, the view shares the side bar's heading, where a second name would crowd out the buttons. */
  setAlone(alone: boolean): void {
    this.view.title = alone ? 'Tokenscope' : 'Captures';
  }

  /** The live capture first, then the newest. */
  async captures(): Promise<CaptureNode[]> {
    const saved = await listCaptures(capturesRoot(this.storage), dataFolder('captures'));
    const live = this.connection.proxy?.out;
    const nodes = saved.map((capture): CaptureNode => ({ kind: 'capture', ...capture, live: false }));
    if (live === undefined) return nodes;
    const turnCount =
      this.expanded.get(live)?.analysis.turns?.length ??
      nodes.find(({ path }) => path === live)?.turnCount ??
      0;
    return [
      { kind: 'capture', path: live, turnCount, live: true, paused: this.connection.proxy?.paused },
      ...nodes.filter(({ path }) => path !== live),
    ];
  }

  protected async roots(): Promise<TreeNode[]> {
    try {
      return await this.captures();
    } catch (error) {
      return [{ kind: 'message', text: `Captures cannot be listed. ${errorMessage(error)}` }];
    }
  }

  protected show(path: string, place?: Place): void {
    this.panels.show(path, place, true);
  }

  protected override release(path: string): void {
    // The live capture is analysed anyway, and its row's count must keep up.
    if (path !== this.connection.proxy?.out) super.release(path);
  }
}
