/** What checking one value against one schema gives. It names no absolute path, so that it can be used again. */
import type { ArgumentPath } from '../../dialects/types';
import type { Work } from './work';

export type PathSegment = string | number;

export interface UnmetDemand {
  keyword: string;
  /** Completes "It is …, and". */
  demand: string;
  value: unknown;
  /** For `enum`, the values that would do, and for `type`, the types. */
  allowed?: readonly unknown[];
  /** For a key that is missing, or is not in the schema. */
  key?: string;
}

export interface Violation extends UnmetDemand {
  path: ArgumentPath;
}

export class Misfit {
  readonly problems: UnmetDemand[] = [];
  /** A part with no step is about this same value. */
  readonly parts: { step: PathSegment | null; misfit: Misfit }[] = [];
  wrongType = false;
  /** The problems of this value itself, and those at any depth. */
  own = 0;
  total = 0;

  addProblem(problem: UnmetDemand): this {
    this.problems.push(problem);
    this.wrongType ||= problem.keyword === 'type';
    this.own++;
    this.total++;
    return this;
  }

  addPart(step: PathSegment | null, misfit: Misfit): this {
    this.parts.push({ step, misfit });
    this.total += misfit.total;
    if (step === null) {
      this.wrongType ||= misfit.wrongType;
      this.own += misfit.own;
    }
    return this;
  }
}

/** `unsure` where nothing is wrong in what could be checked. It must not count as met under `not` or `oneOf`. */
export type SchemaFit = Misfit | 'met' | 'unsure';

/** Gathers demands that must all hold. */
export class Demands {
  verdict: SchemaFit = 'met';

  add(verdict: SchemaFit, step: PathSegment | null = null): void {
    if (verdict instanceof Misfit) this.misfit().addPart(step, verdict);
    else if (this.verdict === 'met') this.verdict = verdict;
  }

  fail(problem: UnmetDemand): void {
    this.misfit().addProblem(problem);
  }

  private misfit(): Misfit {
    return this.verdict instanceof Misfit ? this.verdict : (this.verdict = new Misfit());
  }
}

export function misfitAt(path: ArgumentPath, problem: UnmetDemand): Misfit {
  return path.reduceRight(
    (inner, step) => new Misfit().addPart(step, inner),
    new Misfit().addProblem(problem),
  );
}

/** The first `limit`, outermost first. A misfit that is reached by several routes is read once. */
export function violationsOf(root: Misfit, limit: number, work?: Work): Violation[] {
  const found: Violation[] = [];
  const path: PathSegment[] = [];
  const collect = (misfits: Set<Misfit>): void => {
    const inner = new Map<PathSegment, Set<Misfit>>();
    for (const { problems, parts } of misfits) {
      work?.spend(1 + parts.length);
      for (const problem of problems.slice(0, limit - found.length))
        found.push({ ...problem, path: [...path] });
      for (const { step, misfit } of parts) {
        if (step === null) misfits.add(misfit);
        else if (inner.has(step) || inner.size < limit)
          inner.set(step, (inner.get(step) ?? new Set()).add(misfit));
      }
    }
    for (const [step, below] of inner) {
      if (found.length >= limit) return;
      path.push(step);
      collect(below);
      path.pop();
    }
  };
  collect(new Set([root]));
  return found;
}
