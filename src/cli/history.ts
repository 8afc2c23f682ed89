import type { Command } from 'commander';
import { Failure } from '../base/failure';
import { visible } from '../base/quote';
import { NO_HISTORIES } from '../app/no-histories';
import { recentHistories, type AgentHistory } from '../app/histories';

interface HistoryFlags {
  folder: string;
  json?: boolean;
  out?: string;
}

function listText(histories: AgentHistory[]): string {
  if (histories.length === 0) return NO_HISTORIES;
  const rows = histories.map(({ agent, modified, title, file }, at) => {
    const time = new Date(modified).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
    return `${String(at + 1).padStart(2)}  ${visible(title, 100)}\n    ${agent}, ${time}, ${visible(file, 1000)}`;
  });
  return `${rows.join('\n')}\n\nCheck one with "tokenscope history NUMBER".`;
}

async function history(program: Command, number: string | undefined, flags: HistoryFlags): Promise<void> {
  const { folder, json, out } = flags;
  if (number === undefined && out !== undefined)
    throw new Failure('bad-input', '--out needs the number of a conversation.');
  const histories = await recentHistories([folder]);
  if (number === undefined) {
    const listed = histories.map((each) => ({ ...each, modified: new Date(each.modified).toISOString() }));
    console.log(json ? JSON.stringify({ histories: listed }) : listText(histories));
    return;
  }
  const file = histories[Number(number) - 1]?.file;
  if (file === undefined)
    throw new Failure(
      'bad-input',
      histories.length > 0 ? `Give a number from 1 to ${histories.length}.` : NO_HISTORIES,
    );
  const verb = out === undefined ? ['check', ...(json ? ['--json'] : [])] : ['view', '--out', out];
  await program.parseAsync([...verb, '--', file], { from: 'user' });
}

export function registerHistory(program: Command): void {
  program
    .command('history')
    .summary('list or check the conversations that agents saved')
    .description('list the conversations that agents saved for this folder, or check one')
    .argument('[number]', 'its place in the list; 1 is the newest')
    .option('--folder <path>', 'where the agent ran', '.')
    .option('--json', 'print JSON')
    .option('--out <file>', 'write its timeline to this .html file instead')
    .action((number: string | undefined, flags: HistoryFlags) => history(program, number, flags));
}
