import type { Omission } from './omission/omission';
import type { AnalysedTurn } from '../turn/types';
import { CUT, editJson, setMembers } from '../base/json-edit';
import { asArray, asObject, parseJson } from '../base/json';
import type { RequestRecord } from '../trace/records';
import type { Redactor } from './redaction/redactor';

export interface ExportOptions {
  redact: boolean;
  /** False leaves out the messages, and all that retells them. */
  conversation: boolean;
  omission: Omission;
}

export const CONVERSATION_FIELDS = [
  'messages',
  'system',
  'instructions',
  'input',
  'prompt',
  'input_prefix',
  'input_suffix',
  'input_extra',
  'prediction',
  'documents',
];
/** Some clients put who they are, or even their key, into the body. */
const IDENTITY_FIELDS = [
  'user',
  'metadata',
  'client_metadata',
  'safety_identifier',
  'prompt_cache_key',
  'api_key',
  'apiKey',
];

export function droppedFields({ redact, conversation }: ExportOptions): string[] {
  return [...(redact ? IDENTITY_FIELDS : []), ...(conversation ? [] : CONVERSATION_FIELDS)];
}

function without(body: string, fields: string[]): string {
  return editJson(body, Object.fromEntries(fields.map((field) => [field, CUT])));
}

export function exportRequest(
  turn: AnalysedTurn,
  redactor: Redactor,
  options: ExportOptions,
): RequestRecord | null {
  const { request } = turn;
  if (request === null) return null;
  let body = options.omission.body ?? request.body;
  const parsed = asObject(parseJson(body));
  const path = redactor.text(request.path);
  if (parsed === undefined)
    return { ...request, path, body: options.conversation ? redactor.text(body) : '' };
  if (
    (options.redact || options.omission.body !== undefined) &&
    asArray(parsed.prompt)
      .flat()
      .some((part) => typeof part === 'number')
  ) {
    // Token IDs cannot be searched for secrets.
    const prompt = turn.prompt === null ? null : options.omission.prompt(turn.prompt);
    body = prompt === null ? without(body, ['prompt']) : setMembers(body, parsed, { prompt });
  }
  return { ...request, path, body: redactor.json(without(body, droppedFields(options))) };
}
