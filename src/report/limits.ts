/** What a report cannot show, for its reader and for the person who makes it. */
import { parseRequest } from '../apis/conversation';
import { parsedBody } from '../apis/request';
import { isRepeatable } from '../turn/sampler';
import type { AnalysedTurn } from '../turn/types';
import { MAX_PAGE_TOKENS } from '../view/page';
import type { RequestKind } from './requests';

export function missingFrom({ request, server, grammar, prompt, tokens }: AnalysedTurn): string[] {
  const anyToken = (has: (index: number) => boolean): boolean =>
    Array.from({ length: Math.min(tokens.count, 2000) }).some((_, index) => has(index));
  const lacking = {
    'the request, and so a script to reproduce it': request === null,
    'the tools, which the agent does not save in its history':
      request?.rebuilt === true && parseRequest(parsedBody(request)).tools === null,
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

export interface ReportScope {
  extent: 'small' | 'full' | 'none';
  redact: boolean;
  request: RequestKind | undefined;
  wasRun: boolean;
  /** There is a shrunk request that cannot be offered. */
  isShrunkUnfit: boolean;
  isDismissed: boolean;
}

export function warningsFor(
  original: AnalysedTurn,
  exported: AnalysedTurn,
  { extent, redact, request, wasRun, isShrunkUnfit, isDismissed }: ReportScope,
): string[] {
  const placeholders = (body = ''): number => body.split('REDACTED_').length;
  const isWhole = extent === 'full';
  const warnings = {
    'The finding was dismissed, or its rule is off, and it is reported all the same.': isDismissed,
    'The conversation is left out, so the turn cannot be reproduced from this report.': extent === 'none',
    'The shrunk request is not used: it still holds too much text to preview, or an image or token IDs.':
      isShrunkUnfit,
    'Redaction changed the request, so the model may answer it differently.':
      isWhole && !wasRun && placeholders(exported.request?.body) > placeholders(original.request?.body),
    'The request has no seed, so the fault may come in some runs only.':
      request !== undefined && !wasRun && !isRepeatable(original.settings),
    'The request holds images or audio, which are not redacted.':
      isWhole && redact && /;base64,|"base64"|"input_audio"/.test(exported.request?.body ?? ''),
    'The turn is too long for one page, so there is no timeline.html. Open the zip in Tokenscope.':
      exported.tokens.count > MAX_PAGE_TOKENS,
    'Redaction is off.': !redact,
  };
  // In a default report that is usual, and each such finding says it.
  const lost = exported.notes
    .filter(({ code }) => isWhole && code === 'not-recomputable')
    .map(({ message }) => message);
  return [...Object.entries(warnings).flatMap(([warning, holds]) => (holds ? [warning] : [])), ...lost];
}
