/** Recovers turns, and compares the result with the IDs that the server logged while it wrote them. */
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { expect } from 'vitest';
import { filesOf } from '../../src/app/transcripts';
import { recoverTurn } from '../../src/experiments/tasks';
import { readTurn, tokensOf } from '../support/turns';

export interface Capture {
  dir: string;
  /** Each turn's IDs. */
  truth: number[][];
}

/** The IDs of each reply in a debug log. */
export function loggedReplies(log: string): number[][] {
  const replies: number[][] = [];
  for (const [, position, id] of log.matchAll(
    /n_decoded = (\d+), n_remaining = -?\d+, next token: +(\d+)/g,
  )) {
    if (position === '1') replies.push([]);
    replies.at(-1)?.push(Number(id));
  }
  return replies;
}

/** Each capture is recovered in a copy beside it. `evaluations` are the requests that run the model. */
export async function checkRecovery(captures: Capture[], url: string, keepSeed: boolean) {
  const total = { turns: 0, whole: 0, withheld: 0, recovered: 0, requests: 0, evaluations: 0, most: 0 };
  const wrong: string[] = [];
  const onRequest = (target: string) => {
    total.requests++;
    if (target.includes('completion')) total.evaluations++;
  };
  for (const { dir, truth } of captures) {
    const copy = `${dir}-recovered${keepSeed ? '' : '-unseeded'}`;
    rmSync(copy, { recursive: true, force: true });
    cpSync(dir, copy, { recursive: true });
    for (const [turn, file] of filesOf(copy).entries()) {
      if (!keepSeed) writeFileSync(file, readFileSync(file, 'utf8').replace(/(?<="seed\\?":)\d+/g, '-1'));
      const before = total.requests;
      const work = { upstream: { url, onRequest }, signal: new AbortController().signal };
      const { recovered, remaining } = await recoverTurn(file, work);
      total.turns++;
      if (remaining === 0) total.whole++;
      total.withheld += recovered + remaining;
      total.recovered += recovered;
      total.most = Math.max(total.most, total.requests - before);

      const tokens = tokensOf(readTurn(file));
      expect(tokens, file).toHaveLength(truth[turn].length);
      for (const { index, id } of tokens) {
        if (id !== null && id !== truth[turn][index])
          wrong.push(`${file} #${index}: ${id}, not ${truth[turn][index]}`);
      }
    }
  }
  return { ...total, wrong };
}
