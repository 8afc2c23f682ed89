/** Gathers what a turn's frames leave out: its grammar, its prompt and the text of its control tokens. */
import type { Upstream } from '../../backends/client';
import type { Asking } from '../../backends/control-tokens';
import { discoverGrammar, type Discovery } from '../../backends/discovery';
import type { ServerFacts } from '../../backends/facts';
import { grammarKey, ownGrammar } from '../../backends/known-grammars';
import { asString, type JsonObject } from '../../base/json';
import type { GrammarRecord, TraceRecord } from '../../trace/records';
import { generationSettingsRecords } from '../../apis/generation-settings';
import { QUICK_MS, type Inquiries } from './inquiries';

/** `/slots` does not answer while a batch of another request's prompt runs. */
const DISCOVERY_MS = 60_000;

export interface TurnInQuestion extends Discovery {
  upstream: Upstream;
  raw: boolean;
}

/** Its methods are called in the order in which they stand, at most once each, and never reject. */
export class TurnFacts {
  private readonly writtenPieces = new Set<number>();
  private hasGrammar = false;
  private markers?: Promise<void>;

  constructor(
    private readonly inquiries: Inquiries,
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

  /** The reply has begun, so the turn has a slot. */
  async discover(sawVerbose: boolean): Promise<void> {
    // By now a router has loaded the model, and a server that was slow may have time.
    if (this.facts.identity === undefined) {
      const { facts } = await this.inquiries.learn(this.turn.upstream, asString(this.turn.request.model));
      if (facts.identity !== undefined) {
        this.facts = facts;
        this.write([facts.server]);
        this.markers = this.learnMarkers();
      }
    }
    if (sawVerbose) return;
    const turn = { ...this.turn, bosToken: this.facts.bosToken };
    const records = await this.asking(DISCOVERY_MS, (asking) =>
      discoverGrammar(turn, this.inquiries.lookAtSlots(asking), asking),
    );
    this.add(records);
    this.remember(records);
    if (!this.hasGrammar) this.addEarlierGrammar();
    await this.learnPreserved(records.find((record) => record.type === 'settings')?.values);
  }

  /** The reply's last frames have shown these settings. */
  note(settings: JsonObject): void {
    this.remember(generationSettingsRecords(settings, 'verbose', this.turn.request));
  }

  async finish(settings: JsonObject | undefined): Promise<void> {
    await this.learnPreserved(settings);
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
    return this.inquiries.grammars.recall(this.key() ?? '');
  }

  private addEarlierGrammar(): void {
    const earlier = this.earlierGrammar();
    if (earlier !== undefined) this.add([{ ...earlier, source: 'earlier-turn' }]);
  }

  private remember(records: TraceRecord[]): void {
    const [key, grammar] = [this.key(), records.find((record) => record.type === 'grammar')];
    if (key !== undefined && grammar !== undefined) this.inquiries.grammars.remember(key, grammar);
  }

  private async learnMarkers(): Promise<void> {
    const tokens = this.inquiries.controlTokens(this.facts);
    if (tokens === undefined) return;
    this.writePieces();
    await this.asking(QUICK_MS, (asking) => tokens.learnMarkers(this.facts, asking));
    this.writePieces();
  }

  private async learnPreserved(settings: JsonObject | undefined): Promise<void> {
    await this.markers;
    const tokens = this.inquiries.controlTokens(this.facts);
    if (tokens === undefined) return;
    await this.asking(QUICK_MS, (asking) => tokens.learnPreserved(settings, asking));
    this.writePieces();
  }

  private writePieces(): void {
    const known = this.inquiries.controlTokens(this.facts)?.records() ?? [];
    const fresh = known.filter(({ id }) => !this.writtenPieces.has(id));
    for (const { id } of fresh) this.writtenPieces.add(id);
    this.write(fresh);
  }

  private asking<T>(ms: number, ask: (asking: Asking) => Promise<T>): Promise<T> {
    const { upstream, request } = this.turn;
    const model = this.facts.router ? asString(request.model) : undefined;
    return this.inquiries.within(ms, (signal) => ask({ upstream, model, signal }));
  }
}
