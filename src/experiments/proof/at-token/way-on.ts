import type { JsonObject } from '../../../base/json';
import type { Piece } from '../../../trace/piece';
import type { FaultAtToken } from './fault';

/** They differ by the chance of what the server does not show. */
export interface Odds {
  least: number;
  most: number;
}

export interface Written {
  text: string;
  /** The model ended its turn. */
  ended: boolean;
}

/** A model that is brought back to a position of a turn, by token IDs or by text. No grammar is at work in it. */
export interface WayOn {
  /** The position. */
  start: number;
  /** Whether a grammar may have been at work there in the turn. */
  mayHaveGrammar: boolean;
  /** The turn's sampler settings, as far as they can be sent. */
  ownSampler: JsonObject;
  /** A setting that was on in the turn, and is not among those. */
  unsent?: string;
  /** The token that the model puts first now. A control token has only its ID. */
  favourite: { id?: number; piece: Piece | null } | undefined;
  /** Nothing where the model took another way before the position. */
  write(settings: JsonObject, length: number): Promise<Written | undefined>;
  /** Nothing where it cannot tell. */
  odds(fault: FaultAtToken, settings: JsonObject): Promise<Odds | undefined>;
}
