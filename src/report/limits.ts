/** What a report cannot show, for its reader and for the person who makes it. */
import { isRepeatable } from '../turn/sampler';
import type { AnalysedTurn } from '../turn/types';
import { MAX_PAGE_TOKENS } from '../view/page';
import type { ExportOptions } from './export-request';

export function missingFrom({ request, server, grammar, prompt, tokens }: AnalysedTurn): string[] {
  const anyToken = (has: (index: number) => boolean): boolean =>
    Array.from({ length: Math.min(tokens.count, 2000) }).some((_, index) => has(index));
  const lacking = {
    'the request, and so a script to reproduce it': request === null,
    "the server's build": !server?.build,
    "the model's name": !server?.model,
    'the chat template': !server?.template,
    'the prompt': prompt === null,
    'the grammar': grammar === null && (tokens.count === 0 || tokens.at(0).state !== 'none'),
    'token IDs': !anyToken((index) => tokens.at(index).id !== null),
    probabilities: !anyToken((index) => tokens.at(index).p !== null),
  };
  return Object.entries(lacking).flatMap(([what, lacks]) => (lacks ? [what] : []));
}

export function warningsFor(
  original: AnalysedTurn,
  exported: AnalysedTurn,
  { redact, conversation, omission }: ExportOptions,
  { shrunk, wasRun }: { shrunk: 'used' | 'unfit' | 'none'; wasRun: boolean },
): string[] {
  const { request, settings } = original;
  const placeholders = (body = ''): number => body.split('REDACTED_').length;
  const unseeded = !isRepeatable(settings);
  const warnings = {
    'The conversation is left out, so the turn cannot be reproduced from this report.': !conversation,
    'Earlier messages, tool results and the system prompt are placeholders, so the model may answer differently.':
      shrunk !== 'used' && request !== null && (omission.body ?? request.body) !== request.body,
    'The request is shrunk. The trace, the prompt and the timeline are those of the original turn.':
      shrunk === 'used',
    'The shrunk request is not used: it still holds too much text to preview, or an image or token IDs.':
      shrunk === 'unfit',
    'Redaction changed the request, so the model may answer it differently.':
      conversation &&
      !wasRun &&
      shrunk !== 'used' &&
      placeholders(exported.request?.body) > placeholders(request?.body),
    'The request has no seed, so the fault may come in some runs only.':
      conversation && !wasRun && request !== null && unseeded,
    'The request holds images or audio, which are not redacted.':
      redact &&
      omission.body === undefined &&
      /;base64,|"base64"|"input_audio"/.test(exported.request?.body ?? ''),
    'The turn is too long for one page, so there is no timeline.html. Open the zip in Tokenscope.':
      exported.tokens.count > MAX_PAGE_TOKENS,
    'Redaction is off.': !redact,
  };
  const lost = exported.notes.filter(({ code }) => code === 'not-recomputable').map(({ message }) => message);
  return [...Object.entries(warnings).flatMap(([warning, holds]) => (holds ? [warning] : [])), ...lost];
}
