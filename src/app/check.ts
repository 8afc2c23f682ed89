/** The findings of every turn. The command line streams the same parts, and holds no whole result. */
import { setImmediate as otherWork } from 'node:timers/promises';
import { errorMessage, isFailure } from '../base/failure';
import { RULES } from '../rules/registry';
import type { CheckedTurn, CheckOptions } from './api';
import { readChecked } from './check-json';
import { openInput, showTurn } from './transcripts';

export const RULE_IDS = RULES.map(({ id }) => id).sort();

/** It rejects where the command would exit 2, since a result with a turn left out could pass for clean. */
export async function check(path: string, options: CheckOptions): Promise<{ turns: CheckedTurn[] }> {
  const { tokens = false, signal, onUnreadable } = options;
  const transcript = await openInput(path, options);
  const turns: (() => CheckedTurn)[] = [];
  for (let index = 0; index < transcript.turnCount; index++) {
    // A proxy may share this thread.
    await otherWork();
    signal?.throwIfAborted();
    showTurn(options, index, transcript.turnCount);
    try {
      turns.push(readChecked(transcript, index, tokens));
    } catch (error) {
      const noneLeft = turns.length === 0 && index === transcript.turnCount - 1;
      // A turn that a budget removed meanwhile is no longer part of the input.
      if (noneLeft || (onUnreadable === undefined && !isFailure(error, 'gone'))) throw error;
      onUnreadable?.(errorMessage(error));
    }
  }
  return { turns: turns.map((finish) => finish()) };
}
