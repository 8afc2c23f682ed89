/** The reply as the client assembled it. */
export interface ClientMessage {
  reasoning: string;
  content: string;
  calls: ClientCall[];
  /** In OpenAI's words: `stop`, `length` or `tool_calls`. */
  finishReason: string | null;
}

export interface ClientCall {
  id: string;
  name: string;
  /** JSON text, as delivered. */
  arguments: string;
}

/** One addition to the message. A `call` delta opens a call, and its text is the name. */
export interface Delta {
  kind: 'reasoning' | 'content' | 'call' | 'arguments';
  text: string;
  /** The index into `calls`, or -1. */
  call: number;
}
