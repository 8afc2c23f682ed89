/** Gathers what a turn's frames leave out: its grammar, its prompt and the text of its control tokens. */
import { generationSettingsRecords } from '../../apis/generation-settings';
import { asObject, asString, type JsonObject, parseJson } from '../../base/json';
import { capabilitiesOf } from '../../trace/capabilities';
import type { GrammarRecord, TraceRecord } from '../../trace/records';
import type { ServerFacts } from '../backend';
import type { Upstream } from '../client';
import { QUICK_MS } from '../deadlines';
import type { VocabularySource } from './control-tokens';
import { discoverGrammar, discoverPrompt, type Discovery, withTokenCount } from './discovery';
import { grammarKey, ownGrammar } from './known-grammars';
import { readFacts } from './props';
import type { ServerMemory } from './server-memory';
import type { Slot } from './slots';

/** `/slots` does not answer while a batch of another request's prompt runs. */
const DISCOVERY_MS = 60_000;
/** From this size, templating a request again would slow the agent's own, so it waits for a pause. */
const LONG_REQUEST_BYTES = 32_768;
/** The turn's file stays open until it has the prompt, and a busy agent may never pause. */
const LONGEST_PROMPT_WAIT_MS = 2000;

export interface TurnInQuestion extends Discovery {
  upstream: Upstream;
  raw: boolean;
}

export class TurnFacts {
  private readonly writtenPieces = new Set<number>();
  private hasGrammar = false;
  private markers?: Promise<void>;
  private discovery?: Promise<void>;
  private prompt?: Promise<void>;
  private slot?: Slot;
  /** The server shows grammars, but this turn's slot was not found. */
  private lostSlot = false;
  private readonly grammarKey: string;
  private endSearch = (): void => undefined;
  /** With the grammar, where a frame has shown them. */
  private settings?: JsonObject;

  constructor(
    private readonly memory: ServerMemory,
    private readonly turn: TurnInQuestion,
    private facts: ServerFacts,
    private readonly write: (records: TraceRecord[]) => void,
  ) {
    this.grammarKey = grammarKey(turn.request);
  }

  begin(): void {
    this.memory.requestSent();
    this.endSearch = this.memory.beginSearch(this.grammarKey);
    const { request, raw } = this.turn;
    const own = ownGrammar(request, raw);
    if (own !== undefined) this.add([own]);
    // A grammar from `/slots` comes with the first token, so only the other kind is needed beforehand.
    else if (this.earlierGrammar()?.source === 'verbose') this.addEarlierGrammar();
    this.markers = this.learnMarkers();
  }

  /** `data` is latin1. */
  read(data: string): void {
    if (this.settings !== undefined || !data.includes('"generation_settings"')) return;
    const frame = asObject(parseJson(Buffer.from(data, 'latin1').toString()));
    this.settings = asObject((asObject(frame?.__verbose) ?? frame)?.generation_settings);
    if (this.settings) this.remember(generationSettingsRecords(this.settings, 'verbose', this.turn.request));
  }

  /** From now on the turn has a slot. */
  replyBegan(sawVerbose: boolean): void {
    this.discovery ??= this.discover(sawVerbose);
  }

  async finish(whole: boolean): Promise<void> {
    this.memory.replyEnded();
    await this.discovery;
    this.endSearch();
    if (whole && this.turn.converted) await this.addRawText();
    if (this.lostSlot) await this.awaitOthersGrammar();
    await this.prompt;
    await this.learnPreserved(this.settings);
  }

  private async discover(sawVerbose: boolean): Promise<void> {
    if (sawVerbose) {
      this.prompt = this.addPrompt(QUICK_MS, (asking) => discoverPrompt(this.turn, asking));
      await this.asking(QUICK_MS, ({ signal }) => this.identify(signal));
      return;
    }
    // By now a router has loaded the model, and a server that was slow may have time.
    await this.asking(QUICK_MS, ({ signal }) => this.identify(signal));
    const turn = { ...this.turn, bosToken: this.facts.bosToken };
    const found = await this.asking(DISCOVERY_MS, async (asking) => {
      const look = this.memory.lookAtSlots(asking);
      const [discovered] = await Promise.all([
        discoverGrammar(turn, look, asking),
        this.identifyBeside(look),
      ]);
      return discovered;
    });
    const { records } = found;
    this.slot = found.slot;
    this.lostSlot = records.some((record) => record.type === 'note' && record.code === 'slot-ambiguous');
    this.add(records);
    this.remember(records);
    this.endSearch();
    if (!this.hasGrammar) this.addEarlierGrammar();
    this.prompt = this.addPrompt(DISCOVERY_MS, (asking) => found.askPrompt(asking));
    await this.learnPreserved(records.find((record) => record.type === 'settings')?.values);
  }

