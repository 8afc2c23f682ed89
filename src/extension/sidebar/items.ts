/** The side bar's rows, and how each looks. */
import * as vscode from 'vscode';
import { describeCapture } from '../../app/capture-folders';
import { plural } from '../../base/quote';
import { plainText } from '../plain-text';

export interface CaptureRow {
  kind: 'capture';
  path: string;
  turnCount: number;
  live: boolean;
  paused?: boolean;
}

export interface RecentRow {
  kind: 'recent';
  /** The URI stands in for the path of a file that is elsewhere. */
  path: string;
  uri: string;
  form: 'file' | 'history' | 'capture' | 'paste' | 'elsewhere';
  name: string;
  where: string;
}

export type SideBarRow = CaptureRow | RecentRow | { kind: 'message'; text: string };

const LABEL_LIMIT = 200;
const RECENT_ICONS = {
  file: 'output',
  history: 'comment-discussion',
  capture: 'archive',
  paste: 'clippy',
  elsewhere: 'link',
};

function item(label: string, rest: Partial<vscode.TreeItem>): vscode.TreeItem {
  return Object.assign(new vscode.TreeItem(plainText(label, LABEL_LIMIT)), rest);
}

function captureItem({ path, turnCount, live, paused }: CaptureRow): vscode.TreeItem {
  const { title, server } = describeCapture(path);
  const facts = [live && (paused ? 'paused' : 'recording'), plural(turnCount, 'turn'), server];
  return item(title, {
    id: path,
    description: plainText(facts.filter(Boolean).join(' · ')),
    tooltip: plainText(path),
    iconPath: new vscode.ThemeIcon(live ? (paused ? 'debug-pause' : 'record') : 'archive'),
    contextValue: 'capture',
  });
}

function recentItem({ path, form, name, where }: RecentRow): vscode.TreeItem {
  return item(form === 'capture' ? describeCapture(path).title : name, {
    id: path,
    description: plainText(where),
    tooltip: plainText(path),
    iconPath: new vscode.ThemeIcon(RECENT_ICONS[form]),
    contextValue: 'recent',
  });
}

export function treeItem(row: SideBarRow): vscode.TreeItem {
  switch (row.kind) {
    case 'capture':
      return captureItem(row);
    case 'recent':
      return recentItem(row);
    case 'message':
      return item(row.text, { tooltip: plainText(row.text), iconPath: new vscode.ThemeIcon('info') });
  }
}
