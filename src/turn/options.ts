/** A finding that the user does not want to see again. `null` stands for a finding with no tool, or no argument. */
export interface Dismissal {
  rule: string;
  tool: string | null;
  argument: string | null;
}

/** A part that is left out matches any. */
export type DismissalPattern = Pick<Dismissal, 'rule'> & Partial<Dismissal>;

/** The user's say in how turns are read. */
export interface AnalysisOptions {
  /** In place of the detected dialect. `openai` means as the server parsed it. */
  dialect?: string;
  disabledRules?: readonly string[];
  dismissed?: readonly DismissalPattern[];
}
