/** How long an agent waits for the start of a reply. */
import type { IncomingHttpHeaders } from 'node:http';
import { LRUCache } from 'lru-cache';

export interface Patience {
  agent: string | null;
  /** With nothing at all from the server, and with its head and pings. `Infinity` where no limit is known. */
  silentMs: number;
  pingedMs: number;
}

/** Their defaults, by the start of `User-Agent`. */
const AGENTS: Record<string, Patience> = {
  'QwenCode/': { agent: 'Qwen Code', silentMs: 120_000, pingedMs: Infinity },
  'claude-cli/': { agent: 'Claude Code', silentMs: 300_000, pingedMs: 610_000 },
  codex_: { agent: 'Codex', silentMs: 300_000, pingedMs: 300_000 },
  'opencode/': { agent: 'opencode', silentMs: 300_000, pingedMs: Infinity },
};
const UNKNOWN: Patience = { agent: null, silentMs: Infinity, pingedMs: Infinity };
/** An agent asks again by itself within this. Later, a person may have. */
const RETRY_MS = 10_000;

interface HangUp {
  body: string;
  at: number;
  waitedMs: number;
  wasPinged: boolean;
}

/** What an agent is seen to do comes before its defaults, which its user may have changed. */
export class Patiences {
  private readonly seen = new LRUCache<string, Patience>({ max: 32 });
  private lastHangUp?: HangUp;

  of(headers: IncomingHttpHeaders): Patience {
    const name = headers['user-agent'] ?? '';
    const usual = Object.entries(AGENTS).find(([start]) => name.startsWith(start))?.[1] ?? UNKNOWN;
    // OpenAI's and Anthropic's SDKs state their own limit, in seconds.
    const stated = Number(headers['x-stainless-timeout'] ?? headers['x-stainless-read-timeout']) * 1000;
    return this.seen.get(name) ?? { ...usual, silentMs: Math.min(usual.silentMs, stated || Infinity) };
  }

  hungUp(hangUp: HangUp): void {
    this.lastHangUp = hangUp;
  }

  /** The same request again shows that the hang-up was a time limit. */
  asked(headers: IncomingHttpHeaders, body: string, at: number): void {
    const last = this.lastHangUp;
    if (last === undefined || (last.body !== body && at - last.at <= RETRY_MS)) return;
    this.lastHangUp = undefined;
    if (at - last.at <= RETRY_MS) this.learn(headers, last.wasPinged, last.waitedMs);
  }

  /** It has waited past its limit, so that is not its limit. */
  outwaited(headers: IncomingHttpHeaders, isPinged: boolean): void {
    this.learn(headers, isPinged, Infinity);
  }

  private learn(headers: IncomingHttpHeaders, isPinged: boolean, ms: number): void {
    this.seen.set(headers['user-agent'] ?? '', {
      ...this.of(headers),
      [isPinged ? 'pingedMs' : 'silentMs']: ms,
    });
  }
}
