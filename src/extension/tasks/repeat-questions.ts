/** Asks what "Repeat…" compares and how often, and says what that costs. */
import { dirname } from 'node:path';
import * as vscode from 'vscode';
import type { RepeatChoice } from '../../app/experiments/repeat';
import { unknownFieldWarnings } from '../../app/servers';
import type { JsonObject } from '../../base/json';
import { storedTurns, isRecordedTurn } from '../../app/captures';
import type { Servers } from '../connection/servers';
import { plainText } from '../plain-text';
import { costOf, readSetting, readTimes, MAX_TIMES, type TurnSize } from './repeat-input';

const USUAL_TIMES = 20;
const WAYS = [
  { way: 'same', label: 'On the same server', description: 'How often does it go wrong?' },
  { way: 'server', label: 'Against another server…', description: 'Is that build or model better?' },
  { way: 'setting', label: 'Against a changed setting…', description: 'Does it help?' },
] as const;

async function askSetting(): Promise<JsonObject | undefined> {
  const text = await vscode.window.showInputBox({
    title: 'The setting to change',
    prompt: 'A request field and its value, such as temperature=0.2. Several go in a JSON object.',
    ignoreFocusOut: true,
    validateInput(typed) {
      const fields = readSetting(typed);
      if (!fields) return 'Write FIELD=JSON, such as temperature=0.2 or tool_choice="required".';
      const [warning] = unknownFieldWarnings(fields);
      return warning && { message: plainText(warning), severity: vscode.InputBoxValidationSeverity.Warning };
    },
  });
  return text === undefined ? undefined : readSetting(text);
}

async function askTimes(
  url: string,
  arms: number,
  turns: number,
  size: TurnSize | null,
): Promise<number | undefined> {
  const usual = Math.ceil(USUAL_TIMES / turns);
  const text = await vscode.window.showInputBox({
    title: plainText(`How many times${arms > 1 ? ' each' : ` on ${url}`}?`),
    value: String(usual),
    // The editor validates only what is typed.
    prompt: costOf(usual * arms * turns, size),
    ignoreFocusOut: true,
    validateInput(typed) {
      const times = readTimes(typed);
      if (times === undefined) return `Enter a whole number from 1 to ${MAX_TIMES}.`;
      return {
        message: costOf(times * arms * turns, size),
        severity: vscode.InputBoxValidationSeverity.Info,
      };
    },
  });
  return text === undefined ? undefined : readTimes(text);
}

async function askRival(servers: Servers): Promise<Omit<RepeatChoice, 'times'> | undefined> {
  const picked = await vscode.window.showQuickPick(WAYS, { title: 'Repeat the turn', ignoreFocusOut: true });
  if (picked?.way === 'setting') {
    const set = await askSetting();
    return set && { set };
  }
  if (picked?.way === 'server') {
    const url = await servers.askAddress('The server to compare with');
    return url === undefined ? undefined : { other: (await servers.reach(url)).upstream };
  }
  return picked && {};
}

/** It asks only where the turn is one of several in a capture. */
async function askScope(file: string): Promise<{ capture?: string; turns: number } | undefined> {
  const turns = isRecordedTurn(file) ? (await storedTurns(dirname(file))).length : 1;
  if (turns <= 1) return { turns: 1 };
  const scopes = [
    { label: 'This turn', turns: 1 },
    { label: `All ${turns} turns of its capture`, turns, capture: dirname(file) },
  ];
  return vscode.window.showQuickPick(scopes, { title: 'What to repeat', ignoreFocusOut: true });
}

/** `undefined` if the user gives up. */
export async function askRepeat(
  servers: Servers,
  url: string,
  { file, size }: { file: string; size: TurnSize | null },
): Promise<RepeatChoice | undefined> {
  const rival = await askRival(servers);
  const scope = rival && (await askScope(file));
  if (rival === undefined || scope === undefined) return undefined;
  const times = await askTimes(url, (rival.set ?? rival.other) ? 2 : 1, scope.turns, size);
  return times === undefined ? undefined : { ...rival, capture: scope.capture, times };
}
