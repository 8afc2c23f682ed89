import type { JsonObject } from '../../base/json';
import type { Tree } from './tree';

/** One agent's way of saving a conversation. */
export interface AgentForm {
  /** Whether this outermost object proves the form. */
  recognises(entry: JsonObject): boolean;
  /** The reader gets every object from that one on. */
  open(tree: Tree): { add(entry: JsonObject): void };
}
