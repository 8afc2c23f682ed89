/** Opens the timeline of a file or a capture at a place. */
import { stat } from 'node:fs/promises';
import * as vscode from 'vscode';
import type { CapturePanels } from './capture-panels';
import { openFileTimeline } from './file-editor';
import type { Timelines } from './timelines';
import type { Place } from '../worker/protocol';

/** Takes a path and a `Place`. */
export const SHOW_PLACE = '_tokenscope.showPlace';

export function registerShowPlace(panels: CapturePanels, timelines: Timelines): vscode.Disposable {
  return vscode.commands.registerCommand(SHOW_PLACE, async (path: string, place: Place) => {
    if ((await stat(path)).isDirectory()) {
      panels.show(path, place);
      return;
    }
    await openFileTimeline(vscode.Uri.file(path));
    timelines.reveal(path, place);
  });
}
