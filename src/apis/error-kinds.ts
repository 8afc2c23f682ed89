/** What an error is about, told by the words that servers and agents have in common. */
import { quotedOutput } from './quoted-output';

/** The first that matches. */
const KINDS = [
  ['no-tools', /requires --(?:jinja|[\w-]*tool)|--tool-call-parser to be set|does not support tools/i],
  ['prompt-cut', /truncating (?:the )?(?:input|prompt)|\b(?:input|prompt) (?:was |is )?truncated/i],
  ['no-key', /(?:invalid|incorrect|missing|no) api[ _-]?key|unauthori[sz]ed|authentication_?error/i],
  [
    'template',
    /jinja|minja|chat[ _]template|prompt template|template ?(?:syntax)?error|template: .*executing|while executing \w+ at line|at row \d+, column \d+:|for this template|raise_exception|roles must alternate|unexpected role '\w+' after|system message must be at the beginning|no user query found|can only get item pairs/i,
  ],
  ['earlier-arguments', /parse (?:tool call arguments as JSON:|arguments: \[json\.exception)/i],
  [
    'earlier-result',
    /must be (?:followed by tool|a response to a prece)|number of function calls and responses|tool_(?:use|result)\W.{0,40}(?:without|corresponding)|unexpected tool call id|no tool (?:output|call) found for/i,
  ],
  [
    'context',
    /(?:exceed|maximum|greater than|larger than|overflow).{0,60}context|context[ _](?:size|length|window).{0,60}(?:exceed|overflow|too |only)|prompt (?:is )?too long/i,
  ],
  ['grammar', /grammar|initialize samplers|schema conversion failed|advance FSM/i],
  [
    'no-such-tool',
    /(?:unavailable|unknown|no such|non-?existent) tool\b(?![ _](?:call|type|choice|pars))|\btool (?:named )?["'`]?\S+ (?:is )?(?:not found|does not exist|not available)|not a valid tool\b(?! call)|NoSuchTool/i,
  ],
  [
    'bad-request',
    /['"](?:messages|role|content)['"] is required|(?:expected|missing) ['"](?:messages|role|content)['"]|messages must contain/i,
  ],
  [
    'unsupported',
    /(?:invalid|unsupported) (?:tool_choice|param(?:eter)?:|tool type|content)|tool_choice.{0,60}not supported|failed to parse (?:tools|messages)|cannot unmarshal .{0,40}Request/i,
  ],
  ['split-character', /type_error\.316/],
  [
    'refused-call',
    /invalid (?:input|arg\w+|param\w+)(?: \w+){0,2} (?:for|to) tool|with invalid arguments|arguments provided to the tool|(?:function|tool|tool[ _](?:call|use)) (?:arguments|parameters)|InputValidationError|required (?:param|propert|argument)|validat\w+ (?:failed|errors?) for tool|tool call validation/i,
  ],
  [
    'gave-up',
    /pars(?:e|ing) (?:\w+ ){0,2}(?:input|tool|function|XML|JSON|output)|(?:call|tool|output|harmony)[ _]pars|call .{0,20}not be parsed|invalid diff|unparsed|extract\w* tool|output that does not match|harmony_?error|message header|(?:XML|JSON) ?(?:syntax|decode) ?error|invalid character .{3,8} (?:after|looking|in) /i,
  ],
] as const;

export type ErrorKind = (typeof KINDS)[number][0];

/** Programs that have nothing to do with models use the words of the other kinds too. */
const OF_MODELS: readonly (ErrorKind | undefined)[] = [
  'no-tools',
  'prompt-cut',
  'template',
  'earlier-arguments',
  'earlier-result',
  'context',
  'no-such-tool',
];

export function isOfModels(message: string): boolean {
  return OF_MODELS.includes(errorKind(message));
}

/** An error says what it is early. */
const SEARCHED = 4000;

/** What the model wrote has no say, though the message quotes it. */
export function ownWords(message: string): string {
  return (quotedOutput(message)?.words ?? message).slice(0, SEARCHED);
}

export function errorKind(message: string): ErrorKind | undefined {
  const words = ownWords(message);
  return KINDS.find(([, pattern]) => pattern.test(words))?.[0];
}
