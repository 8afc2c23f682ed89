/** The log lines of servers that log no tokens. Ollama and LM Studio put llama.cpp's own lines between theirs. */
import type { ServerFlavor } from '../../trace/records';
import { exceptionIn } from './error-lines';

const FORMS: readonly (readonly [ServerFlavor, RegExp])[] = [
  [
    'ollama',
    /^time=\S+ level=[A-Z]+ source=[\w.]+\.go:\d|^\[GIN\] .{0,120}"\/api\/(?:chat|generate|show|tags|ps)"/,
  ],
  [
    'vllm',
    /^\((?:APIServer|EngineCore\w*) pid=\d|^(?:INFO|WARNING|ERROR) \d\d-\d\d [\d:]{8} \[?[\w/]+\.py:\d/,
  ],
  ['sglang', /^(?:\[[^\]]{1,40}\] )?(?:Prefill|Decode) batch\b.{0,20} #(?:new-seq|running-req): /],
  [
    'lm-studio',
    /\[LM STUDIO SERVER\]|\[LMSInternal\]|^[\d-]{10} [\d:]{8} {1,2}\[(?:DEBUG|INFO|WARN|ERROR)\]$/,
  ],
];

export function hostOfLine(line: string): ServerFlavor | undefined {
  const start = line.slice(0, 200);
  return FORMS.find(([, form]) => form.test(start))?.[0];
}

export function isErrorLevel(line: string): boolean {
  return (
    /^time=\S+ level=ERROR |^(?:\(\w+ pid=\d+\) )?ERROR[ :]/.test(line) || exceptionIn(line) !== undefined
  );
}

/** It proves a log only where the file has no other form, since such lines are pasted beside all the others. */
export function hintsAtLog(line: string): boolean {
  return (
    hostOfLine(line) !== undefined || /^\[GIN\] .{0,120}\/v1\/|"POST \/v1\/\S+ HTTP\/[\d.]+" \d{3}/.test(line)
  );
}
