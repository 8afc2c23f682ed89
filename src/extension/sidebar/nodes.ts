/** What the side bar's tree is made of, and how a long capture is folded into ranges. */
import type { Headline, TurnRow } from '../worker/protocol';

export interface CaptureNode {
  kind: 'capture';
  path: string;
  turnCount: number;
  live: boolean;
  paused?: boolean;
}

export interface RecentNode {
  kind: 'recent';
  /** The URI stands in for the path of a file that is elsewhere. */
  path: string;
  uri: string;
  form: 'file' | 'capture' | 'paste' | 'elsewhere';
  name: string;
  where: string;
}

export interface RangeNode {
  kind: 'range';
  path: string;
  first: number;
  rows: readonly TurnRow[];
}

export interface TurnNode {
  kind: 'turn';
  path: string;
  index: number;
  row: TurnRow;
}

export interface FindingNode {
  kind: 'finding';
  path: string;
  row: TurnRow;
  finding: Headline;
}

export interface MessageNode {
  kind: 'message';
  text: string;
}

export type RootNode = CaptureNode | RecentNode;
export type TreeNode = RootNode | RangeNode | TurnNode | FindingNode | MessageNode;

const RANGE_SIZE = 50;

export function isRoot(node: TreeNode): node is RootNode {
  return node.kind === 'capture' || node.kind === 'recent';
}

/** The newest first. */
export function turnNodes(path: string, first: number, rows: readonly TurnRow[]): TurnNode[] {
  return rows.map((row, offset): TurnNode => ({ kind: 'turn', path, index: first + offset, row })).reverse();
}

/** At least the newest fifty turns, then the rest in ranges whose borders stay put as the capture grows. */
export function captureChildren(path: string, rows: readonly TurnRow[]): TreeNode[] {
  const folded = Math.max(0, Math.floor(rows.length / RANGE_SIZE) - 1) * RANGE_SIZE;
  const nodes: TreeNode[] = turnNodes(path, folded, rows.slice(folded));
  for (let first = folded - RANGE_SIZE; first >= 0; first -= RANGE_SIZE) {
    nodes.push({ kind: 'range', path, first, rows: rows.slice(first, first + RANGE_SIZE) });
  }
  return nodes;
}

export function findingNodes({ path, row }: TurnNode): FindingNode[] {
  return (row.summary?.headlines ?? []).map((finding) => ({ kind: 'finding', path, row, finding }));
}
