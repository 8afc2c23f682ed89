/** Decides what to add to each request, and begins the search for what its frames will leave out. */
import { chatBody, chatRequest } from '../../apis/chat-body';
import type { JsonObject } from '../../base/json';
import type { ObservedTurn, Observer, TurnRequest } from '../backend';
import type { Deadlines } from '../deadlines';
import { planFor } from './additions';
import { progressFor } from './progress';
import { showsRestarts } from './props';
import { ServerMemory } from './server-memory';
import { TurnFacts } from './turn-facts';

/** Inside a string the closing quote would be escaped, so this can only match a key. */
const VERBOSE_KEY = /"__verbose"\s*:/;

interface WatchedRequest {
  request: JsonObject;
  /** Requests with the same seed that ran at the same time. */
  rivals: JsonObject[];
}

export class LlamaObserver implements Observer {
  private readonly memory: ServerMemory;
  private readonly open = new Set<WatchedRequest>();
  /**
   * Whether to ask a server for `__verbose`, by its identity. Not at first: one that comes can be known
   * to be ours, and taken out, only where a turn has passed without.
   */
  private readonly askVerbose = new Map<string, boolean>();

  constructor(deadlines: Deadlines) {
    this.memory = new ServerMemory(deadlines);
  }

  async observe(turn: TurnRequest): Promise<ObservedTurn> {
    await this.memory.slotsRead();
    const { api, upstream, facts } = turn;
    const plan = planFor(turn, turn.own || this.askVerbose.get(facts.identity ?? '') === true);
    const sentRequest = { ...turn.request, ...plan.added };
    const open = this.enter(chatRequest(api, sentRequest, facts.server));
    let turnFacts: TurnFacts | undefined;
    let sawVerbose = false;
    return {
      plan: { ...plan, progress: progressFor(turn) },
      hasTokens: plan.notes.every(({ code }) => code === 'text-only'),
      begin: (sent, write) => {
        const converted = api.toChat !== undefined;
        const body = converted ? chatBody(api, sent.toString(), facts.server) : sent;
        const question = {
          ...open,
          upstream,
          body,
          converted,
          own: turn.own,
          raw: api.raw,
          uniqueSeed: 'seed' in plan.added,
        };
        turnFacts = new TurnFacts(this.memory, question, facts, write);
        turnFacts.begin();
      },
      read: (data) => {
        sawVerbose ||= VERBOSE_KEY.test(data);
        turnFacts?.read(data);
      },
      replyBegan: () => turnFacts?.replyBegan(sawVerbose),
      finish: async (whole) => {
        if (whole && !sawVerbose) this.noteNoVerbose(turn, plan.added);
        await turnFacts?.finish(whole);
        this.open.delete(open);
      },
    };
  }

  private noteNoVerbose({ api, request, facts }: TurnRequest, added: JsonObject): void {
    const { identity } = facts;
    const couldHaveIt = api.id === 'chat' || api.id === 'text-completion';
    if (!couldHaveIt || identity === undefined || request.verbose !== undefined) return;
    // A build that ignores `verbose` is not asked again.
    if ('verbose' in added) this.askVerbose.set(identity, false);
    else if (!this.askVerbose.has(identity)) this.askVerbose.set(identity, showsRestarts(facts));
  }

  private enter(request: JsonObject): WatchedRequest {
    const others = [...this.open].filter((other) => other.request.seed === request.seed);
    for (const other of others) other.rivals.push(request);
    const turn = { request, rivals: others.map((other) => other.request) };
    this.open.add(turn);
    return turn;
  }
}
