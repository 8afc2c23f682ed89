/** What the template makes of a conversation: what reaches the prompt, and whether the prompt only grows. */
import type { Message } from '../../apis/api';
import { quote } from '../../base/quote';
import { sharedEnds } from '../../base/shared-ends';
import { advise } from '../../rules/advice/advise';
import { cacheMiss } from '../../rules/conversation/cache-miss';
import { ruleById } from '../../rules/registry';
import { missingFromPrompt } from '../../rules/turn/missing-from-prompt';
import type { AnalysedTurn, Finding } from '../../turn/types';
import { type CheckResult, found, notChecked, passed } from './checks';
import { SAMPLE_REASONING, SAMPLE_RESULT } from './requests';
import { hasSampleText, SAMPLE_TEXT, type SampleCall } from './sample-call';

/** In characters: what a template may add after the last message, to open the reply. */
const REPLY_OPENING = 100;

function missing(turn: AnalysedTurn): Pick<Finding, 'rule' | 'cause' | 'advice'> {
  return { rule: missingFromPrompt.id, cause: 'template', advice: advise(missingFromPrompt.advice, turn) };
}

function adds(text: string, before: string, after: string): boolean {
  return after.split(text).length > before.split(text).length;
}

/** `bare` is the prompt of the same request without its tools. */
export function checkTools(turn: AnalysedTurn, names: string[], prompt: string, bare: string): CheckResult {
  const findings = turn.findings.filter(
    ({ rule, kind }) => ruleById(rule)?.liesIn === 'prompt' && kind !== 'cut',
  );
  const isNamed = names.every((name) => adds(name, bare, prompt));
  const faults = findings.filter(({ kind }) => !isNamed || (kind !== 'tools' && kind !== 'dropped-tools'));
  // This rule's messages hold only counts.
  if (faults.length > 0)
    return {
      status: 'fault',
      detail: faults.map(({ message }) => `${message}.`).join(' '),
      findings: faults,
    };
  if (findings.length > 0) {
    const statement = 'The prompt names the tools, but leaves out descriptions';
    return found({ ...missing(turn), kind: 'descriptions', severity: 'note', statement });
  }
  if (isNamed) return passed();
  if (prompt !== bare) return notChecked('The tools change the prompt, but not every name was found in it.');
  const statement = 'The prompt is the same with tools and without';
  return found({ ...missing(turn), kind: 'tools', severity: 'error', statement });
}

export function checkCalls(turn: AnalysedTurn, call: SampleCall, before: string, after: string): CheckResult {
  if (adds(hasSampleText(call) ? SAMPLE_TEXT : call.name, before, after)) return passed();
  const statement = "The template leaves out the model's earlier calls, or their arguments";
  return found({ ...missing(turn), kind: 'calls', severity: 'error', statement });
}

export function checkResults(turn: AnalysedTurn, after: string): CheckResult {
  if (after.includes(SAMPLE_RESULT)) return passed();
  const statement = 'The template leaves out the results of calls';
  return found({ ...missing(turn), kind: 'results', severity: 'error', statement });
}

/** `reasons`: the model was seen to. The template of one that does not has no place for reasoning. */
export function checkReasoning(after: string, reasons: boolean): CheckResult {
  if (after.includes(SAMPLE_REASONING)) return passed();
  if (!reasons) return notChecked('The template leaves it out, but the model was not seen to reason.');
  return found({
    rule: missingFromPrompt.id,
    cause: 'template',
    kind: 'reasoning',
    severity: 'warning',
    statement: 'The model reasons, and the next prompt lacks the reasoning that led to its call',
    advice: 'Use a template, and a build, that keep `reasoning_content` between a call and its result.',
  });
}

/** Whether the later prompt leaves the earlier one before the end of this message. */
function rewrites(message: Message | undefined, earlier: string, later: string): boolean {
  const tail = message?.text.trim().slice(-30) ?? '';
  const at = tail === '' ? -1 : earlier.lastIndexOf(tail);
  return sharedEnds(earlier, later).head < (at < 0 ? earlier.length - REPLY_OPENING : at + tail.length);
}

export function checkPrefix(
  messages: readonly Message[],
  [asked, called, askedAgain]: [string, string, string],
  template = '',
): CheckResult {
  const rewrote = (severity: 'warning' | 'note', statement: string, pair?: [string, string]): CheckResult => {
    const head = pair ? sharedEnds(...pair).head : 0;
    const [was = '', is = ''] = pair?.map((prompt) => quote(prompt.slice(head).toWellFormed(), 40)) ?? [];
    return found({
      ...{ rule: cacheMiss.id, kind: 'template-rewrote', severity, cause: 'template', statement },
      evidence: pair ? [`At character ${head + 1} the prompt had ${was}, and then has ${is}.`] : [],
      advice:
        'Use a template that only adds to the end of the prompt, or the server reads it again each turn.',
    });
  };
  const lastOfUser = messages.findLast(({ role }) => role === 'user');
  if (rewrites(messages.at(-1), asked, called))
    return rewrote('warning', 'After a call, the template rewrites the earlier prompt', [asked, called]);
  if (rewrites(lastOfUser, asked, askedAgain))
    return rewrote('warning', "At the user's next message, the template rewrites the earlier prompt", [
      asked,
      askedAgain,
    ]);
  // Prompts that are made within a second do not show this.
  if (/strftime_now\(\s*["'][^"']*%[MSTRXcs]/.test(template))
    return rewrote('warning', 'The template writes the time of day into the prompt');
  // Many templates drop the reasoning of finished turns, as their models were trained.
  if (sharedEnds(called, askedAgain).head < called.lastIndexOf(SAMPLE_RESULT))
    return rewrote('note', "At the user's next message, the turns since the last one are read again", [
      called,
      askedAgain,
    ]);
  return passed();
}
