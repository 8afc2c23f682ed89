/** How each node of the side bar looks. */
import { BAD_OUTCOMES } from '../../turn/summary';
import * as vscode from 'vscode';
import { isKept, isRecordedTurn } from '../../app/captures';
import { plural } from '../../base/quote';
import { speedText } from '../../view/wording/turn';
import { describeCapture } from '../../app/capture-folders';
import { plainText, withQuotationMarks } from '../plain-text';
import type { Headline } from '../worker/protocol';
import type { CaptureNode, FindingNode, RangeNode, RecentNode, TreeNode, TurnNode } from './nodes';

const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
const LABEL_LIMIT = 200;
const RECENT_ICONS = { file: 'output', capture: 'archive', paste: 'clippy', elsewhere: 'link' };

function item(label: string, rest: Partial<vscode.TreeItem>): vscode.TreeItem {
  return Object.assign(new vscode.TreeItem(plainText(label, LABEL_LIMIT)), rest);
}

function joined(...parts: (string | false | null)[]): string {
  return plainText(parts.filter((part) => typeof part === 'string').join(' · '));
}

function gravestIcon(all: readonly Headline[], otherwise: string): vscode.ThemeIcon {
  const headlines = all.filter(({ mended }) => !mended);
  if (headlines.length === 0 && all.length > 0)
    return new vscode.ThemeIcon('shield', new vscode.ThemeColor('charts.green'));
  if (headlines.some(({ severity }) => severity === 'error')) {
    return new vscode.ThemeIcon('error', new vscode.ThemeColor('problemsErrorIcon.foreground'));
  }
  if (headlines.length === 0) return new vscode.ThemeIcon(otherwise);
  return new vscode.ThemeIcon('warning', new vscode.ThemeColor('problemsWarningIcon.foreground'));
}

function captureItem({ path, turnCount, live, paused }: CaptureNode): vscode.TreeItem {
  const { title, server } = describeCapture(path);
  return item(title, {
    id: path,
    description: joined(live && (paused ? 'paused' : 'recording'), plural(turnCount, 'turn'), server),
    tooltip: plainText(path),
    iconPath: new vscode.ThemeIcon(live ? (paused ? 'debug-pause' : 'record') : 'archive'),
    collapsibleState: live ? Expanded : Collapsed,
    contextValue: 'capture',
  });
}

function recentItem({ path, form, name, where }: RecentNode): vscode.TreeItem {
  return item(form === 'capture' ? describeCapture(path).title : name, {
    id: path,
    description: plainText(where),
    tooltip: plainText(path),
    iconPath: new vscode.ThemeIcon(RECENT_ICONS[form]),
    collapsibleState: form === 'elsewhere' ? None : Collapsed,
    contextValue: 'recent',
  });
}

function turnId(node: TurnNode | FindingNode): string {
  return `${node.path}\nturn ${node.row.id}`;
}

function rangeItem({ path, first, rows }: RangeNode): vscode.TreeItem {
  const headlines = rows.flatMap(({ summary }) => summary?.headlines ?? []);
  return item(`Turns ${first + 1}–${first + rows.length}`, {
    id: `${path}\n${first}`,
    description: joined(headlines.length > 0 && plural(headlines.length, 'finding')),
    iconPath: gravestIcon(headlines, 'list-flat'),
    collapsibleState: Collapsed,
  });
}

function turnItem(node: TurnNode): vscode.TreeItem {
  const { summary } = node.row;
  const id = turnId(node);
  if (summary === null) {
    return item(`Turn ${node.index + 1}`, { id, iconPath: new vscode.ThemeIcon('ellipsis') });
  }
  const { title, headlines, live, tokenCount, tokensPerSecond, started, outcome } = summary;
  const bad = outcome && BAD_OUTCOMES[outcome];
  const stored = node.row.file !== node.path && isRecordedTurn(node.row.file);
  const kept = stored && isKept(node.row.file);
  // In front, since a narrow side bar cuts off the description.
  const label = `${kept ? '★ ' : ''}${node.index + 1}. ${title}`;
  const isMended = headlines.some(({ mended }) => mended);
  const description = joined(
    isMended && 'mended',
    headlines.length > 0 && plural(headlines.length, 'finding'),
    !isMended && (bad ?? null),
    tokenCount > 0 && plural(tokenCount, 'token'),
    live && 'live',
  );
  const details = joined(
    started !== null && new Date(started).toLocaleString(),
    tokensPerSecond !== null && speedText(tokensPerSecond),
  );
  return item(label, {
    // The editor keeps a known row's state, so a turn that gains a finding would stay shut under its old ID.
    id: headlines.length > 0 ? `${id}\n` : id,
    contextValue: kept ? 'turn.kept' : stored ? 'turn.stored' : 'turn',
    description,
    tooltip: [plainText(label), description, details, kept && 'Kept: the disk budget never removes it.']
      .filter(Boolean)
      .join('\n'),
    iconPath: gravestIcon(
      headlines,
      live ? 'pulse' : bad ? 'circle-slash' : tokenCount > 0 ? 'check' : 'circle-outline',
    ),
    collapsibleState: headlines.length > 0 ? Expanded : None,
  });
}

function findingItem(node: FindingNode): vscode.TreeItem {
  const { id, rule, severity, cause, proven, advice } = node.finding;
  const message = withQuotationMarks(node.finding.message);
  return item(message, {
    id: `${turnId(node)}\n${id}`,
    tooltip: [
      plainText(message),
      joined(severity, rule, `cause: ${cause}`, proven && 'proven'),
      advice !== null && `What to try: ${withQuotationMarks(advice)}`,
    ]
      .filter(Boolean)
      .join('\n'),
    iconPath: gravestIcon([node.finding], 'info'),
    contextValue: 'finding',
  });
}

export function treeItem(node: TreeNode): vscode.TreeItem {
  switch (node.kind) {
    case 'capture':
      return captureItem(node);
    case 'recent':
      return recentItem(node);
    case 'range':
      return rangeItem(node);
    case 'turn':
      return turnItem(node);
    case 'finding':
      return findingItem(node);
    case 'message':
      return item(node.text, { tooltip: plainText(node.text), iconPath: new vscode.ThemeIcon('info') });
  }
}
