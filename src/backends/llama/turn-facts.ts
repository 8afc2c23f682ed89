/** Gathers what a turn's frames leave out: its grammar, its prompt and the text of its control tokens. */
import { generationSettingsRecords } from '../../apis/generation-settings';
import { asObject, asString, type JsonObject, parseJson } from '../../base/json';
import type { GrammarRecord, TraceRecord } from '../../trace/records';
import type { ServerFacts } from '../backend';
import type { Upstream } from '../client';
import { QUICK_MS } from '../deadlines';
import type { Asking } from './control-tokens';
import { discoverGrammar, discoverPrompt, type Discovery } from './discovery';
import { grammarKey, ownGrammar } from './known-grammars';
import { readFacts } from './props';
import type { ServerMemory } from './server-memory';
import type { Slot } from './slots';

/** `/slots` does not answer while a batch of another request's prompt runs. */
const DISCOVERY_MS = 60_000;

export interface TurnInQuestion extends Discovery {
  upstream: Upstream;
  raw: boolean;
}

export class TurnFacts {
  private readonly writtenPieces = new Set<number>();
  private hasGrammar = false;
  private markers?: Promise<void>;
  private discovery?: Promise<void>;
  private slot?: Slot;
  /** With the grammar, where a frame has shown them. */
  private settings?: JsonObject;

  constructor(
    private readonly memory: ServerMemory,
    private readonly turn: TurnInQuestion,
    private facts: ServerFacts,
    private readonly write: (records: TraceRecord[]) => void,
  ) {}

  begin(): void {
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
    await this.discovery;
    if (whole && this.turn.converted) await this.addRawText();
    await this.learnPreserved(this.settings);
  }

  private async discover(sawVerbose: boolean): Promise<void> {
    // By now a router has loaded the model, and a server that was slow may have time.
    if (this.facts.identity === undefined) {
      const { upstream, request } = this.turn;
      const facts = await this.memory.deadlines
        .within(QUICK_MS, (signal) => readFacts(upstream, asString(request.model), signal))
        .catch(() => undefined);
      if (facts?.identity !== undefined) {
        this.facts = facts;
        this.write([facts.server]);
        this.markers = this.learnMarkers();
      }
    }
    if (sawVerbose) {
      this.write(await this.asking(QUICK_MS, (asking) => discoverPrompt(this.turn, asking)));
      return;
    }
    const turn = { ...this.turn, bosToken: this.facts.bosToken };
    const { records, slot } = await this.asking(DISCOVERY_MS, (asking) =>
      discoverGrammar(turn, this.memory.lookAtSlots(asking), asking),
    );
    this.slot = slot;
    this.add(records);
    this.remember(records);
    if (!this.hasGrammar) this.addEarlierGrammar();
    await this.learnPreserved(records.find((record) => record.type === 'settings')?.values);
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
    return identity === undefined ? undefined : grammarKey(identity, this.turn.request);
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

  private asking<T>(ms: number, ask: (asking: Asking) => Promise<T>): Promise<T> {
    const { upstream, request } = this.turn;
    const model = this.facts.router ? asString(request.model) : undefined;
    return this.memory.deadlines.within(ms, (signal) => ask({ upstream, model, signal }));
  }
}
