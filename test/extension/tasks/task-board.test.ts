import { once } from 'node:events';
import { expect, it } from 'vitest';
import { TaskBoard } from '../../../src/extension/tasks/task-board';

const at = (file: string) => ({ file, turn: 0 });
const phases = (board: TaskBoard) => board.list().map(({ target, state }) => `${target.file} ${state.phase}`);

async function untilAborted({ signal }: { signal: AbortSignal }): Promise<never> {
  await once(signal, 'abort');
  throw new Error('Aborted.');
}

it('lets only recovery give way, and forgets a cancelled task', async () => {
  const board = new TaskBoard(() => {});
  const recovery = board.run(at('a'), 'recover', untilAborted);
  const proof = board.run(at('b'), 'prove', untilAborted);
  board.giveWay();
  await recovery;
  expect(phases(board)).toEqual(['a gave-way', 'b running']);
  board.end(at('b'));
  await proof;
  expect(phases(board)).toEqual(['a gave-way']);
});

it('runs one task to a turn, and keeps a failure until it is dismissed', async () => {
  const board = new TaskBoard(() => {});
  const first = board.run(at('a'), 'prove', () => Promise.reject(new Error('Another model.')));
  expect(await board.run(at('a'), 'branch', () => Promise.resolve({ file: 'a', summary: '' }))).toBeNull();
  await first;
  expect(board.list()[0]?.state).toMatchObject({ phase: 'failed', message: 'Another model.' });
  board.end(at('a'));
  expect(phases(board)).toEqual([]);
});
