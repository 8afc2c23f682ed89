/** The text of control tokens, which frames leave empty. Asking for it runs no model and takes no slot. */
import { asArray, asCount, asObject, asString, isDefined, type JsonObject } from '../../base/json';
import type { PieceRecord } from '../../trace/records';
import { askJson, forModel, type Upstream } from '../client';
import { capabilitiesOf } from '../../trace/capabilities';
import type { ServerFacts } from '../backend';

const MAX_PIECES = 64;
const MARKERS = /<[^<>\s]{1,60}>|\[\/?[A-Z_]{2,30}\]/g;

export interface VocabularySource {
  upstream: Upstream;
  /** Only on a router. */
  model: string | undefined;
  signal: AbortSignal;
}

async function ask(
  { upstream, model, signal }: VocabularySource,
  path: string,
  body: JsonObject,
): Promise<JsonObject> {
  const answer = await askJson(upstream, forModel(path, model), signal, JSON.stringify({ model, ...body }));
  return asObject(answer) ?? {};
}

/** What is known of one model. A question that fails costs only its answer, and is asked again later. */
export class ControlTokens {
  private readonly pieces = new Map<number, string>();
  private readTemplate = false;

  records(): PieceRecord[] {
    return [...this.pieces].map(([id, piece]) => ({ type: 'piece', id, piece }));
  }

  /** The end token, and each marker of the chat template that is one token. */
  async learnMarkers({ server }: ServerFacts, asking: VocabularySource): Promise<void> {
    if (this.readTemplate) return;
    const named = [server.eosToken, ...(server.template?.match(MARKERS) ?? [])];
    const markers = [...new Set(named.filter(isDefined).filter(Boolean))].slice(0, MAX_PIECES);
    // Where the server names no pieces, each marker would take a request.
    const content = capabilitiesOf(server).has('tokenize-pieces') ? markers.join('\n') : server.eosToken;
    if (!content) return;
    const answer = await ask(asking, '/tokenize', { content, with_pieces: true }).catch(() => undefined);
    this.readTemplate = answer !== undefined;
    const tokens = asArray(answer?.tokens);
    for (const token of tokens) {
      const id = asCount(asObject(token)?.id ?? token);
      const piece = asString(asObject(token)?.piece) ?? (tokens.length === 1 ? content : '');
      if (id !== undefined && markers.includes(piece)) this.pieces.set(id, piece);
    }
  }

  async learnPreserved(settings: JsonObject | undefined, asking: VocabularySource): Promise<void> {
    const ids = asArray(settings?.preserved_tokens).map(asCount).filter(isDefined).slice(0, MAX_PIECES);
    for (const id of ids.filter((one) => !this.pieces.has(one))) {
      const answer = await ask(asking, '/detokenize', { tokens: [id] }).catch(() => undefined);
      if (answer === undefined) return;
      const piece = asString(answer.content);
      if (piece) this.pieces.set(id, piece);
    }
  }
}
