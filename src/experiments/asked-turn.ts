/** A turn together with the server that is asked about it. */
import { Failure } from '../base/failure';
import type { Evidence } from '../turn/evidence';
import type { AnalysedTurn, TokenDetail } from '../turn/types';
import { dialectById } from '../dialects/registry';
import type { Dialect } from '../dialects/dialect';
import type { Model, Option } from '../backends/backend';
import { askedBody, COMPARED_CANDIDATES, isSameChance } from '../backends/asking-again';
import { backendOf } from '../backends/registry';
import type { Piece } from '../trace/piece';
import { SERVER_NAMES } from '../trace/records';
import type { OpenTurn } from './turn-file';
import type { AnalysisOptions } from '../turn/options';
import type { Upstream } from '../backends/client';

/** What every task that asks the server again needs. */
export interface TaskContext {
  upstream: Upstream;
  /** How the turn is read. */
  analysis?: AnalysisOptions;
  signal: AbortSignal;
  /** Trials wait while this holds, and one that is running starts again afterwards. */
  agentIsBusy?: () => Promise<boolean>;
  /** `fraction` is `null` where the amount of work is not known. */
  onProgress?(message: string, fraction: number | null): void;
}

export class AskedTurn {
  /** The request as the server runs it: a chat request, or a raw one. */
  readonly body: string;
  readonly model: Model;
  readonly evidence: Evidence;

  constructor(
    readonly open: OpenTurn,
    readonly context: TaskContext,
    model?: Model,
  ) {
    const { cannotAsk, server } = this.turn;
    if (cannotAsk !== null) throw new Failure('not-possible', cannotAsk);
    this.evidence = open.analysis.evidence;
    this.body = askedBody(this.turn);
    model ??= backendOf(server).model?.(context, this.body, this.evidence.requestBody ?? {});
    const make = SERVER_NAMES[server?.flavor ?? 'unknown'] ?? 'this server';
    if (!model)
      throw new Failure('not-possible', `This needs token IDs, which are not available from ${make}.`);
    this.model = model;
  }

  get turn(): AnalysedTurn {
    return this.open.analysis.result();
  }

  get dialect(): Dialect | undefined {
    return dialectById(this.turn.dialect);
  }

  /** Asks the server only for a token that the turn does not spell. */
  async spell(id: number): Promise<Piece | null> {
    return this.evidence.log.vocabulary.pieceOf(id) ?? this.model.spell(id);
  }

  /** The IDs before a position, as far as they are known without a break. */
  idsBefore(end: number): number[] {
    const { tokens } = this.turn;
    const ids: number[] = [];
    for (let id; ids.length < end && (id = tokens.at(ids.length).id) !== null;) ids.push(id);
    return ids;
  }

  /** Whether the model's options at a token are those that were recorded. */
  agrees({ candidates }: TokenDetail, options: readonly Option[]): boolean {
    if (this.evidence.reply.postSampling) return true;
    return candidates
      .slice(0, COMPARED_CANDIDATES)
      .every(
        ({ id, p }) => id === null || isSameChance(p, options.find((option) => option.id === id)?.logprob),
      );
  }

  /** Throws unless the server gives the recorded probabilities at the position after `ids`. */
  async confirmServer(ids: readonly number[], ahead = 0): Promise<void> {
    if (this.agrees(this.turn.tokens.detail(ids.length), await this.model.optionsAfter(ids, ahead))) return;
    throw new Failure(
      'not-possible',
      `The server gives other probabilities for token ${ids.length} than the turn has. ` +
        'Ask the server that made the turn, with the same model and template.',
    );
  }
}
