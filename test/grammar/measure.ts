/** Prints the figures of docs/benchmarks.md: `npx tsx test/grammar/measure.ts`. */
import { readFileSync } from 'node:fs';
import type { GrammarTracker } from '../../src/grammar/tracker';
import { lazy, token } from './helpers';

const slots = new URL('../fixtures/recordings/ik-2026-08/slots.json', import.meta.url);
const { grammar } = JSON.parse(readFileSync(slots, 'utf8'))[0];
const CALL = '<|tool_call_begin|>';
const vocabulary = Array.from({ length: 30_000 }, (_, id) => token(` ${id.toString(36)}`, id));

function measure(title: string, tracker: GrammarTracker) {
  let seed = 1;
  // Small IDs come most often, as common words do.
  const pick = () =>
    vocabulary[Math.floor(((seed = (seed * 48271) % 0x7fffffff) / 0x7fffffff) ** 4 * vocabulary.length)]!;
  const picks = Array.from({ length: 1_000_010 }, pick);
  const [cpu, clock] = [process.cpuUsage(), performance.now()];
  let allowed = 0;
  for (let at = 0; at < 1_000_000; at++) {
    const { position } = tracker;
    for (let rank = 0; rank < 10; rank++)
      if (position.permission(picks[(at * 10 + rank) % picks.length]!) === 'allowed') allowed++;
    tracker.accept(picks[at]!);
  }
  const times = `${Math.round(performance.now() - clock)} ms, ${Math.round(process.cpuUsage(cpu).user / 1000)} ms of CPU`;
  console.log(`${title}: ${times}, ${allowed} allowed, ${tracker.position.state}`);
}

const inString = lazy(grammar, { kind: 'token', value: CALL });
inString.acceptImplied(`${CALL}functions.execute_command:0<|tool_call_argument_begin|>{"command": "`);
measure('Inside an argument', inString);
measure('Waiting for a word', lazy(grammar, { kind: 'word', value: CALL }));
measure(
  'Waiting for a full pattern',
  lazy(grammar, { kind: 'pattern-full', value: '[\\s\\S]*?(<\\|tool_call_begin\\|>)[\\s\\S]*' }),
);
