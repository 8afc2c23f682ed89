/** What a proof examines, and the form of a change that it tries. */
import type { JsonObject } from '../../base/json';
import type { HookSpec, MendedTemplate } from '../../trace/fix';
import type { AnalysedTurn, Cause, Finding } from '../../turn/types';
import type { TrialRequest } from '../trials/request';

export type Change = {
  layer: Cause;
  /** Unique among a proof's changes. Such as `dry_multiplier: 0`, between backticks. */
  label: string;
  /** What the user must know to make the change. */
  note?: string;
  /** It switches off what the server does not show, and may not even have. */
  isGuess?: boolean;
  /** It works round a fault of any layer, so it names none. It is tried only if the proxy can make no other cure. */
  isLastResort?: boolean;
  /** It takes over the work of a layer that fails every call. So no other change can help, and the model may still slip. */
  takesOver?: boolean;
  /** The lasting cure, if this change is one. */
  template?: MendedTemplate;
  /** One trial of it may cure the server, so the request is counted as it is before that, and nothing is tried after a cure. */
  clearsCache?: boolean;
} & (
  | /** If it cures the fault, these very hooks are the fix that Apply applies. */ {
      hooks: HookSpec[];
      request?: never;
    }
  | /** For a change that only the agent can make. */ { request: TrialRequest; hooks?: never }
);

export interface Suspect {
  turn: AnalysedTurn;
  finding: Finding;
  request: TrialRequest;
  /** The turn's own, over the defaults of the server that is asked. */
  settings: JsonObject;
  /** The model's own tokens hold the fault, so it does not matter how they are delivered or how many may follow. */
  isInTokens: boolean;
  /** The server took some tokens from a draft, by speculative decoding. */
  wasDrafted: boolean;
}
