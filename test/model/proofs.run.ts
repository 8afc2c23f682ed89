/** Plants faults of known cause for a real model, and prints the true against the named cause. It takes an hour or so. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, test } from 'vitest';
import { isFault } from '../../src/turn/summary';
import { countUnfound, printTable, proveRecorded } from '../bench/planted-table';
import { recordTurn } from '../experiments/planted';
import { fixture, scratchDir } from '../support/files';
import { readTurn } from '../support/turns';
import { type Dropped, DROPS, type Plant, PLANTS } from './planted-faults';
import { CAPABLE_MODEL, startRealModel } from './real-model';

const MOST_SEEDS = 8;

function start(dropped?: Dropped) {
  const args: string[] = [];
  if (dropped) {
    const [from, to] = DROPS[dropped];
    const file = join(scratchDir(), 'template.jinja');
    writeFileSync(file, readFileSync(fixture('real-model', 'template.jinja'), 'utf8').replace(from, to));
    args.push('--chat-template-file', file);
  }
  return startRealModel({ build: 9222, args }, CAPABLE_MODEL);
}

const valuesOf = ({ calls }) => JSON.stringify(calls.map((call) => [call.name, call.arguments]));

const twins = new Map();
let sound;
beforeAll(async () => {
  sound = await start();
});

/** Gives the reason where the plant is left out, since it made no fault whose cause is known. */
async function plant(
  { fault, cause, healthy, request, stray = '', orCause, names, isRefused }: Plant,
  server,
): Promise<string | undefined> {
  const truth = { fault, causes: [cause, ...(orCause ?? [])], names };
  const key = JSON.stringify(healthy);
  if (!twins.has(key)) twins.set(key, readTurn(await recordTurn(sound, healthy, 1)));
  const twin = twins.get(key);
  if (twin.outcome !== 'called' || twin.findings.some(isFault))
    return `Wrong without the plant: ${twin.text}`;
  for (let seed = 1; seed <= (request.temperature === 0 ? 1 : MOST_SEEDS); seed++) {
    const file = await recordTurn(server, request, seed);
    const turn = readTurn(file);
    console.log(`  Seed ${seed}: ${JSON.stringify(turn.text)}`);
    // Prose in place of a call is no fault that a rule could know of.
    if (isRefused ? turn.failure === null : !turn.text.startsWith('<tool_call>')) continue;
    if (turn.findings.some(isFault)) return void (await proveRecorded(truth, server, file));
    if (valuesOf(turn) !== valuesOf(twin) && valuesOf(turn).includes(`:"${stray}`))
      return void countUnfound(truth);
  }
  return 'No reply held a changed call.';
}

test.for(PLANTS)('%#: $fault', async (planted, { skip }) => {
  const server = planted.dropped ? await start(planted.dropped) : sound;
  const whyNot = await plant(planted, server);
  if (planted.dropped) await server.stop();
  if (whyNot) console.log(`${planted.fault}: left out. ${whyNot}`);
  skip(whyNot !== undefined);
});

afterAll(printTable);
