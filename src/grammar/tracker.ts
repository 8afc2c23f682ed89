/** Follows one turn through its grammar, token by token, as the server's sampler does. */
import type { GrammarSpec } from '../trace/records';
import { STEPS_PER_CHAR, TOO_AMBIGUOUS, Automaton, tokenBudget } from './automaton';
import { Budget, GrammarProblem } from './budget';
import { ImpliedReader } from './implied';
import {
  MatchPosition,
  NONE,
  oneOf,
  UNKNOWN,
  VIOLATED,
  WAITING,
  positionAt,
  type Transition,
} from './position';
import { TriggerWatch, type TriggerReplay, type TriggerResult } from './triggers';
import type { GrammarPosition, GrammarToken } from './types';
import { LRUCache } from 'lru-cache';
import { parseGrammar } from './parser';
import { NO_PARTIAL } from './utf8';
import { formatCount } from '../base/quote';

const STEPS_PER_TURN = 1_000_000;

interface CompiledGrammar {
  automaton: Automaton;
  start: MatchPosition;
}

/** An agent sends the same tools with every turn, so the last few grammars are kept with all that they have learnt. */
const recent = new LRUCache<string, CompiledGrammar | GrammarProblem>({ max: 4 });

function compile(text: string): CompiledGrammar | GrammarProblem {
  try {
    const automaton = new Automaton(parseGrammar(text));
    const set = automaton.setOf(automaton.table.start(automaton.grammar.root), tokenBudget());
    if (!set) return new GrammarProblem('The grammar matches no text at all.');
    return {
      automaton,
      start: positionAt({ automaton, positions: new Map() }, { set, partial: NO_PARTIAL }),
    };
  } catch (error) {
    if (error instanceof GrammarProblem) return error;
    throw error;
  }
}

/** Throws a `GrammarProblem` for a grammar that cannot be followed. */
function startOf(text: string): MatchPosition {
  const kept = recent.get(text);
  const compiled =
    kept instanceof GrammarProblem || kept?.automaton.exhausted === false ? kept : compile(text);
  recent.set(text, compiled);
  if (compiled instanceof GrammarProblem) throw compiled;
  return compiled.start;
}

export class GrammarTracker {
  /** While `watch` is set, this is the grammar's start. */
  private current: GrammarPosition = NONE;
  private watch: TriggerWatch | null = null;
  /** Where an older build would stand, until the tokens show which kind of build this is. */
  private rival: MatchPosition | null = null;
  private asleep = false;
  private failure: string | null = null;
  /** Implied text that no observed token has borne out yet. */
  private unconfirmed: { from: MatchPosition; text: string } | null = null;
  private readonly budget = new Budget(
    STEPS_PER_TURN,
    `The grammar is too ambiguous to follow: the turn took over ${formatCount(STEPS_PER_TURN)} steps and ${STEPS_PER_CHAR} a character.`,
  );
  private readonly implied: ImpliedReader;

  constructor(private readonly spec: GrammarSpec) {
    this.implied = new ImpliedReader(spec.triggers, this.budget);
    if (spec.text === '') return;
    try {
      const start = startOf(spec.text);
      if (spec.lazy) this.watch = new TriggerWatch(spec.triggers);
      // The server fails a request whose grammar refuses the prompt it is fed, so such a grammar was fed none.
      const prompted = spec.lazy ? start : (this.implied.exact(start, spec.generationPrompt ?? '') ?? start);
      this.current = prompted === 'unknown' ? UNKNOWN : prompted;
    } catch (error) {
      this.giveUp(error);
    }
  }

  /** Why the grammar cannot be followed, in one sentence. */
  get problem(): string | null {
    return this.failure;
  }

  /** Before the next token. */
  get position(): GrammarPosition {
    if (!(this.current instanceof MatchPosition)) return this.current;
    return this.watch || this.asleep ? WAITING : this.rival ? UNKNOWN : this.current;
  }

