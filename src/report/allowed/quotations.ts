/** What a sentence of ours may quote: Tokenscope's own terms, markers, and text that the gate has let through. */
import { dialectById } from '../../dialects/registry';
import { type Gate, isFewMarks } from './gate';
import { isMarkup } from './markup';
import { isSetting } from './settings';
import { isOwnQuotation } from './vocabulary';

const SETTING = /^([\w.]+)(?:: (?:-?[\d.]+|true|false))?$/;
const BUILD = /^(?:(?:ik_)?llama\.cpp|Ollama) (?:b\d+(?:-[\da-f]{7,10})?|\d+\.\d+\.\d+)$/;
/** An event or a block of a stream. */
const STREAM_PART = /^(?:(?:text|thinking|input_json|signature)_delta|tool_use|thinking|text)$/;
const CODE_POINT = /^<U\+\w{4}>$/;

function isTerm(text: string): boolean {
  const isListed =
    isOwnQuotation(`\`${text}\``) ||
    isSetting(SETTING.exec(text)?.[1] ?? '') ||
    dialectById(text) !== undefined;
  return isListed || isFewMarks(text) || [BUILD, STREAM_PART, CODE_POINT].some((form) => form.test(text));
}

/** Such as `edits[0].path`, whose start may be cut. */
function isArgumentPath(text: string, gate: Gate): boolean {
  const keys = text
    .replace(/^…[^.[]*/, '')
    .replace(/\[\d{1,4}\]/g, '')
    .split('.')
    .filter(Boolean);
  return keys.length > 0 && keys.every((key) => gate.admitted('argument').includes(key));
}

/** Of any other text it keeps the longest start, or else end, that the gate has let through. */
export function allowedQuotation(quotation: string, gate: Gate): string {
  const text = gate.redactor.sentence(quotation).slice(1, -1);
  const isMarker = /[<[]/.test(text) && isMarkup(text.replaceAll('␣', ' '), gate);
  if (isTerm(text) || isMarker || gate.hasQuotable(text)) return `\`${text}\``;
  if (isArgumentPath(text, gate)) return `\`${text.replace(/^…[^.[]*/, '…')}\``;
  const atoms = text.replace(/^…|…$/g, '').match(/[A-Za-z\d]+|\\.|[^]/gu) ?? [];
  const longest = (part: (count: number) => string[]): string => {
    let count = 0;
    while (count < atoms.length && gate.hasQuotable(part(count + 1).join(''))) count++;
    const found = part(count).join('');
    return /[A-Za-z\d]{3}/.test(found) ? found : '';
  };
  const start = longest((count) => atoms.slice(0, count));
  const end = longest((count) => atoms.slice(atoms.length - count));
  return start.length >= end.length ? `\`${start}…\`` : `\`…${end}\``;
}
