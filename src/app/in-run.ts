/** What only a turn's whole run can tell of it. Finding that out means reading every turn. */
import type { Transcript } from '../storage/reading/transcript';
import type { Finding } from '../turn/types';

export interface InRun {
  /** With those that other turns show, and with how often each recurs. */
  findings: readonly Finding[];
  runFaults: string[];
}

/** Every turn must have been counted. */
export function runFaultsOf(transcript: Transcript): string[] {
  return transcript.turnCount > 1 ? transcript.story().groups.map(({ label }) => label) : [];
}

export function inRunOf(transcript: Transcript, index: number): InRun {
  return { findings: transcript.turn(index).findings, runFaults: runFaultsOf(transcript) };
}
