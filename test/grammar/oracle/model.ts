/** A real server with a model whose ranking of the next token is known exactly. */
import { pieceFromBytes, pieceLabel, type Piece } from '../../../src/trace/piece';
import type { CandidateRecord, TokenRecord } from '../../../src/trace/records';
import { startLlamaServer, type LlamaServer } from '../../support/llama-server';
import { loadScript, type Script } from '../../support/scripted-model';

export type Build = 7423 | 9222;
const DECAY = 0.8;

function labelOf(scripted: string): string {
  const isBytes = /^(<0x[0-9A-F]{2}>)+$/.test(scripted);
  return isBytes ? pieceLabel(pieceFromBytes(Buffer.from(scripted.replace(/<0x|>/g, ''), 'hex'))) : scripted;
}

/** After each piece, the pieces in the order that `rank` gives. */
export function rankedScript(
  pieces: string[],
  rank: (after: string) => string[],
  rest: Partial<Script>,
): Script {
  const row = (after: string) => rank(after).map((piece, place) => [piece, (1 - DECAY) * DECAY ** place]);
  const next = Object.fromEntries(pieces.map((piece) => [piece, Object.fromEntries(row(piece))]));
  return { ...loadScript('prefers-space'), ...rest, next };
}

export class OracleModel {
  private server!: LlamaServer;
  private readonly pieces = new Map<number, Piece>();
  private readonly ids = new Map<string, number>();
  private readonly rows = new Map<number, CandidateRecord[]>();

  private constructor(
    private readonly build: Build,
    readonly script: Script,
  ) {}

  static async start(build: Build, script: Script): Promise<OracleModel> {
    const model = new OracleModel(build, script);
    await model.launch();
    await model.readVocabulary();
    return model;
  }

  stop(): Promise<void> {
    return this.server.stop();
  }

  idOf(piece: string): number {
    const id = this.ids.get(labelOf(piece));
    if (id === undefined) throw new Error(`The model has no token ${JSON.stringify(piece)}.`);
    return id;
  }

  /** Throws where the server gives no answer. A grammar with no way on can crash it, and it is then started again. */
  async post(path: string, body: object): Promise<string> {
    let response: Response;
    let text: string;
    try {
      response = await fetch(this.server.url + path, {
        method: 'POST',
        body: JSON.stringify(body),
        signal: AbortSignal.timeout(20_000),
      });
      text = await response.text();
    } catch (cause) {
      await this.stop();
      await this.launch();
      throw new Error('The server crashed.', { cause });
    }
    if (!response.ok) throw new Error(text);
    return text;
  }

  /** Every token with its whole row of candidates, as a fully recovered turn has them. */
  tokenRecords(after: string, ids: number[]): TokenRecord[] {
    return ids.map((id, index) => {
      const candidates = this.rows.get(ids[index - 1] ?? this.idOf(after)) ?? [];
      const logprob = candidates.find((candidate) => candidate.id === id)?.logprob ?? -24;
      return {
        type: 'token',
        origin: 'observed',
        index,
        id,
        piece: this.pieces.get(id),
        logprob,
        candidates,
      };
    });
  }

  private async launch(): Promise<void> {
    const { build, script } = this;
    this.server = await startLlamaServer({
      build,
      script,
      args: ['-v', '--log-disable', '-np', '1', '--cache-ram', '0'],
      env: { GGML_NO_BACKTRACE: '1' },
    });
  }

  private async readVocabulary(): Promise<void> {
    const probe = { prompt: [97], n_predict: 1, n_probs: 1000, grammar: 'root ::= "a"' };
    const [{ top_logprobs: all }] = JSON.parse(
      await this.post('/completion', probe),
    ).completion_probabilities;
    for (const { id, bytes } of all) {
      const piece =
        bytes.length > 0
          ? pieceFromBytes(bytes)
          : JSON.parse(await this.post('/detokenize', { tokens: [id] })).content;
      this.pieces.set(id, piece);
      this.ids.set(typeof piece === 'string' ? piece : pieceLabel(piece), id);
    }
    for (const [after, row] of Object.entries(this.script.next)) {
      const candidates = Object.entries(row).map(([piece, p]) => {
        const id = this.idOf(piece);
        return { id, piece: this.pieces.get(id)!, logprob: Math.log(p) };
      });
      this.rows.set(this.idOf(after), candidates);
    }
  }
}
