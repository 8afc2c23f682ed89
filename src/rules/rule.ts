import type { CallResult } from '../conversation/history';
import type { LinkedTurn } from '../conversation/links';
import type { Call } from '../dialects/types';
import type { TurnContext } from '../turn/context';
import type { Cause, Finding, MessageParts, Note, TextPair } from '../turn/types';
import type { AdviceStep } from './advice/steps';

export type RuleContext = TurnContext;

type PlaceField = 'token' | 'range' | 'call' | 'tool' | 'argument';
type Details = 'cause' | 'emitted' | 'meant' | 'stray';

/** A finding as a rule gives it. `token` and `tool` follow from `range` and `call` where it leaves them out. */
export interface DraftFinding
  extends
    Omit<MessageParts, 'pairs'>,
    Pick<Finding, 'severity'>,
    Partial<Pick<Finding, PlaceField | Details>> {
  kind: string;
  evidence?: (string | TextPair)[];
}

/** A turn and its parent. */
export type TurnPair = Record<'before' | 'now', Pick<TurnContext, 'turn' | 'evidence'>>;

export interface Rule {
  id: string;
  title: string;
  /** What to try, the likeliest cure first. A finding's kind, or else its cause, may choose other steps. */
  advice: readonly AdviceStep[];
  adviceByKind?: Readonly<Record<string, readonly AdviceStep[]>>;
  adviceByCause?: Readonly<Partial<Record<Cause, readonly AdviceStep[]>>>;
  /** The rules whose findings this one's fault brings about, in the same call or in the turn as a whole. */
  consequences?: readonly string[];
  /** Its consequences may be in any call. */
  spansCalls?: true;
  /** Its findings are the consequence of whatever else is wrong with the same call. */
  followsAnyFault?: true;
  /** It finds forced tokens, which belong to a fault that comes just after them. */
  findsForcedTokens?: true;
  /** Findings of these kinds say what went wrong better than any earlier rule's, and so give the headline. */
  leadingKinds?: readonly string[];
  /** Its message is the error that ended the turn, which a comparison shows among the servers' facts. */
  reportsServerError?: true;
  /** It finds nothing that the model wrote, so no experiment on a token can explain it. */
  unprovable?: true;
  /**
   * Where a proof looks for the fault, if not in a value that the model wrote. `ending`: the reply stops, and its last
   * token is sound. `prompt`: the model was not shown something. `delivery`: the same message can be sent rightly.
   * `name`: any call of that tool has it.
   */
  liesIn?: 'ending' | 'prompt' | 'delivery' | 'name';
  /** What a reply needs to be right, besides having no fault: a `call`, or the text that was `meant`. */
  rightNeeds?: 'call' | 'meant';
  /** Lazy, so that the runner can stop a rule that has said enough. */
  check?(context: RuleContext): Iterable<DraftFinding>;
  /** For a rule across turns, which sees only their digests. */
  checkLink?(turn: LinkedTurn): Iterable<DraftFinding>;
  /** Reading a turn's parent again is dear, so `checkPair` runs only where this asks for it. */
  needsPair?(turn: LinkedTurn): boolean;
  checkPair?(turn: LinkedTurn, pair: TurnPair): Iterable<DraftFinding>;
  /** A result comes after its turn was read, so `checkResult` runs only where this asks for the turn again. */
  needsResult?(result: CallResult): boolean;
  checkResult?(context: RuleContext, call: Call, result: CallResult): Iterable<DraftFinding>;
  /** What it could not check in this finished turn. A turn is called clean only apart from these. */
  skipped?(context: RuleContext): Iterable<Note>;
}
