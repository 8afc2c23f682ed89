/** Builds every way into a saved transcript. */
import { join } from 'node:path';
import * as vscode from 'vscode';
import { command } from '../notify';
import type { RecentRow } from '../sidebar/items';
import { RecentTree } from '../sidebar/recent-tree';
import { columnFor, type CapturePanels } from '../timeline/capture-panels';
import { openFileTimeline, registerFileEditors } from '../timeline/file-editor';
import { registerShowPlace } from '../timeline/show-place';
import type { TimelinePanel } from '../timeline/timeline-panel';
import type { Timelines } from '../timeline/timelines';
import { openHistory } from './open-history';
import { TextOpener } from './open-text';
import { TranscriptOpener } from './open-transcript';
import { Pastes } from './pastes';
import { Recents } from './recents';
import { showText } from './show-text';
import { fileTabs } from '../storage/turn-tabs';

const DEMO = 'media/demo/run.tokens.jsonl';

export function registerWaysIn(
  context: vscode.ExtensionContext,
  timelines: Timelines,
  panels: CapturePanels,
  onRecentShown: (shown: boolean) => void,
): { dispose(): void }[] {
  const demo = vscode.Uri.file(context.asAbsolutePath(DEMO));
  const pastes = new Pastes(join(context.globalStorageUri.fsPath, 'pastes'));
  const recents = new Recents(context.globalState);
  const text = new TextOpener(pastes, timelines.services.analyses);
  const opener = new TranscriptOpener(panels, text, recents);
  const opened = (uri: vscode.Uri, timeline: TimelinePanel): void => {
    if (uri.toString() !== demo.toString()) recents.add(uri);
    timeline.onQuestion = (question) => recents.setQuestion(uri, question);
    void pastes.touch(uri.fsPath);
  };
  // What cannot be removed now is tried again at the next start.
  pastes.prune(fileTabs().map(({ file }) => file)).catch(() => undefined);

  return [
    recents,
    new RecentTree({ recents, pastes, panels, onShown: onRecentShown }),
    registerShowPlace(panels, timelines),
    ...registerFileEditors(timelines, pastes, opened),
    command('openTranscript', (uri) => opener.run(uri)),
    command('openFile', (uri) => opener.run(uri)),
    command('openHistory', () => openHistory(context.globalStorageUri)),
    command('openClipboard', () => text.clipboard()),
    command('openSelection', () => text.selection()),
    command('showText', showText),
    command('openDemo', (where) => openFileTimeline(demo, { viewColumn: columnFor(where) })),
    command('removeRecent', (row) => recents.remove(vscode.Uri.parse((row as RecentRow).uri))),
    command('clearRecent', () => recents.clear()),
  ];
}
