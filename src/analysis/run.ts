/** The turns of one transcript, linked, with what only their neighbours can tell of each. */
import { quote } from '../base/quote';
import { digestOf, type TurnDigest } from '../conversation/digest';
import type { CallResult } from '../conversation/history';
import { type LinkedTurn, Linker } from '../conversation/links';
import { resultsOfWritten } from '../conversation/results';
import { groupFaults, type Story, type StoryTurn, tellTurn } from '../conversation/story';
import { sumOfTimes } from '../conversation/time';
import { weighed } from '../rules/conversation/weigh';
import { group } from '../rules/group';
import { RULES, ruleById } from '../rules/registry';
import type { DraftFinding, Rule, RuleContext, TurnPair } from '../rules/rule';
import { groupShown, findingOf } from '../rules/run';
import type { Evidence } from '../turn/evidence';
import type { AnalysisOptions } from '../turn/options';
import type { AnalysedTurn, Finding } from '../turn/types';

/** What a turn's findings were made from, so that the same array is given until one of them changes. */
interface Judged {
  basis: unknown[];
  findings: readonly Finding[];
}

/** What the rules made of a turn's results. */
interface OfResults {
  results: (CallResult | null)[];
  /** `null` until they have seen the turn. */
  findings: Finding[] | null;
}

function groupName(key: string): string {
  const [rule = '', ...stray] = key.split(' ');
  return stray.length > 0 ? `Stray ${quote(stray.join(' '))}` : (ruleById(rule)?.title ?? rule);
}

export class Run {
  private readonly digests = new Map<string, TurnDigest>();
  /** `null` after a change that is not a new last turn. */
  private linker: Linker | null = new Linker();
  private readonly ofPairs = new WeakMap<TurnDigest, { parent: string; findings: Finding[] }>();
  private readonly ofResults = new WeakMap<TurnDigest, OfResults>();
  private readonly judged = new WeakMap<readonly Finding[], Judged>();

  /** `order` gives the IDs of all turns, read or not. */
  constructor(
    private readonly order: () => string[],
    private readonly options: AnalysisOptions = {},
  ) {}

  /** `previous` is the ID of the turn before it. */
  add(id: string, previous: string | undefined, turn: AnalysedTurn, evidence: Evidence): void {
    const digest = digestOf(turn, evidence);
    this.digests.set(id, digest);
    if (this.linker?.last?.id === previous && !this.linker?.turns.has(id)) this.linker?.add(id, digest);
    else this.linker = null;
  }

  delete(id: string): void {
    if (this.digests.delete(id)) this.linker = null;
  }

  clear(): void {
    this.digests.clear();
    this.linker = null;
  }

  linked(id: string): LinkedTurn | undefined {
    return this.links().turns.get(id);
  }

  /** The parent's ID, if a rule has yet to see the two turns whole. */
  wantsPair(id: string): string | undefined {
    const turn = this.linked(id);
    if (
      !turn?.parent ||
      turn.digest.outcome === null ||
      this.ofPairs.get(turn.digest)?.parent === turn.parent.id
    )
      return undefined;
    return RULES.some((rule) => rule.needsPair?.(turn)) ? turn.parent.id : undefined;
  }

  /** `null` where one of the two cannot be read. */
  addPair(id: string, pair: TurnPair | null): void {
    const turn = this.linked(id);
    if (!turn?.parent) return;
    const findings = pair
      ? findingsBy(
          (rule) => (rule.needsPair?.(turn) ? rule.checkPair?.(turn, pair) : undefined),
          pair.now.turn,
        )
      : [];
    this.ofPairs.set(turn.digest, { parent: turn.parent.id, findings: structuredClone(findings) });
  }

  /** Whether a rule has yet to see the turn whole, beside a result of it. */
  wantsResults(id: string): boolean {
    const turn = this.linked(id);
    return turn !== undefined && this.resultsOf(turn).findings === null;
  }

