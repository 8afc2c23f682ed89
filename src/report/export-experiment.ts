import { asObject, type JsonObject, parseJson } from '../base/json';
import type { ExperimentRecord } from '../trace/records';
import { CONVERSATION_FIELDS, droppedFields, type ExportOptions } from './export-request';
import { withoutQuotations } from './omission/no-conversation';
import { LEFT_OUT, NOTHING_OMITTED } from './omission/omission';
import type { Redactor } from './redaction/redactor';

/** A quotation up to this length is a token or two, and tells nothing of the conversation. */
const TOKEN_LENGTH = 12;
/** Trials name their server, which may be on a private network and have a password in its address. */
const REMOTE_ADDRESS =
  /\bhttps?:\/\/(?!(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?(?![\w.@:-]*[\w@]))[^\s`]*[^\s`.,:;)]/gi;

const holdsText = (value: unknown): boolean => typeof value === 'string' || typeof value === 'object';

/** Each field is named, so that a new one stays out of reports until it is known to be safe. */
export function exportExperiment(
  experiment: ExperimentRecord,
  redactor: Redactor,
  options: ExportOptions,
): ExperimentRecord {
  const { type, kind, started, token, lead, runs, summary, findingToken, findingId, cause, remedies } =
    experiment;
  const { redact, conversation, omission } = options;
  const sentence = (text: string): string => {
    const local = redact ? text.replace(REMOTE_ADDRESS, LEFT_OUT) : text;
    const isSafe = (quoted: string): boolean =>
      quoted.length <= TOKEN_LENGTH || /^\w+: [\d.-]+$/.test(quoted);
    return redactor.sentence(conversation ? omission.withoutEchoes(local) : withoutQuotations(local, isSafe));
  };
  const fields = (set: JsonObject): JsonObject | undefined => {
    const dropped = [...droppedFields(options), ...CONVERSATION_FIELDS];
    const kept = Object.entries(set).filter(
      ([name, value]) => !dropped.includes(name) && (conversation || !holdsText(value)),
    );
    const json = JSON.stringify(Object.fromEntries(kept));
    return json === '{}' ? undefined : asObject(parseJson(redactor.json(omission.withoutEchoes(json))));
  };
  // A trial's reply is a new one, which may retell the conversation in words that no search would find.
  const showsText = (trials: number | undefined): boolean =>
    conversation && (omission === NOTHING_OMITTED || (trials === undefined && kind !== 'repeat'));
  // Their ends are cut anywhere, so short stretches of a secret count too.
  const joined = runs.map(({ text }) => redactor.pieces([lead, text], true, omission.cutsIn(lead + text)));
  return {
    ...{ type, kind, started, token, findingToken, cause },
    findingId: findingId && redactor.text(findingId),
    remedies: remedies?.map((remedy) => ({
      summary: sentence(remedy.summary),
      set: remedy.set && fields(remedy.set),
      flag:
        remedy.flag && (conversation || !Object.values(remedy.set ?? {}).some(holdsText))
          ? sentence(remedy.flag)
          : undefined,
      faults: remedy.faults,
      trials: remedy.trials,
    })),
    lead: conversation ? (joined[0]?.[0] ?? '') : '',
    runs: runs.map(({ label, faulty, odds, faults, trials }, at) => ({
      label: sentence(label),
      text: showsText(trials) ? (joined[at]?.[1] ?? '') : '',
      ...{ faulty, odds, faults, trials },
    })),
    summary: sentence(summary),
  };
}
