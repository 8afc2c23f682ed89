/** Where a turn is searched for secrets: also in what a report leaves out, which may hold the name that gives one away. */
import type { Evidence } from '../turn/evidence';
import type { AnalysedTurn } from '../turn/types';
import { DIALECT_MARKERS } from './allowed/vocabulary';
import type { Machine } from './environment';
import type { Exporting } from './filter';
import { CandidateSieve, runnerUpTexts } from './redaction/candidates';
import { findSecrets } from './redaction/find-secrets';
import { Redactor } from './redaction/redactor';
import { remainsOf } from './shrunk-request';

/** A marker such as `<arg_key:opensource>` reads like a key with its value. */
const MARKER_ENDS = [...DIALECT_MARKERS].flatMap((marker) => /key:(.+>)$/.exec(marker)?.[1] ?? []);

export interface RedactionOptions {
  redact?: boolean;
  /** More to replace: texts as they are, and regular expressions. */
  texts?: readonly string[];
  patterns?: readonly string[];
  /** The texts of replacements that the user has undone. */
  keep?: readonly string[];
}

function* textsOf(turn: AnalysedTurn, evidence: Evidence): Generator<string> {
  const {
    request,
    server,
    settings,
    prompt,
    grammar,
    header: opening,
    end,
    notes,
    experiments,
    message,
  } = turn;
  const { reply, rawText, garbage, log } = evidence;
  yield* [
    request?.body ?? '',
    request?.path ?? '',
    prompt ?? '',
    turn.text,
    rawText,
    grammar?.text ?? '',
    message?.reasoning ?? '',
    message?.content ?? '',
  ];
  yield (message?.calls ?? []).map((call) => call.arguments).join('\n');
  // Tag dialects put a value on a line of its own, away from the name that gives it away.
  yield turn.calls
    .flatMap(({ values }) => values.map(({ path, text }) => `${path.at(-1) ?? ''}: ${JSON.stringify(text)}`))
    .join('\n');
  yield JSON.stringify([
    server,
    settings,
    opening,
    end,
    notes,
    experiments,
    reply.errors,
    garbage,
    grammar?.triggers,
    [...evidence.gapReasons],
    [...reply.breaches],
  ]);
  // A run's text goes on from its lead, and a secret may lie across the two.
  for (const { lead, runs } of experiments) yield* runs.map(({ text }) => lead + text);
  // A finding may quote another turn, such as a call's result.
  yield turn.findings.flatMap(({ evidence: lines }) => lines).join('\n');
  yield log.vocabulary.texts().join('\n');
}

export async function redactionFor(
  turn: AnalysedTurn,
  evidence: Evidence,
  shrunk: string | undefined,
  machine: Machine,
  { redact = true, texts, patterns, keep = [] }: RedactionOptions,
): Promise<Pick<Exporting, 'redactor' | 'sieve'>> {
  const isHidden = ({ text }: { text: string }): boolean => !keep.includes(text);
  const searched = redact ? [...textsOf(turn, evidence), shrunk ?? ''] : [];
  const found = await findSecrets(searched, { ...(redact && machine), texts, patterns });
  const secrets = found.filter(
    ({ kind, text }) => kind !== 'key' || !MARKER_ENDS.some((end) => text.startsWith(end)),
  );
  const remains =
    shrunk === undefined ? [] : remainsOf(secrets.filter(isHidden), turn.request?.body ?? '', shrunk);
  const redactor = new Redactor([...secrets, ...remains], keep);
  // Runners-up in a row are mostly nonsense, so what they spell is held against candidates only.
  const unwritten = await findSecrets(redact ? runnerUpTexts(evidence.log) : [], { patterns });
  return { redactor, sieve: new CandidateSieve([...redactor.secrets, ...unwritten.filter(isHidden)]) };
}
