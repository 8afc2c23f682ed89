/** A grammar or trigger that cannot be followed. Its message is one sentence for the user. */
export class GrammarProblem extends Error {}

/** Work is counted in steps and never in time, so that every machine gives the same answer. */
export class Budget {
  spent = 0;

  constructor(
    private readonly limit: number,
    private readonly complaint: string,
  ) {}

  /** A negative amount earns steps. */
  spend(steps: number): void {
    this.spent += steps;
    if (this.spent > this.limit) throw new GrammarProblem(this.complaint);
  }
}
