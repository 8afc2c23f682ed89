import { distortingSettings, settingText } from '../turn/sampler';
import type { AnalysedTurn } from '../turn/types';
import { asString } from '../base/json';
import { SERVER_NAMES } from '../trace/records';
import type { KnownSecrets } from './redaction/find-secrets';

/** Where the report is made, which need not be where the server ran. */
export interface Machine extends Pick<KnownSecrets, 'userName' | 'hostName' | 'homeFolder'> {
  os: string;
  /** Tokenscope's. */
  version: string;
}

const MAIN_SETTINGS = ['seed', 'temperature', 'top_k', 'top_p', 'min_p', 'tool_choice', 'max_tokens', 'stop'];

function samplerLine({ settings }: AnalysedTurn): string | null {
  const shown = [...MAIN_SETTINGS, ...distortingSettings(settings)].flatMap((name) => {
    const value = settings[name];
    if (value === undefined || (Array.isArray(value) && value.length === 0)) return [];
    return [`${name}=${settingText(value)}`];
  });
  return shown.join(' ') || null;
}

export function environmentOf(turn: AnalysedTurn, machine: Machine): [name: string, value: string | null][] {
  const { server, settings, grammar, request, header } = turn;
  const grammarLine =
    grammar && (grammar.text === '' ? 'none' : `${grammar.lazy ? 'lazy' : 'eager'}, from ${grammar.source}`);
  const label: [string, string][] = header?.label ? [['Note', header.label]] : [];
  return [
    ['Server', SERVER_NAMES[server?.flavor ?? 'unknown']],
    ['Build', server?.build ?? null],
    ['Model', server?.model ?? null],
    ['Chat format', asString(settings.chat_format) ?? null],
    ['Dialect', turn.dialect],
    ['Endpoint', request?.path || null],
    ['Grammar', grammarLine],
    ['Sampler', samplerLine(turn)],
    ["Reporter's OS", machine.os],
    ...label,
  ];
}
