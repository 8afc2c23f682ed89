import type { OutgoingHttpHeaders } from 'node:http';
import type { Api } from '../apis/api';
import type { Plan } from '../backends/backend';
import type { Upstream } from '../backends/client';
import type { HeaderRecord } from '../trace/records';
import type { Receiver } from './hook';
import type { Offsets } from './recording/turn';

export const DEFAULT_CANDIDATES = 10;
export const MOST_CANDIDATES = 100;

/** A whole turn, as its client asks for it. */
export interface ExchangeRequest {
  /** With the client's credentials, for the questions that are asked on its behalf. */
  upstream: Upstream;
  api: Api;
  /** Without the query. */
  path: string;
  body: Buffer | string;
  receiver: Receiver;
  /** `send` for a request of Tokenscope's own, whose reply no agent sees. */
  source: Extract<HeaderRecord['source'], 'proxy' | 'send'>;
  /** How many to ask for with each token. With 0, the server is asked for nothing but the reply. */
  candidates: number;
  query?: string;
  headers?: OutgoingHttpHeaders;
  traceparent?: string;
  /** For a stream that the client may resume. It gives a list for the places that the stream passes. */
  resumable?: (api: Api, plan: Plan) => Offsets[];
}
