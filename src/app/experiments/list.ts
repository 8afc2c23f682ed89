/** The experiments of both front ends. */
import { attachGrammar, branchFrom, proveFinding, recoverTurn } from '../../experiments/tasks';
import { readCurrent } from '../../storage/captures/names';
import { Transcript } from '../../storage/reading/transcript';
import { withServer, type Experiment } from './experiment';
import { shrink } from './shrink';
import { repeat } from './repeat';

function needsRecovery(trace: string): boolean {
  const turn = readCurrent(trace, (path) => Transcript.open(path, { follow: false }).turn(0));
  return turn.cannotAsk === null && turn.unknownTokens > 0;
}

/** Recovery that nobody asked for is `ifNeeded`, and says nothing about a turn that it cannot help. */
const recover: Experiment<{ ifNeeded?: boolean }> = {
  commandHelp: 'ask the server for withheld tokens; this uses its cache',
  async run(trace, { ifNeeded }, setting) {
    if (ifNeeded && !needsRecovery(trace)) return { summary: null };
    const { summary } = await recoverTurn(trace, withServer(setting));
    return { summary };
  },
};

const prove: Experiment<{ finding?: string }> = {
  async run(trace, { finding }, setting) {
    const record = await proveFinding(trace, finding, withServer(setting));
    return { summary: record.summary, record };
  },
};

const branch: Experiment<{ token: number; candidate: number }> = {
  async run(trace, { token, candidate }, setting) {
    const record = await branchFrom(trace, token, candidate, withServer(setting));
    return { summary: record.summary, record };
  },
};

const attach: Experiment<{ gbnf: string }> = {
  async run(trace, { gbnf }, { analysis }) {
    await attachGrammar(trace, gbnf, analysis);
    return { summary: 'The grammar is attached.' };
  },
};

export const EXPERIMENTS = { recover, prove, branch, repeat, shrink, attachGrammar: attach };

export type ExperimentName = keyof typeof EXPERIMENTS;

/** An experiment's name with its input. */
export type ExperimentCall = {
  [Name in ExperimentName]: { name: Name } & Parameters<(typeof EXPERIMENTS)[Name]['run']>[1];
}[ExperimentName];
