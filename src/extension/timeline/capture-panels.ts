/** One timeline panel for each open capture folder, restored after a reload. */
import * as vscode from 'vscode';
import { asObject, asString } from '../../base/json';
import { describeCapture } from '../../app/capture-folders';
import { plainText } from '../plain-text';
import type { Place } from '../worker/protocol';
import type { TimelinePanel } from './timeline-panel';
import type { Timelines } from './timelines';

const VIEW_TYPE = 'tokenscope.capture';

/** The walkthrough's links pass `beside`. The editor's own `toSide:` leaves the new column empty in 1.99. */
export function columnFor(argument: unknown): vscode.ViewColumn {
  return argument === 'beside' ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active;
}

export class CapturePanels implements vscode.WebviewPanelSerializer {
  private readonly open = new Map<string, TimelinePanel>();

  constructor(private readonly timelines: Timelines) {}

  register(): vscode.Disposable {
    return vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, this);
  }

  show(path: string, place?: Place, preserveFocus = false, viewColumn = vscode.ViewColumn.Active): void {
    const timeline = this.open.get(path) ?? this.create(path, { viewColumn, preserveFocus });
    timeline.show(place, preserveFocus);
  }

  deserializeWebviewPanel(panel: vscode.WebviewPanel, state: unknown): Promise<void> {
    const path = asString(asObject(state)?.path);
    if (path === undefined) panel.dispose();
    else this.adopt(panel, path);
    return Promise.resolve();
  }

  private create(
    path: string,
    options: { viewColumn: vscode.ViewColumn; preserveFocus: boolean },
  ): TimelinePanel {
    const title = plainText(`Capture ${describeCapture(path).title}`);
    return this.adopt(vscode.window.createWebviewPanel(VIEW_TYPE, title, options), path);
  }

  private adopt(panel: vscode.WebviewPanel, path: string): TimelinePanel {
    const timeline = this.timelines.fill(panel, { path });
    this.open.set(path, timeline);
    panel.onDidDispose(() => {
      if (this.open.get(path) === timeline) this.open.delete(path);
    });
    return timeline;
  }
}
