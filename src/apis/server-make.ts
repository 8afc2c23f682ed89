/** Which server wrote a reply or an error, where that gives it away. */
import { asArray, asObject, asString, type JsonObject } from '../base/json';
import { SERVER_NAMES, type ServerFlavor, type ServerRecord } from '../trace/records';
import { isChatFrame, isGenerateFrame } from './ollama/frames';

/** By the fields that each adds to OpenAI's. */
export function makeOfFrame(frame: JsonObject): ServerFlavor | undefined {
  const fingerprint = asString(frame.system_fingerprint) ?? '';
  const choice = asObject(asArray(frame.choices)[0]) ?? {};
  const timings = asObject(frame.timings);
  if (fingerprint === 'fp_ollama' || isChatFrame(frame) || isGenerateFrame(frame)) return 'ollama';
  if (/^b\d+-\w+$/.test(fingerprint)) return 'mainline';
  if (timings?.predicted_n !== undefined) return 'n_past' in timings ? 'fork' : 'mainline';
  if ('matched_stop' in choice) return 'sglang';
  if (fingerprint.startsWith('vllm') || 'stop_reason' in choice || 'prompt_logprobs' in frame) return 'vllm';
  return fingerprint !== '' && fingerprint === frame.model ? 'lm-studio' : undefined;
}

/** Ollama and LM Studio pass on the errors of the llama.cpp inside them, so they come first. */
const WORDS: readonly (readonly [ServerFlavor, RegExp])[] = [
  ['ollama', /ollama|:11434\b|\bsource=[\w.]+\.go:\d|^\[GIN\] |llama runner |model runner has /i],
  ['ollama', /parsing tool call: raw=|XML syntax error on line \d|does not support (?:tools|thinking)/],
  ['lm-studio', /\bLM[ _-]?Studio/i],
  ['lm-studio', /rendering prompt with jinja|failed to generate a tool call|to keep the first \d+ tokens/i],
  ['sglang', /sglang/i],
  ['vllm', /vllm|\((?:APIServer|EngineCore\w*) pid=|--enable-auto-tool-choice|_tool_parser\.py:\d/i],
  ['fork', /ik_llama/],
  ['mainline', /--jinja|parse input at pos \d|\bpeg-[a-z\d]+ |exceed_context_size|available context size/],
  ['mainline', /llama-server|generate parser for this template|to initialize samplers|Invalid diff: /],
];

/** `words` are an error's or a log's own, without what they quote. */
export function makeOfWords(words: string): ServerFlavor | undefined {
  return WORDS.find(([, pattern]) => pattern.test(words))?.[0];
}

/** What a server said of itself counts for more than what its reply gives away. */
export function serverMake(recorded: ServerRecord | null, shown: ServerFlavor = 'unknown'): ServerFlavor {
  return recorded && SERVER_NAMES[recorded.flavor] ? recorded.flavor : shown;
}
