/**
 * The wordings of errors, by what they are about. The first kind that matches counts, so a cause comes before the
 * general failure that wraps it. Only model servers and agents use the `own` wordings; any program may use the `common`.
 * Each is a phrase, so that no name of a tool or a file can match.
 */
interface Signature {
  kind: string;
  own?: readonly RegExp[];
  common?: readonly RegExp[];
}

export const SIGNATURES = [
  // The server's set-up
  {
    kind: 'no-tools',
    own: [
      /requires --(?:jinja|[\w-]*tool)|--tool-call-parser to be set/,
      /does(?: not|n't) support ?(?:tools|tool (?:use|call)|function call)/i,
      /\b(?:tools|tool (?:use|calling)|function calling) (?:is|are) not (?:supported|enabled)/i,
      /unsupported param: tools\b|cannot use tools with stream/i,
    ],
  },
  {
    kind: 'prompt-cut',
    own: [
      /truncating (?:the |native )?(?:input|prompt|chat messages)/i,
      /\b(?:input|prompt) (?:was |is )?truncated/i,
    ],
  },
  {
    kind: 'no-key',
    common: [/(?:invalid|incorrect|missing|no) api[ _-]?key/i, /\bunauthori[sz]ed\b|authentication_?error/i],
  },
  {
    kind: 'unknown-architecture',
    own: [
      /unknown (?:model architecture|pre-tokenizer type)/,
      /model architectures .{1,80} are not supported/i,
    ],
  },
  {
    kind: 'bad-model-file',
    own: [
      /model is corrupted or incomplete|failed to open GGUF file|gguf_\w+: (?:invalid|failed to read) magic/,
    ],
  },
  {
    kind: 'out-of-memory',
    own: [
      /(?:failed|unable) to allocate (?:\w+ ){0,2}buffer|(?:cuda|hip)Malloc failed|ggml_\w+: insufficient memory/,
      /(?:CUDA|HIP|ROCm)(?: error:)? out of memory|ErrorOutOf(?:Device|Host)Memory|CallbackErrorOutOfMemory/,
      /model requires more system memory|No available memory for the cache blocks|available KV cache memory/,
    ],
    common: [/\bout of memory|std::bad_alloc/i],
  },

  // The request
  {
    kind: 'schema',
    own: [
      /schema conversion failed|Unrecognized schema|Pattern must start with '\^'|Error resolving ref /,
      /error parsing grammar|failed to parse grammar|number of repetitions exceeds/i,
      /cannot unmarshal .{0,80}\.parameters\.(?:properties|required|type|items)|cannot unmarshal .{0,60}\.tools\.function\.parameters/i,
      /invalid (?:json )?schema for (?:function|tool)|schema contains features not supported/i,
      /unsupported (?:top-level )?schema keyword/,
    ],
  },
  {
    kind: 'late-system',
    own: [
      /system (?:message|prompt)s? (?:must|should|can only) (?:\w+ ){1,4}(?:beginning|first|start)/i,
      /unexpected role 'system' after/i,
    ],
  },
  { kind: 'no-user-message', own: [/no user query found/i] },
  {
    kind: 'roles',
    own: [
      /roles must alternate|unexpected role '\w+' after|unexpected message role/i,
      /only (?:\w+,? ){1,6}roles are supported|system role not supported/i,
    ],
  },
  {
    kind: 'ends-with-assistant',
    own: [
      /2 or more assistant messages|assistant response prefill is incompatible/i,
      /cannot continue an assistant message|expected last role user or tool/i,
    ],
  },
  { kind: 'call-id', own: [/tool call ids? (?:should be alphanumeric|was \S+ but must be)/i] },
  {
    kind: 'template',
    own: [
      /\bjinja2?[ .](?:exception|template|error)|\bminja::|while executing \w+ at line|at row \d+, column \d+:/i,
      /for this template|preprocessing prompt inputs|can only get item pairs/i,
      /\bTemplate(?:Syntax)?Error|\btemplate error|template: .{0,80}executing|template: \S*:\d+: /,
    ],
    common: [/\b(?:chat|prompt) template\b/i],
  },
  {
    kind: 'earlier-arguments',
    own: [
      /parse (?:tool call arguments as JSON:|arguments: \[json\.exception)/i,
      /^(?:400 )?invalid tool call arguments$/,
      // Python's words for broken JSON. vLLM and SGLang answer 400 with them when they read the history.
      /(?:\b400\b|BadRequest).{0,80}?(?:Unterminated string|Expecting|Extra data|Invalid (?:control|\\+escape))[^:]{0,60}(?::' delimiter)?: line \d+ column \d+ \(char \d+\)/,
    ],
  },
  {
    kind: 'earlier-result',
    own: [
      /must be (?:followed by tool|a response to a prece)|number of function calls and responses/i,
      /tool_(?:use|result)\W.{0,40}(?:without|corresponding)/,
      /unexpected tool call id|no tool (?:output|call) found for|no previous assistant message with a tool call/i,
    ],
  },
  {
    kind: 'context',
    own: [
      /(?:exceed\w*|maximum|(?:greater|larger|longer) than|overflows?) .{0,60}\bcontext\b(?! deadline)/i,
      /\bcontext[ _]?(?:size|length|window).{0,60}(?:exceed|overflow|too |only)/i,
      /prompt (?:is )?too (?:long|big)|longer than the maximum model length|KV cache is full/i,
    ],
  },
  {
    kind: 'tool-type',
    own: [/'type' of tool must be|(?:unsupported|invalid|unknown) tool type/i],
  },
  {
    kind: 'bad-request',
    common: [
      /['"](?:messages|role|content)['"] is required|messages must contain/i,
      /(?:expected|missing|contain(?: either)?) ['"](?:messages|role|content)['"]/i,
    ],
  },
  {
    kind: 'unsupported',
    own: [
      /(?:invalid|unsupported) tool_choice|tool_choice.{0,60}not supported/i,
      /" does not support thinking|image input is not supported|invalid message content type/,
      /failed to parse (?:tools|messages):|custom grammar constraints with tools|not supported with tools/i,
      /cannot unmarshal .{0,40}(?:Request|Message)\./,
    ],
    common: [/(?:invalid|unsupported) (?:param(?:eter)?:|content)/i],
  },
  {
    kind: 'no-model',
    own: [
      /\bmodel ["'`]\S+["'`] (?:not found|does not exist)|try pulling it first|No models loaded|issue with the selected model/i,
    ],
    common: [
      /\b(?:unsupported|unknown|invalid) model(?: name| identifier)?(?:$|["':.])|\bmodel[ _]not[ _]found/i,
    ],
  },

  // What the model wrote
  {
    kind: 'grammar',
    own: [/grammar stack|initialize samplers|advance FSM|grammar rejected tokens|llama-grammar\.cpp:\d/i],
    common: [/\b(?:the|a|invalid|compile|compiling) grammar\b|\bgrammar (?:error|fail)/i],
  },
  { kind: 'split-character', own: [/type_error\.316/] },
  {
    kind: 'bad-stream',
    own: [
      /Expected ['"](?:id|function\.name|function)['"] (?:to be a string|type)/,
      /content block (?:not found|is not a)|(?:text|reasoning) part \S+ not found/i,
      /validation errors? for ChatCompletion/,
      /(?:evaluating|reading|read property) '[\w$.]{0,40}(?:(?:input|output|prompt|completion)_tokens|choices|tool_calls)'/,
      /(?:text|input_json|thinking)_?delta without|Unexpected event order|without (?:a )?finish[ _]reason/i,
    ],
  },
  {
    kind: 'no-such-tool',
    own: [
      /(?:unavailable|unknown|no such|non-?existent) tool\b(?![ _](?:call|type|choice|pars))/i,
      /\btool (?:named )?(?:\S+ )?(?:is )?(?:not found|does not exist|not available)/i,
      /not a valid tool\b(?! call)|NoSuchTool|call undefined function|\bunsupported call: /i,
    ],
  },
  {
    kind: 'edit-mismatch',
    own: [
      /\bold_?(?:string|str|text)\b.{0,80}(?:not found|must match|did not appear)|(?:not|to) find .{0,20}old_?(?:string|text)/i,
      /String to replace not found|SEARCH block.{0,200}(?:does not|failed to exactly) match|search patterns that don't match/is,
      /Failed to edit, (?:0 occurrences|could not find)|Failed to find expected lines/,
    ],
  },
  {
    kind: 'wrong-arguments',
    own: [
      /must have required propert|params requires property|params\/\S+ must be|value for required parameter/i,
      /InputValidationError|validat\w+ (?:failed|errors?) for tool|tool call validation|Error validating tool/i,
      /(?:for tool|tool was called).{0,80}(?:type validation failed|invalid_type|expected \w+, received)/is,
      /\btool\b.{0,80}\w: must be (?:an? )?(?:array|object|string|number|integer|boolean)\b/is,
      /function arguments: (?:invalid type|missing field|unknown (?:field|variant))/,
    ],
    common: [/required (?:param|propert|argument)|is a required property/i],
  },
  {
    kind: 'refused-call',
    own: [
      /invalid (?:input|arg\w+|param\w+)(?: \w+){0,2} (?:for|to) tool|tool was called with invalid/i,
      /arguments provided to the tool|invalid tool (?:parameters|input)|tool input (?:is )?invalid/i,
    ],
    common: [/with invalid arguments|(?:function|tool|tool[ _](?:call|use)) (?:arguments|parameters)/i],
  },
  {
    kind: 'stream-parser',
    own: [/handle streaming tool call|extract_tool_calls_streaming/i],
  },
  {
    kind: 'gave-up',
    own: [
      /parse input at pos|Invalid diff: |unparsed [\w-]+ output|output that does not match/,
      /pars(?:e|ing) (?:\w+ ){0,2}tool[ _]call|tool call pars|failed to generate a tool call/i,
      /XML syntax error on line|extract\w* tool call/i,
      /tool_parsers[/\\]\w+\.py", line/,
      /HarmonyError|remaining in message header|while expecting start token|Expected \d output messages/,
    ],
    common: [
      /pars(?:e|ing) (?:\w+ ){0,2}(?:input|tool|function|XML|JSON|output)\b/i,
      /\b(?:call|tool|output|harmony) pars|OutputParser|call .{0,20}not be parsed|\bunparsed\b/i,
      /(?:XML|JSON) ?(?:syntax|decode) ?error|invalid character .{3,8} (?:after|looking|in) /i,
    ],
  },
  {
    kind: 'no-call',
    own: [
      /did not (?:use a tool|provide any assistant messages|call any (?:of the required )?tools)/i,
      /maximum retries \(\d+\) for (?:result|output) validation/,
      /expected at least one tool call|model (?:stream ended (?:with|without)|returned (?:an )?empty)/i,
    ],
    common: [/\bempty response/i],
  },

  // The process and the connection
  {
    kind: 'back-end',
    own: [
      /\b(?:CUDA|ROCm|HIP|SYCL|MUSA) error\b|ErrorDeviceLost|vk::DeviceLostError/,
      /GGML_ASSERT|\bggml[\w-]*\.(?:cpp|cu?|m):\d+: |command buffer \d+ failed|^Compute error/,
    ],
  },
  {
    kind: 'model-load',
    own: [
      /error loading (?:model|llama server)|(?:failed|unable) to load (?:the |draft |multimodal )?model/i,
      /failed to (?:create[ _]context with model|initialize the context)|due to model loading error/,
    ],
  },
  {
    kind: 'port-taken',
    own: [/couldn't bind (?:HTTP|to) server socket/],
    common: [/address already in use/i],
  },
  {
    kind: 'crash',
    own: [
      /llama[ -](?:runner|server) (?:process )?(?:has |no longer )?(?:terminated|running)/,
      /model runner has unexpectedly stopped|model has crashed|EngineDeadError|upstream command exited/,
    ],
    common: [/segmentation (?:fault|violation)|\(core dumped\)|\bSIG(?:SEGV|ABRT|ILL|BUS)\b/i],
  },
  { kind: 'no-route', common: [/404 page not found|^File Not Found$|Unexpected endpoint or method/i] },
  { kind: 'unreachable', common: [/connection refused|ECONNREFUSED|APIConnectionError: Connection error/i] },
  {
    kind: 'timeout',
    common: [/\btimed out\b|Timeout(?:Error)?\b|deadline exceeded|\b(?:idle|body|headers) timeout/i],
  },

  // An agent's guess, which it gives for any failure
  {
    kind: 'hidden',
    own: [/check the [\w ]{1,30} logs to debug what went wrong/i, /\b[45]\d\d status code \(no body\)/],
    common: [/(?:unknown error|request failed).{0,40}\b[45]\d\d(?: [A-Z][a-z]+){0,3}\W*$/i],
  },
] as const satisfies readonly Signature[];

/** What shows that an error of no known kind, or in common words, is about a model. */
export const SUBJECTS: readonly RegExp[] = [
  /tool[ _-]?(?:call|use|choice|pars|input|arg|result|name)/i,
  /(?:for|executing|calling|valid|parse|to the|call a) tools?\b|\btool (?:was|["'`])/i,
  /function[ _-]?(?:call|arguments)|call a function/i,
  /\bjinja|chat[ _]?(?:template|completion)|prompt template|(?:input|rendering) prompt|context[ _](?:size|length|window)/i,
  /model (?:produced|output|response)|(?:LLM|model) (?:call|request|provider)|"model(?:Id)?":|harmony/i,
  // Clients and their libraries
  /\bAI_\w+Error|(?:ollama|openai|anthropic|litellm)[.\w]*(?:Error|Exception)|UnexpectedModelBehavior/i,
  /\b(?:API|LLM|openai|ollama|vllm|sglang|LM Studio|llama\.cpp) (?:\w+ ){0,2}(?:error|exception|failed)/i,
  /(?:calling|parsing|from) (?:the )?(?:LLM|ollama|vllm|LM Studio)\b|stream disconnected before completion/i,
  // Servers' error bodies
  /unexpected status [45]\d\d [A-Z]/,
  /Error code: [45]\d\d|invalid_request_error|server_error|got exception|json\.exception|api[ _]key/i,
];