  private async identify(signal: AbortSignal): Promise<void> {
    if (this.facts.identity !== undefined) return;
    const { upstream, request } = this.turn;
    const facts = await readFacts(upstream, asString(request.model), signal).catch(() => undefined);
    if (facts?.identity === undefined) return;
    this.facts = facts;
    this.write([facts.server]);
    this.markers = this.learnMarkers();
  }

  /** While waiting requests hold all of the server's threads, `/props` takes as long as `/slots` does. */
  private async identifyBeside(look: Promise<unknown>): Promise<void> {
    if (this.facts.identity !== undefined) return;
    const abort = new AbortController();
    const identified = this.identify(abort.signal);
    await Promise.allSettled([look]);
    await this.asking(QUICK_MS, ({ signal }) => {
      signal.addEventListener('abort', () => abort.abort());
      return identified;
    });
  }

  /** In a crowd, only the last turns keep their slots for long enough to be read. */
  private async awaitOthersGrammar(): Promise<void> {
    if (this.hasGrammar || this.settings?.grammar !== undefined || this.key() === undefined) return;
    const found = (): boolean => this.earlierGrammar() !== undefined;
    await this.asking(DISCOVERY_MS, ({ signal }) => this.memory.searchesOver(this.grammarKey, found, signal));
    this.addEarlierGrammar();
  }

  private async addPrompt(
    ms: number,
    ask: (asking: VocabularySource) => Promise<TraceRecord[]>,
  ): Promise<void> {
    const { body, own, upstream } = this.turn;
    // Behind a router or a gateway, the next request may unload the model.
    const canWait = !own && !this.facts.router && upstream.prefix === undefined;
    if (canWait && body.length >= LONG_REQUEST_BYTES)
      await this.asking(LONGEST_PROMPT_WAIT_MS, ({ signal }) => this.memory.pause(signal));
    this.write(await this.asking(ms, async (asking) => this.measured(await ask(asking), asking)));
  }

  /** Where the server cuts prompts unseen, only their length shows it. */
  private async measured(records: TraceRecord[], asking: VocabularySource): Promise<TraceRecord[]> {
    const { server } = this.facts;
    const size = server.contextSize;
    if (size === undefined || !capabilitiesOf(server).has('cuts-prompts-unseen')) return records;
    return Promise.all(records.map((record) => withTokenCount(record, size, asking)));
  }

  /** What the model wrote, which a reply with no tokens shows only as parsed. It is whole once the slot is idle. */
  private async addRawText(): Promise<void> {
    const first = this.slot;
    if (first?.generated === undefined || first.task === undefined) return;
    const slots = first.busy
      ? await this.asking(QUICK_MS, (asking) => this.memory.lookAtSlots(asking)).catch(() => [])
      : [first];
    const text = slots.find(({ task, busy }) => task === first.task && !busy)?.generated;
    if (text) this.write([{ type: 'text', text }]);
  }

  private add(records: TraceRecord[]): void {
    this.hasGrammar ||= records.some(({ type }) => type === 'grammar');
    this.write(records);
  }

  private key(): string | undefined {
    const { identity } = this.facts;
    return identity === undefined ? undefined : `${identity} ${this.grammarKey}`;
  }

  private earlierGrammar(): GrammarRecord | undefined {
    return this.memory.grammars.get(this.key() ?? '');
  }

  private addEarlierGrammar(): void {
    const earlier = this.earlierGrammar();
    if (earlier !== undefined) this.add([{ ...earlier, source: 'earlier-turn' }]);
  }

  private remember(records: TraceRecord[]): void {
    const [key, grammar] = [this.key(), records.find((record) => record.type === 'grammar')];
    if (key === undefined || grammar === undefined) return;
    if (grammar.text === '') this.memory.grammars.delete(key);
    else this.memory.grammars.set(key, grammar);
  }

  private async learnMarkers(): Promise<void> {
    const tokens = this.memory.controlTokens(this.facts);
    if (tokens === undefined) return;
    this.writePieces();
    await this.asking(QUICK_MS, (asking) => tokens.learnMarkers(this.facts, asking));
    this.writePieces();
  }

  private async learnPreserved(settings: JsonObject | undefined): Promise<void> {
    await this.markers;
    const tokens = this.memory.controlTokens(this.facts);
    if (tokens === undefined) return;
    await this.asking(QUICK_MS, (asking) => tokens.learnPreserved(settings, asking));
    this.writePieces();
  }

  private writePieces(): void {
    const known = this.memory.controlTokens(this.facts)?.records() ?? [];
    const fresh = known.filter(({ id }) => !this.writtenPieces.has(id));
    for (const { id } of fresh) this.writtenPieces.add(id);
    this.write(fresh);
  }

  private asking<T>(ms: number, ask: (asking: VocabularySource) => Promise<T>): Promise<T> {
    const { upstream, request } = this.turn;
    const model = this.facts.router ? asString(request.model) : undefined;
    return this.memory.deadlines.within(ms, (signal) => ask({ upstream, model, signal }));
  }
}
