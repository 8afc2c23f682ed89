/** The last resort for a short paste in no known form: an error as a screen showed it, wrapped and between other words. */
import { hasOwnWording } from '../../apis/error-kinds';
import { asObject, asString, parseJson } from '../../base/json';
import { exceptionIn, hasReportForm, isBareMessage } from './error-lines';

export const MAX_LOOSE_ERROR = 4000;
/** A request's failure, as clients print its status. */
const FAILED_STATUS =
  /\b(?:status(?:[ _]?code)?|HTTP|API Error)\W{1,3}[45]\d\d\b|\b[45]\d\d (?:Bad (?:Request|Gateway)|Internal Server|Unprocessable|Service Unav)|bad request ?\(400/i;

/** Screens wrap a message anywhere, and some draw a box around it. */
export const unwrapped = (text: string): string => text.replace(/[\s│┃]+/g, ' ').trim();

export function looseError(pasted: string): string | undefined {
  if (pasted.length > MAX_LOOSE_ERROR) return undefined;
  const json = parseJson(pasted);
  if (json !== undefined) {
    // Agents show an error as an object of their own, with its words in one of these.
    const message = asString(asObject(json)?.message ?? asObject(json)?.detail);
    return hasOwnWording(message ?? '') ? message : undefined;
  }
  if (isBareMessage(pasted)) return pasted;
  const lines = pasted.split('\n');
  // A traceback's exception comes last, and says the most.
  const exception = exceptionIn(lines.at(-1) ?? '');
  const text = unwrapped(exception ? [exception, ...lines.slice(0, -1)].join('\n') : pasted);
  const isReport = lines.some((line) => hasReportForm(line.replace(/^\s*#/, '')));
  const isError = isBareMessage(text) || (isReport && (hasOwnWording(text) || FAILED_STATUS.test(text)));
  return isError ? text : undefined;
}
