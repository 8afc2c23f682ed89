/** The side bar's view of what Tokenscope has recorded. */
import { errorMessage } from '../../base/failure';
import { listCaptures } from '../../app/capture-folders';
import { dataFolder } from '../../app/data-folder';
import type { Connection } from '../connection/connection';
import { capturesRoot } from '../settings';
import type { CapturePanels } from '../timeline/capture-panels';
import type { CaptureRow, SideBarRow } from './items';
import { TranscriptList } from './transcript-list';

export class CapturesTree extends TranscriptList {
  constructor(
    private readonly storage: string,
    private readonly connection: Connection,
    private readonly panels: CapturePanels,
  ) {
    super('tokenscope.captures');
    this.subscriptions.push(
      connection.onDidChange(() => this.refresh()),
      connection.onTurnEnded(() => this.refresh()),
    );
  }

  /** Alone, the view shares the side bar's heading, where a second name would crowd out the buttons. */
  setAlone(alone: boolean): void {
    this.view.title = alone ? 'Tokenscope' : 'Captures';
  }

  /** The live capture first, then the newest. */
  async captures(): Promise<CaptureRow[]> {
    const saved = await listCaptures(capturesRoot(this.storage), dataFolder('captures'));
    const live = this.connection.proxy?.out;
    const rows = saved.map((capture): CaptureRow => ({ kind: 'capture', ...capture, live: false }));
    if (live === undefined) return rows;
    const turnCount = rows.find(({ path }) => path === live)?.turnCount ?? 0;
    return [
      { kind: 'capture', path: live, turnCount, live: true, paused: this.connection.proxy?.paused },
      ...rows.filter(({ path }) => path !== live),
    ];
  }

  protected async rows(): Promise<SideBarRow[]> {
    try {
      return await this.captures();
    } catch (error) {
      return [{ kind: 'message', text: `Captures cannot be listed. ${errorMessage(error)}` }];
    }
  }

  protected show(path: string): void {
    this.panels.show(path, undefined, true);
  }
}
