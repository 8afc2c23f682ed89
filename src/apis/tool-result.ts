/** Whether a call failed, as the agent marks it: by a flag, an exit code, or its own fixed words for a refusal. */
import { asNumber, asObject, asString, parseJson } from '../base/json';
import type { ClientCall } from './message';

export interface ResultReading {
  /** `null` where the agent does not say. What a tool prints never decides. */
  failed: boolean | null;
  exitCode: number | null;
  /** The agent would not run the call as it was written. */
  refused: boolean;
  /** The text without the lines that the agent puts around a command's output. */
  output: string;
}

type Frame = Pick<ResultReading, 'exitCode' | 'output'>;

/** How far from a result's ends the agent's own lines reach. */
const EDGE = 400;
/** A line that gives an exit code and nothing else, as in `Exit code 3` or `[Command finished with exit code 0]`. */
const EXIT_LINE =
  /^\W{0,2}(?:(?:the )?(?:command|process) (?:\w+ ){0,2})?(?:with |\()?(?:exit|exited with|return)[ _]?(?:code|status)\W{0,3}?(-?\d{1,10})\W{0,2}$/i;
const CODEX_HEADER =
  /^(?:(?:Chunk ID|Wall time|Exit code|Process|Original token|Total output)\b.*\n)+Output:\n?/;
const QWEN_FOOTER = /\nError: .*\nExit Code: (\S+)\nSignal: /g;

/** Each starts a result. */
const REFUSALS = [
  // Claude Code, which also wraps the news that a file is missing, or that a call beside this one failed.
  /^<tool_use_error>(?!\w+ does not exist|Sibling|Cancelled)/,
  // Codex
  /^(?:unsupported (?:custom tool )?call: \S+$|failed to parse function arguments: |apply_patch verification failed: )/,
  // pi
  /^(?:Tool \S+ not found$|Validation failed for tool ")/,
  // opencode
  /^(?:The arguments provided to the tool are invalid|(?:Error: )?The \S+ tool was called with invalid arguments)/,
  // Qwen Code
  /^(?:Tool "[^"]*" not found in registry|params(?:\/\S+)? must |File \S+ has not been read in this session)/,
  // Cline
  /^The tool execution failed with the following error:\n<error>\n(?:Missing value for required|Invalid JSON argument)/,
];
/** Cline has no flag where it sends results as text. */
const FAILURE = /^(?:<tool_use_error>|The tool execution failed with the following error:\n<error>\n)/;

function exitCodeOf(line: string): number | null {
  const [, code] = EXIT_LINE.exec(line.trim()) ?? [];
  return code === undefined ? null : Number(code);
}

/** A header may be wrapped in another, as when Codex applies a patch that came as a command. */
function codexFrame(text: string): Frame | undefined {
  const [header] = CODEX_HEADER.exec(text.slice(0, EDGE)) ?? [];
  if (header === undefined) return undefined;
  const exitCode = header.split('\n').map(exitCodeOf).find(Number.isInteger) ?? null;
  const output = text.slice(header.length);
  const isWrapper = exitCode === null && output.startsWith('Exit code');
  return (isWrapper ? codexFrame(output) : undefined) ?? { exitCode, output };
}

function qwenFrame(text: string): Frame | undefined {
  const footer = text.startsWith('Command: ') ? [...text.matchAll(QWEN_FOOTER)].at(-1) : undefined;
  if (footer === undefined) return undefined;
  const output = text.slice(text.indexOf('\nOutput: ') + '\nOutput: '.length, footer.index);
  return { exitCode: exitCodeOf(`exit code ${footer[1] ?? ''}`), output };
}

function jsonFrame(text: string): Frame | undefined {
  if (!text.startsWith('{') || !/"(?:exit_?|return_?)code"/i.test(text)) return undefined;
  const result = asObject(parseJson(text)) ?? {};
  const { exit_code, exitCode, returncode, return_code } = { ...asObject(result.metadata), ...result };
  const code = asNumber(exit_code ?? exitCode ?? returncode ?? return_code);
  const streams = [result.output, result.stdout, result.stderr].map(asString).filter(Boolean);
  return code === undefined ? undefined : { exitCode: code, output: streams.join('\n') || text };
}

function edgeFrame(text: string): Frame {
  const body = text.trimEnd();
  const [first = ''] = body.slice(0, EDGE).split('\n', 1);
  const last = body.slice(-EDGE).split('\n').at(-1) ?? '';
  const [opening, closing] = [exitCodeOf(first), exitCodeOf(last)];
  if (opening !== null) return { exitCode: opening, output: text.slice(first.length + 1) };
  return { exitCode: closing, output: closing === null ? text : body.slice(0, -last.length) };
}

/** `flag` is the agent's own, and outweighs the text. */
export function readToolResult(text: string, flag?: unknown): ResultReading {
  const frame = codexFrame(text) ?? qwenFrame(text) ?? jsonFrame(text) ?? edgeFrame(text);
  // Under a flag of success, what looks like a failure's exit code is only output.
  const { exitCode, output } = flag === false && frame.exitCode ? { exitCode: null, output: text } : frame;
  const start = exitCode === null && flag !== false ? text.slice(0, EDGE).trimEnd() : '';
  const refused = REFUSALS.some((refusal) => refusal.test(start));
  const [wrapping] = FAILURE.exec(start) ?? [];
  const marked = refused || wrapping !== undefined ? true : exitCode === null ? null : exitCode !== 0;
  return {
    failed: typeof flag === 'boolean' ? flag : marked,
    exitCode,
    refused,
    output: wrapping ? text.slice(wrapping.length).replace(/<\/(?:tool_use_)?error>/, '') : output,
  };
}

/** The call that the model wrote, where an agent keeps a stand-in for one that it could not read. */
export function asWritten(call: ClientCall): ClientCall {
  const isOpencodes = call.name === 'invalid';
  if (!isOpencodes && !call.arguments.includes('"__unparsedToolInput"')) return call;
  const { __unparsedToolInput: unparsed, tool, error } = asObject(parseJson(call.arguments)) ?? {};
  if (!isOpencodes) return { ...call, arguments: asString(asObject(unparsed)?.raw) ?? call.arguments };
  // The arguments are kept only inside the complaint, and for an unknown tool not at all.
  const [, quoted = '{}'] =
    /\b(?:Text|Value): ([^]*?)\.(?:\nError message: |$)/.exec(asString(error) ?? '') ?? [];
  return typeof tool === 'string' ? { ...call, name: tool, arguments: quoted } : call;
}
