/** Recovers turns, and compares the result with the IDs that a verbose server gives for the same seed. */
import { cpSync, rmSync } from 'node:fs';
import { vi } from 'vitest';
import { filesOf } from '../../src/cli/input';
import { Model } from '../../src/backends/llama/model';
import { recoverTurn } from '../../src/experiments/tasks';
import { trueIds } from '../experiments/scripts';
import { readTurn, tokensOf } from '../support/turns';

/** A tool's name is withheld, so only the client's message shows that the seed has led to another one. */
async function otherToolAt(turn, ids: number[], url: string): Promise<number> {
  const reply = await fetch(`${url}/detokenize`, { method: 'POST', body: JSON.stringify({ tokens: ids }) });
  const { content } = await reply.json();
  const other = turn.message.calls.findIndex(({ name }) => !content.includes(name));
  return turn.calls[other]?.nameRange.start ?? Infinity;
}

/** Each capture is recovered in a copy beside it, on the server at its `url`. */
export async function checkRecovery(captures: { dir: string; url: string }[], verboseUrl: string) {
  const requests = [vi.spyOn(Model.prototype, 'complete'), vi.spyOn(Model.prototype, 'post')];
  const total = {
    turns: 0,
    whole: 0,
    withheld: 0,
    recovered: 0,
    compared: 0,
    requests: 0,
    wrong: [] as string[],
  };
  for (const { dir, url } of captures) {
    const copy = `${dir}-recovered`;
    rmSync(copy, { recursive: true, force: true });
    cpSync(dir, copy, { recursive: true });
    for (const file of filesOf(copy)) {
      const work = { upstream: { url }, signal: new AbortController().signal };
      const { recovered, remaining } = await recoverTurn(file, work);
      total.turns++;
      if (remaining === 0) total.whole++;
      total.withheld += recovered + remaining;
      total.recovered += recovered;

      const turn = readTurn(file);
      const request = { ...JSON.parse(turn.request.body), stream_options: undefined };
      const truth = await trueIds(verboseUrl, request);
      const tokens = tokensOf(turn);
      // Another batch size rounds differently, so a seed can take another path. It counts only before that.
      const observed = tokens.filter(({ origin }) => origin === 'observed');
      const fork = observed.findIndex(({ id, index }) => id !== truth[index]);
      const shared = fork === -1 ? tokens : tokens.slice(0, observed[fork - 1]?.index ?? 0);
      const end = await otherToolAt(turn, truth, verboseUrl);
      for (const { index, id } of shared.filter(
        (token) => token.origin === 'recovered' && token.start < end,
      )) {
        total.compared++;
        if (id !== truth[index]) total.wrong.push(`${file} #${index}: ${id}, not ${truth[index]}`);
      }
    }
  }
  for (const spy of requests) {
    total.requests += spy.mock.calls.length;
    spy.mockRestore();
  }
  return total;
}