  /** `position`, given the token that comes next. Implied text may really have ended in any whitespace that lets it. */
  positionBefore(token: GrammarToken): GrammarPosition {
    const { position, unconfirmed, implied } = this;
    if (!unconfirmed || !(position instanceof MatchPosition)) return position;
    const fits = (ending: MatchPosition): boolean => ending.permission(token) !== 'masked';
    try {
      const { from, text } = unconfirmed;
      const likeliest = fits(position) ? position : implied.tolerant(from, text, token);
      if (!likeliest) return UNKNOWN;
      const bare = text === text.trimEnd() ? position : (implied.tolerant(from, text.trimEnd()) ?? position);
      return oneOf(
        likeliest,
        implied.withMoreLayout(bare).filter((ending) => ending !== likeliest && fits(ending)),
      );
    } catch (error) {
      this.giveUp(error);
      return UNKNOWN;
    }
  }

  /** A lazy grammar neither sees nor masks the tokens of reasoning, the closing marker included. */
  setReasoning(inside: boolean): void {
    this.asleep = inside && this.spec.lazy;
  }

  accept(token: GrammarToken): void {
    const { current } = this;
    if (this.asleep || !(current instanceof MatchPosition)) return;
    try {
      if (this.watch) this.wake(this.watch.token(token));
      else this.settle(this.after(current, token), this.rival && this.after(this.rival, token));
    } catch (error) {
      this.giveUp(error);
    }
  }

  /** Carries the state over withheld tokens, by text rebuilt from the parsed message. `null` is unknown text. */
  acceptImplied(text: string | null): void {
    const { current } = this;
    if (this.asleep || text === '' || !(current instanceof MatchPosition)) return;
    try {
      if (this.watch) this.wake(this.watch.implied(text));
      else this.current = text === null || this.rival ? UNKNOWN : this.afterImplied(current, text);
    } catch (error) {
      this.giveUp(error);
    }
  }

  /** Withheld tokens for which the message implies no text. They may have been whitespace, which parsers drop. */
  acceptBlank(): void {
    const { position } = this;
    if (position instanceof MatchPosition) this.unconfirmed ??= { from: position, text: '' };
  }

  private after(position: MatchPosition, token: GrammarToken): GrammarPosition {
    const { unconfirmed } = this;
    this.unconfirmed = null;
    const transition = position.transition(token);
    if (transition.permission !== 'masked') return this.take(transition) ?? UNKNOWN;
    if (!unconfirmed) return VIOLATED;
    const repaired = this.implied.tolerant(unconfirmed.from, unconfirmed.text, token);
    return (repaired && this.take(repaired.transition(token))) ?? UNKNOWN;
  }

  private afterImplied(from: MatchPosition, text: string): GrammarPosition {
    this.unconfirmed = { from, text };
    return this.implied.tolerant(from, text) ?? UNKNOWN;
  }

  private take({ next, cost }: Transition): GrammarPosition | null {
    if (cost === Infinity) throw new GrammarProblem(TOO_AMBIGUOUS);
    this.budget.spend(cost);
    return next === 'unknown' ? UNKNOWN : next;
  }

  private wake(result: TriggerResult): void {
    if (result === 'waiting') return;
    this.watch = null;
    if (result === 'unknown') {
      this.current = UNKNOWN;
      return;
    }
    // Only recent builds report a generation prompt.
    const older = this.spec.generationPrompt === undefined ? result.older : undefined;
    const rival = older ? this.replayed(older) : null;
    const position = this.replayed(result.replay);
    if (rival instanceof MatchPosition) this.unconfirmed = null;
    this.settle(position, rival);
  }

  private replayed(parts: TriggerReplay[]): GrammarPosition {
    const misfit = parts.some((part) => typeof part === 'string') ? UNKNOWN : VIOLATED;
    let position = this.current;
    for (const part of parts) {
      if (!(position instanceof MatchPosition)) break;
      this.unconfirmed = null;
      position =
        typeof part === 'string'
          ? this.afterImplied(position, part)
          : (this.take(position.transitionOver(part.token, part.piece)) ?? misfit);
    }
    return position;
  }

  /** Of two readings, one that the tokens have refuted is dropped. */
  private settle(position: GrammarPosition, rival: GrammarPosition | null): void {
    const inDoubt = position instanceof MatchPosition && rival instanceof MatchPosition && position !== rival;
    this.rival = inDoubt ? rival : null;
    this.current = rival && !(position instanceof MatchPosition) && rival !== VIOLATED ? rival : position;
  }

  private giveUp(error: unknown): void {
    if (!(error instanceof GrammarProblem)) throw error;
    this.failure = error.message;
    this.current = UNKNOWN;
    this.watch = null;
  }
}
