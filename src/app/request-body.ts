/** The body that "Send Request" sends. A request's text is kept as written, since key order shapes the prompt. */
import { applyEdits, modify, parse, printParseErrorCode, type ParseError } from 'jsonc-parser';
import { asObject, asString, parseJson } from '../base/json';
import { Failure } from '../base/failure';

/** Loose on purpose: a request with a typo is still offered, and then refused with the typo's line. */
export function looksLikeRequest(text: string): boolean {
  return text.trimStart().startsWith('{') && /"(messages|prompt|input)"/.test(text);
}

export function checkRequest(text: string, name: string): void {
  const request = asObject(parseJson(text));
  if (Array.isArray(request?.messages) || request?.prompt !== undefined || request?.input !== undefined)
    return;
  if (request !== undefined)
    throw new Failure(
      'bad-input',
      `${name} is not a request: it has no "messages" array, "prompt" or "input".`,
    );
  const errors: ParseError[] = [];
  parse(text, errors, { disallowComments: true });
  const [first] = errors;
  const where =
    first &&
    `: ${printParseErrorCode(first.error)} on line ${text.slice(0, first.offset).split('\n').length}`;
  throw new Failure('bad-input', `${name} is not a valid JSON object${where ?? ''}.`);
}

export function promptRequest(prompt: string): string {
  return JSON.stringify({ messages: [{ role: 'user', content: prompt }] });
}

export function modelOf(body: string): string | undefined {
  return asString(asObject(parseJson(body))?.model);
}

export function withModel(body: string, model: string): string {
  return applyEdits(body, modify(body, ['model'], model, {}));
}
