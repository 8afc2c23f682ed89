import { uncheckedIn } from '../rules/unchecked';
import { failureOf, outcomeOf } from '../turn/outcome';
import { PARSED_ONLY } from '../dialects/registry';
import type { RuleContext } from '../rules/rule';
import { runRules } from '../rules/run';
import { serverMake } from '../apis/server-make';
import { asString } from '../base/json';
import type { GrammarRecord, TraceRecord } from '../trace/records';
import { capabilitiesOf } from '../trace/capabilities';
import { whyCannotAsk } from '../turn/askable';
import { Evidence } from '../turn/evidence';
import { Contests, GrammarWalk } from '../turn/grammar-walk';
import { describeDelivery } from '../turn/delivery/describe';
import { DialectChoice } from '../turn/dialect-choice';
import { exportedFindings, exportedNotes } from './exported';
import { withVerdicts } from './exported-verdicts';
import { turnNotes } from '../turn/notes';
import type { AnalysisOptions } from '../turn/options';
import { Reading } from '../turn/reading';
import { ColumnTokenTable } from '../turn/token-table';
import type { AnalysedTurn, Delivery } from '../turn/types';

/** Shared by all turns, so that a turn which is read again never repeats an earlier `layout`. */
let layouts = 0;

/** Checks that take less than this are never put off. Others rest for some times their cost. */
const CHEAP_CHECKS_MS = 5;
const REST_FACTOR = 20;

/** The parts of a result that read the whole turn. */
type WholeTurnChecks = Pick<AnalysedTurn, 'findings' | 'unknownTokens' | 'layout'>;

/** Folds records into an analysed turn. Each stage takes in only what is new, live and in replay alike. */
export class TurnAnalysis {
  readonly evidence = new Evidence();
  private readonly dialects: DialectChoice;
  private reading: Reading | null = null;
  private walked: { walk: GrammarWalk; grammar: GrammarRecord; layout: number } | null = null;
  private contests: { list: Contests; basis: unknown[] } | null = null;
  private layout = 0;
  private seen = { revision: 0, vocabulary: 0, count: 0, raw: 0 };
  private latest: AnalysedTurn | null = null;
  private latestDraft: AnalysedTurn | null = null;
  private checked: { checks: WholeTurnChecks; restUntil: number } | null = null;

  constructor(readonly options: AnalysisOptions = {}) {
    this.dialects = new DialectChoice(this.evidence, options.dialect);
  }

  get ended(): boolean {
    return this.evidence.end !== null;
  }

  push(record: TraceRecord): void {
    this.evidence.push(record);
    this.latest = this.latestDraft = null;
  }

  result(): AnalysedTurn {
    return (this.latest ??= this.analyse());
  }

  /** For a live view: all tokens, but in a long unfinished turn the findings of a moment ago. */
  draft(): AnalysedTurn {
    if (this.latest || !this.checksRest) return this.result();
    return (this.latestDraft ??= this.analyse(this.checked?.checks));
  }

  /** The last draft had old findings, and the next would have new ones. */
  get draftIsStale(): boolean {
    return this.latest === null && this.latestDraft !== null && !this.checksRest;
  }

  private get checksRest(): boolean {
    return !this.ended && performance.now() < (this.checked?.restUntil ?? 0);
  }

  /** For asking of this turn what a rule would. */
  ruleContext(): RuleContext {
    const turn = this.result();
    const reading = this.currentReading();
    return {
      turn,
      evidence: this.evidence,
      reading,
      contested: this.contested(reading, this.currentWalk(reading)),
    };
  }

