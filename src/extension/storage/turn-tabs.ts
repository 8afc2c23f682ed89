/** Tabs that show one recorded turn, whose file may be compressed or deleted under them. */
import * as vscode from 'vscode';
import { currentPath, isRecordedTurn, isSameTurn } from '../../app/captures';
import { describeCapture } from '../../app/capture-folders';
import { tabUri } from '../opening/show-text';
import { openFileTimeline } from '../timeline/file-editor';

export function fileTabs(): { tab: vscode.Tab; file: string }[] {
  return vscode.window.tabGroups.all.flatMap(({ tabs }) =>
    tabs.flatMap((tab) => {
      const uri = tabUri(tab);
      return uri?.scheme === 'file' ? [{ tab, file: uri.fsPath }] : [];
    }),
  );
}

/** This window compresses no turn that it shows, but the proxy or another window may. */
export async function followCompressedTurns(): Promise<void> {
  for (const { tab, file } of fileTabs()) {
    const isTimeline = tab.isActive && tab.input instanceof vscode.TabInputCustom;
    if (!isTimeline || !isRecordedTurn(file) || currentPath(file) === file) continue;
    const options = { viewColumn: tab.group.viewColumn, preserveFocus: true, preview: false };
    await openFileTimeline(vscode.Uri.file(currentPath(file)), options);
    const stale = fileTabs().filter((other) => other.file === file);
    await vscode.window.tabGroups.close(
      stale.map((other) => other.tab),
      true,
    );
  }
}

/** A panel's tab is known only by its title, which a capture of the same minute may share. */
export async function closeCaptureTabs(gone: readonly string[], remaining: readonly string[]): Promise<void> {
  const shows = (tab: vscode.Tab, folders: readonly string[]): boolean =>
    folders.some((folder) => tab.label.endsWith(describeCapture(folder).title));
  const tabs = vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .filter(
      ({ input }) => input instanceof vscode.TabInputWebview && input.viewType.endsWith('tokenscope.capture'),
    )
    .filter((tab) => shows(tab, gone) && !shows(tab, remaining));
  await vscode.window.tabGroups.close(tabs, true);
}

export async function closeTurnTabs(files: readonly string[]): Promise<void> {
  const tabs = fileTabs().flatMap(({ tab, file }) =>
    files.some((gone) => isSameTurn(gone, file)) ? [tab] : [],
  );
  await vscode.window.tabGroups.close(tabs, true);
}
