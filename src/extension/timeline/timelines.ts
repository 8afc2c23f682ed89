/** Every open timeline, and what they share. */
import * as vscode from 'vscode';
import { asObject, asString } from '../../base/json';
import type { PaletteAction } from '../../view/protocol';
import { notify, runCommand } from '../notify';
import type { Place } from '../worker/protocol';
import { TimelinePanel, type ListedTurn, type Subject, type TimelineServices } from './timeline-panel';

export class Timelines {
  private readonly open = new Map<vscode.WebviewPanel, TimelinePanel>();

  constructor(readonly services: TimelineServices) {}

  fill(panel: vscode.WebviewPanel, subject: Subject): TimelinePanel {
    const timeline = new TimelinePanel(panel, subject, this.services);
    panel.iconPath = vscode.Uri.joinPath(this.services.assets, '..', 'media', 'icons', 'timeline.svg');
    this.open.set(panel, timeline);
    panel.onDidDispose(() => this.open.delete(panel));
    return timeline;
  }

  /** Moves the visible timelines of a path. */
  reveal(path: string, place: Place): void {
    const all = [...this.open].filter(([, timeline]) => timeline.subject.path === path);
    const visible = all.filter(([panel]) => panel.visible);
    // The host may not have heard yet that one has come to the front.
    for (const [, timeline] of visible.length > 0 ? visible : all) timeline.moveTo(place);
  }

  /** The turn that a row of a run gives to a command, as `{ path, turn }`. */
  turnOf(argument: unknown): ListedTurn | undefined {
    const fields = asObject(argument);
    const id = asString(fields?.turn);
    const timeline = [...this.open.values()].find(({ subject }) => subject.path === fields?.path);
    return id === undefined ? undefined : timeline?.listed(id);
  }

  refreshKept(): void {
    for (const timeline of this.open.values()) timeline.refreshKept();
  }

  /** A command of the palette goes to the timeline in front. */
  invoke(action: PaletteAction): void {
    const panels = [...this.open.keys()];
    const front = panels.find(({ active }) => active) ?? panels.find(({ visible }) => visible);
    const timeline = front && this.open.get(front);
    if (timeline) timeline.invoke(action);
    else
      notify('info', 'Open a turn in the timeline first.', { 'Show Timeline': runCommand('showTimeline') });
  }
}
