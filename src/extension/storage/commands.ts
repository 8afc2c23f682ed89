/** The commands that keep, save, compact, delete and reveal what was recorded. */
import * as vscode from 'vscode';
import { runJob } from '../../app/threads';
import { setKept, unkeep, currentPath } from '../../app/captures';
import { asObject } from '../../base/json';
import { describeCapture } from '../../app/capture-folders';
import type { Connection } from '../connection/connection';
import { command, notify } from '../notify';
import { withCancel } from '../progress';
import { capturesRoot } from '../settings';
import type { CapturesTree } from '../sidebar/captures-tree';
import type { CaptureRow } from '../sidebar/items';
import type { ListedTurn } from '../timeline/timeline-panel';
import type { Timelines } from '../timeline/timelines';
import { Deletion } from './deletion';

const NAMED_PROBLEMS = 3;

const isCapture = (row: unknown): row is CaptureRow => asObject(row)?.kind === 'capture';

async function unkeepTurn(file: string): Promise<void> {
  if (await unkeep(file)) return;
  notify('info', 'This turn has a proof, a branch or a comparison, so it stays kept until you delete it.');
}

async function reveal(path: string): Promise<void> {
  const uri = vscode.Uri.file(path);
  if (vscode.env.remoteName === undefined) await vscode.commands.executeCommand('revealFileInOS', uri);
  else if (vscode.workspace.getWorkspaceFolder(uri))
    await vscode.commands.executeCommand('revealInExplorer', uri);
  else {
    await vscode.env.clipboard.writeText(path);
    notify('info', `It is on the remote machine, so its path was copied: ${path}`);
  }
}

async function compact(dir: string, deletion: Deletion): Promise<void> {
  const result = await withCancel('Compacting the capture', (signal, onProgress) =>
    runJob('compactCapture', { dir }, { signal, onProgress }),
  );
  if (!result) return;
  const { summary, problems, unused } = result;
  const more =
    problems.length > NAMED_PROBLEMS ? [`There are ${problems.length - NAMED_PROBLEMS} more.`] : [];
  notify(
    problems.length > 0 ? 'warning' : 'info',
    [summary, ...problems.slice(0, NAMED_PROBLEMS), ...more].join(' '),
  );
  await deletion.offerUnusedText(unused.map(({ folder }) => folder));
}

async function saveTurn(file: string): Promise<void> {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
  const target = await vscode.window.showSaveDialog({
    title: 'Save the whole turn, unredacted',
    defaultUri: folder && vscode.Uri.joinPath(folder, 'turn.tokens.jsonl'),
  });
  if (target === undefined) return;
  await withCancel('Saving the turn', (signal) =>
    runJob('saveTurn', { file, out: target.fsPath }, { signal }),
  );
}

export function registerStorageCommands(
  storage: string,
  connection: Connection,
  tree: CapturesTree,
  timelines: Timelines,
): vscode.Disposable[] {
  const deletion = new Deletion(connection);
  const changing = (name: string, change: (row: unknown) => Promise<void> | false): vscode.Disposable =>
    command(name, async (row) => {
      try {
        await change(row);
      } finally {
        tree.refresh();
      }
    });
  const onTurn =
    (work: (turn: ListedTurn) => Promise<void>) =>
    (row: unknown): Promise<void> | false => {
      const turn = timelines.turnOf(row);
      return turn !== undefined && work(turn);
    };
  const revealTurn = onTurn(({ row }) => reveal(currentPath(row.file)));
  return [
    changing(
      'keepTurn',
      onTurn(({ row }) => setKept(row.file, true)),
    ),
    changing(
      'unkeepTurn',
      onTurn(({ row }) => unkeepTurn(row.file)),
    ),
    command(
      'saveTurn',
      onTurn(({ row }) => saveTurn(row.file)),
    ),
    changing('compactCapture', (row) => isCapture(row) && compact(row.path, deletion)),
    changing(
      'deleteTurn',
      onTurn((turn) => deletion.turn(turn)),
    ),
    changing(
      'deleteCapture',
      (row) =>
        isCapture(row) &&
        deletion.captures(`Delete the capture of ${describeCapture(row.path).title}?`, [row.path]),
    ),
    changing('deleteAllCaptures', async () => {
      const folders = (await tree.captures()).map(({ path }) => path);
      await deletion.captures('Delete all captures?', folders);
    }),
    changing('removeUnusedText', () => deletion.allUnusedText(capturesRoot(storage))),
    command('reveal', (row) => (isCapture(row) ? reveal(row.path) : revealTurn(row))),
  ];
}
