/** Addresses that open a tracker's bug form with its text fields filled in. */
import { SERVER_NAMES } from '../trace/records';
import type { AnalysedTurn, Finding } from '../turn/types';
import { visible } from '../base/quote';

export interface IssueForm {
  project: string;
  url: string;
}

/** GitHub answers 414 to a long address, and sooner to one that passes through its sign-in. */
const MAX_URL_LENGTH = 6000;
const PASTE =
  '(This is only the start. Replace it with the whole report from the clipboard, and attach the zip.)';

function address(
  repository: string,
  fields: Record<string, string | undefined>,
  textField: string,
  sections: string[],
): string {
  const given = Object.entries(fields).flatMap(([name, value]) =>
    value ? [[name, value.slice(0, 200).toWellFormed()]] : [],
  );
  const spell = (text: string): string =>
    `https://github.com/${repository}/issues/new?${[...given, [textField, text.toWellFormed()]].map((pair) => pair.map(encodeURIComponent).join('=')).join('&')}`;
  for (let count = sections.length; count > 0; count--) {
    const text = sections.slice(0, count).join('\n\n');
    const url = spell(count === sections.length ? text : `${text}\n\n${PASTE}`);
    if (url.length <= MAX_URL_LENGTH) return url;
  }
  return spell(PASTE);
}

type Tracker = 'llama.cpp' | 'ik_llama.cpp' | 'Ollama';

/** A server's own comes first. llama.cpp and its fork share faults, so each has the other's too. */
const TRACKERS: Partial<Record<keyof typeof SERVER_NAMES, Tracker[]>> = {
  mainline: ['llama.cpp', 'ik_llama.cpp'],
  fork: ['ik_llama.cpp', 'llama.cpp'],
  ollama: ['Ollama'],
  unknown: ['llama.cpp', 'ik_llama.cpp'],
};

export function issueForms(
  { server }: AnalysedTurn,
  finding: Finding | undefined,
  sections: string[],
): IssueForm[] {
  const title = visible(finding?.message.replaceAll('`', "'") ?? 'wrong tool call', 120);
  const version = server?.build;
  const mainline = {
    template: '011-bug-results.yml',
    title: `Eval bug: ${title}`,
    version,
    model: server?.model,
  };
  const fork = { template: '02-bug-medium.yml', title: `Bug: ${title}`, version };
  const ollama = { template: '10_bug_report.yml', title, version };
  const urls: Record<Tracker, string> = {
    'llama.cpp': address('ggml-org/llama.cpp', mainline, 'info', sections),
    'ik_llama.cpp': address('ikawrakow/ik_llama.cpp', fork, 'what-happened', sections),
    Ollama: address('ollama/ollama', ollama, 'description', sections),
  };
  return (TRACKERS[server?.flavor ?? 'unknown'] ?? []).map((project) => ({ project, url: urls[project] }));
}

/** Where the report belongs instead. The grammar and the parser are the server's own. */
const NO_SERVER_BUG: Partial<Record<Finding['cause'], string>> = {
  sampler:
    "The cause is the sampler, so this is no bug of the server. Change its settings. If you did not choose them, the report is for whoever did: the agent's makers, or the model's publisher.",
  client: "The cause is the client, so this is no bug of the server. The report is for the agent's makers.",
  model:
    "The cause is the model's own choice, so this is no bug of the server. The report is for whoever published the model, or this quant of it.",
  template:
    'The cause is the chat template, so this is no bug of the server. The report is for whoever published the template: usually the page that the model came from.',
};

/** A proof of one finding speaks for those that are grouped with it. */
function causeOf(findings: readonly Finding[], finding: Finding): Finding['cause'] {
  const head = finding.under ?? finding.id;
  const group = findings.filter(({ id, under }) => id === head || under === head);
  return ([finding, ...group].find(({ proven }) => proven) ?? finding).cause;
}

/** Why the report does not belong in a server's tracker, if it does not. */
export function whyNoForm(
  { end, findings, server }: AnalysedTurn,
  finding: Finding | undefined,
): string | null {
  if (end?.reason === 'unreachable' || finding?.kind === 'no-answer')
    return 'The request never reached a server, so this is no bug of one. Start it, or check its address.';
  const flavor = server?.flavor ?? 'unknown';
  const elsewhere = TRACKERS[flavor]
    ? null
    : `The report is for the makers of ${SERVER_NAMES[flavor] ?? 'the server'}.`;
  return (finding && NO_SERVER_BUG[causeOf(findings, finding)]) ?? elsewhere;
}