  /** `null` where the turn cannot be read. */
  checkResults(id: string, context: RuleContext | null): void {
    const turn = this.linked(id);
    if (turn === undefined) return;
    const { results } = this.resultsOf(turn);
    const findings = context?.turn.calls.flatMap((call, at) => {
      const result = results[at];
      return RULES.flatMap((rule) =>
        result && rule.needsResult?.(result)
          ? [...(rule.checkResult?.(context, call, result) ?? [])].map((draft) =>
              findingOf(rule, { ...draft, call: at }, context.turn),
            )
          : [],
      );
    });
    this.ofResults.set(turn.digest, { results, findings: structuredClone(findings ?? []) });
  }

  /** The same object while the results are the same. */
  private resultsOf(turn: LinkedTurn): OfResults {
    const results = resultsOfWritten(turn);
    const known = this.ofResults.get(turn.digest);
    if (known?.results.every((result, at) => result === results[at])) return known;
    const isWanted = results.some((result) => result && RULES.some((rule) => rule.needsResult?.(result)));
    const fresh = { results, findings: isWanted ? null : [] };
    this.ofResults.set(turn.digest, fresh);
    return fresh;
  }

  /** The turn's own findings, weighed by its results, and those across turns. */
  findings(id: string, own: readonly Finding[]): readonly Finding[] {
    const turn = this.linked(id);
    if (turn === undefined) return own;
    const ofPair = this.ofPairs.get(turn.digest);
    const ofResults = this.resultsOf(turn);
    const basis = [turn.digest, turn.parent?.digest, ofResults, ofPair];
    const known = this.judged.get(own);
    if (known?.basis.every((part, at) => part === basis[at])) return known.findings;
    const judged = withResults(own, turn.digest, ofResults, this.options);
    const across = groupShown(
      [...findingsBy((rule) => rule.checkLink?.(turn)), ...(ofPair?.findings ?? [])],
      this.options,
    );
    const findings = across.length === 0 ? judged : [...judged, ...across];
    this.judged.set(own, { basis, findings });
    return findings;
  }

  tell(id: string, index: number, findings: readonly Finding[]): StoryTurn | undefined {
    const turn = this.linked(id);
    return turn && tellTurn(turn, index, this.links().sideOf(turn), findings);
  }

  story(findingsAt: (index: number) => readonly Finding[]): Story {
    const ids = this.order();
    const turns = ids.flatMap((id, index) => this.tell(id, index, findingsAt(index)) ?? []);
    const time = sumOfTimes(turns.map((turn) => turn.time));
    return { turns, unread: ids.length - turns.length, groups: groupFaults(turns, groupName), time };
  }

  private links(): Linker {
    if (this.linker !== null) return this.linker;
    const linker = new Linker();
    for (const id of this.order()) {
      const digest = this.digests.get(id);
      if (digest) linker.add(id, digest);
    }
    return (this.linker = linker);
  }
}

/** Gives `own` itself where the results change nothing. */
function withResults(
  own: readonly Finding[],
  { reply, places }: TurnDigest,
  { results, findings }: OfResults,
  options: AnalysisOptions,
): readonly Finding[] {
  const added = groupShown(findings ?? [], options);
  const all = [...own, ...added];
  const changed = own.map((finding) => {
    const [call, result] = [reply.calls[places[finding.call ?? -1] ?? -1], results[finding.call ?? -1]];
    return call && result ? weighed(finding, all, call, result) : finding;
  });
  if (added.length === 0 && changed.every((finding, at) => finding === own[at])) return own;
  const order = ({ rule }: Finding): number => RULES.findIndex(({ id }) => id === rule);
  return group(
    [...changed, ...added]
      .map((finding) => ({ ...finding, under: null }))
      .sort((a, b) => order(a) - order(b)),
  );
}

function findingsBy(
  check: (rule: Rule) => Iterable<DraftFinding> | undefined,
  setUp?: AnalysedTurn,
): Finding[] {
  return RULES.flatMap((rule) =>
    [...(check(rule) ?? [])].map((draft) => ({
      ...findingOf(rule, draft, undefined, setUp),
      id: `${rule.id}@${draft.kind}`,
    })),
  );
}
