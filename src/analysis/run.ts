/** The turns of one transcript, linked, with what only their neighbours can tell of each. */
import { quote } from '../base/quote';
import { digestOf, type TurnDigest } from '../conversation/digest';
import { type LinkedTurn, Linker, resultsOf } from '../conversation/links';
import { groupFaults, type Story, type StoryTurn, tellTurn } from '../conversation/story';
import { withResult } from '../rules/conversation/results';
import { RULES, ruleById } from '../rules/registry';
import type { DraftFinding, Rule, TurnPair } from '../rules/rule';
import { groupShown, findingOf } from '../rules/run';
import type { Evidence } from '../turn/evidence';
import type { AnalysisOptions } from '../turn/options';
import type { AnalysedTurn, Finding } from '../turn/types';

/** What a turn's findings were made from, so that the same array is given until one of them changes. */
interface Judged {
  basis: unknown[];
  findings: readonly Finding[];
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

  /** The turn's own findings, weighed by its results, and those across turns. */
  findings(id: string, own: readonly Finding[]): readonly Finding[] {
    const turn = this.linked(id);
    if (turn === undefined) return own;
    const ofPair = this.ofPairs.get(turn.digest);
    const basis = [turn.digest, turn.parent?.digest, turn.children.at(-1)?.digest, ofPair];
    const known = this.judged.get(own);
    if (known?.basis.every((part, at) => part === basis[at])) return known.findings;
    const results = resultsOf(turn);
    const { calls } = turn.digest.reply;
    const weighed = own.map((finding) => {
      const call = calls[finding.call ?? -1];
      return call?.name === finding.tool
        ? withResult(finding, results[finding.call ?? -1] ?? null, call.texts.length === 1)
        : finding;
    });
    const across = groupShown(
      [...findingsBy((rule) => rule.checkLink?.(turn)), ...(ofPair?.findings ?? [])],
      this.options,
    );
    const isSame = across.length === 0 && weighed.every((finding, at) => finding === own[at]);
    const findings = isSame ? own : [...weighed, ...across];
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
    return { turns, unread: ids.length - turns.length, groups: groupFaults(turns, groupName) };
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