  private analyse(earlier?: WholeTurnChecks): AnalysedTurn {
    const { evidence } = this;
    const { log, reply } = evidence;
    const reading = this.currentReading();
    const { spans, calls } = reading.advance(this.ended);
    if (reading.revision !== this.seen.revision) this.layout = ++layouts;
    this.seen = {
      revision: reading.revision,
      vocabulary: log.vocabulary.revision,
      count: log.count,
      raw: evidence.rawText.length,
    };

    if (evidence.gapReasons.size > 0) {
      for (const gap of reading.text.gaps) gap.reason = evidence.gapReasons.get(gap.first) ?? null;
    }
    const walk = this.currentWalk(reading);
    const { finishReason } = reply.message;
    const { ranges, wakesAt } = reading.sleepingRanges({ spans, calls });
    const delivered = calls.find(
      ({ name, inReasoning }) => !inReasoning && name === reply.message.calls[0]?.name,
    );
    if (walk) walk.doubtfulFrom = wakesAt ?? Infinity;
    if (walk) walk.awakeAt = delivered?.values[0]?.start ?? Infinity;
    walk?.advance(reading.text, ranges, finishReason !== null && finishReason !== 'length');
    const contested = this.contested(reading, walk);
    const kept = earlier?.layout === this.layout ? earlier : undefined;
    const started = performance.now();
    // Without IDs, no token can be asked for.
    const hasIds = !capabilitiesOf(evidence.server).has('continues-text');
    let delivery: Delivery | undefined;
    const turn: AnalysedTurn = {
      header: evidence.header,
      request: evidence.request,
      responseId: evidence.responseId,
      server:
        evidence.server ?? (reply.model ? { type: 'server', flavor: 'unknown', model: reply.model } : null),
      serverMake: serverMake(evidence.server, reply.make),
      settings: evidence.settings,
      prompt: evidence.prompt,
      grammar: evidence.grammar,
      end: evidence.end,
      tokensPerSecond: reply.tokensPerSecond,
      dialect: reading.dialect?.id ?? PARSED_ONLY,
      text: reading.text.text,
      textInferred: !log.hasObserved && reading.text.hasImplied,
      layout: this.layout,
      tokens: new ColumnTokenTable(log, reading.text, walk ?? (evidence.mayHaveGrammar ? 'unknown' : 'none')),
      spans,
      calls,
      message: reply.started ? reply.message : null,
      guard: evidence.guard,
      delivery: () => (delivery ??= describeDelivery(context)),
      findings: [],
      outcome: outcomeOf(evidence, reading.text.text, spans, calls),
      failure: failureOf(evidence),
      original: evidence.original,
      unchecked: [],
      usage: evidence.usage,
      context: evidence.context,
      experiments: evidence.experiments,
      unknownTokens: kept?.unknownTokens ?? (hasIds ? log.countUnknown() : 0),
      cannotAsk: whyCannotAsk(evidence),
      notes: turnNotes(evidence, walk, calls.length > 0),
    };
    if (evidence.verdicts) Object.assign(turn, withVerdicts(turn, evidence.verdicts));
    const context: RuleContext = { turn, evidence, reading, contested };
    turn.unchecked = uncheckedIn(context, this.options);
    const { exported } = evidence;
    if (exported) {
      const findings = exportedFindings(exported, context, this.options);
      return { ...turn, findings, notes: [...exportedNotes(exported, findings), ...turn.notes] };
    }
    if (kept) return { ...turn, findings: kept.findings };
    const checks = { ...turn, findings: runRules(context, this.options) };
    const cost = performance.now() - started;
    this.checked = cost < CHEAP_CHECKS_MS ? null : { checks, restUntil: started + cost * REST_FACTOR };
    return checks;
  }

  private contested(reading: Reading, walk: GrammarWalk | null): readonly number[] {
    const { log } = this.evidence;
    const basis = [this.layout, walk, walk?.misfit, log.vocabulary.revision];
    if (!this.contests?.basis.every((part, at) => part === basis[at]))
      this.contests = { list: new Contests(log, walk), basis };
    this.contests.list.advance(reading.text.count);
    return this.contests.list.positions;
  }

  private currentReading(): Reading {
    const { log, rawText } = this.evidence;
    const firstChanged = log.takeFirstChanged();
    const dialect = this.dialects.choose(firstChanged);
    const { reading, seen } = this;
    const grew = log.count !== seen.count;
    const stillHolds =
      reading?.dialect === dialect &&
      !reading.isRefuted &&
      firstChanged >= reading.text.count &&
      !(grew && (reading.ended || (reading.text.tookRest && log.hasObserved))) &&
      !(rawText.length !== seen.raw && (reading.ended || reading.text.hasImplied)) &&
      !(reading.ended && log.vocabulary.revision !== seen.vocabulary);
    if (stillHolds) return reading;
    this.layout = ++layouts;
    return (this.reading = new Reading(dialect, this.evidence));
  }

  private currentWalk({ dialect }: Reading): GrammarWalk | null {
    const { grammar, log, server, settings } = this.evidence;
    if (grammar === null) return null;
    if (this.walked?.grammar !== grammar || this.walked.layout !== this.layout) {
      const walk = new GrammarWalk(grammar, log, {
        endTexts: new Set([...(dialect?.endOfTurn ?? []), server?.eosToken ?? '']),
        sleepsInReasoning:
          grammar.generationPrompt !== undefined || /^peg/.test(asString(settings.chat_format) ?? ''),
        trustImplied: dialect !== null,
      });
      this.walked = { walk, grammar, layout: this.layout };
    }
    return this.walked.walk;
  }
}

export function analyseRecords(records: Iterable<TraceRecord>, options?: AnalysisOptions): AnalysedTurn {
  const analysis = new TurnAnalysis(options);
  for (const record of records) analysis.push(record);
  return analysis.result();
}
