/** Each record's schema, which gives both its type and its check. `docs/trace-format.md` is their specification. */
import * as v from 'valibot';
import * as choices from './choices';
import { EXPORT_SCHEMAS } from './export-records';
import {
  count,
  flag,
  flagOrFalse,
  items,
  jsonObject,
  list,
  number,
  oneOf,
  optional,
  piece,
  pieceOrEmpty,
  text,
  textOrEmpty,
} from './fields';
import { FIX_SCHEMA, MENDED_TEMPLATE, HOOK_SCHEMA } from './fix';
import { GUARD_SCHEMAS } from './guard-records';

const candidate = v.object({
  id: optional(count),
  /** Empty for a control token, whose text servers leave out. */
  piece: pieceOrEmpty,
  logprob: number,
});

const trigger = v.object({
  kind: v.picklist(choices.TRIGGER_KINDS),
  value: textOrEmpty,
  token: optional(count),
});

/** One way on from an experiment's token. */
const remedy = v.object({
  summary: textOrEmpty,
  /** Request fields, where that is the remedy. */
  set: optional(jsonObject),
  /** What the trials ran, and so what Apply applies. */
  fix: optional(FIX_SCHEMA),
  /** The same as `set`, for the server's command line. */
  flag: optional(text),
  /** Reports never hold this field. */
  template: optional(MENDED_TEMPLATE),
  faults: count,
  trials: count,
});

const run = v.object({
  label: textOrEmpty,
  /** From that token on. */
  text: textOrEmpty,
  /** In a proof: whether this run has the fault, and the chance that a run of its kind has. */
  faulty: optional(flag),
  odds: optional(number),
  /** Where it stands for several trials. */
  faults: optional(count),
  trials: optional(count),
});

/** What a proof keeps of an answered trial. */
const proofTrial = v.object({
  /** The label of the change that was tried. */
  change: text,
  seed: count,
  outcome: v.picklist(['fault', 'right', 'nothing']),
  /** A digest of what the client got, and whether that was a call. */
  reply: text,
  called: flagOrFalse,
  /** The end of the model's text. */
  text: textOrEmpty,
  /** The layer that this reply alone shows to be at fault. */
  seenIn: optional(v.picklist(choices.CAUSES)),
});

/** All the lines of a log that warn of one thing. */
const logWarning = v.object({
  kind: oneOf(choices.LOG_WARNING_KINDS, 'unexplained'),
  count,
  /** The first of them. */
  line: count,
  text: textOrEmpty,
  /** What they name, such as types of tool or HTTP statuses. */
  names: optional(items(text)),
  /** What the rereadings took in all, where the log gives that for each. */
  tokens: optional(count),
  milliseconds: optional(number),
  /** The context's. */
  size: optional(count),
});

export const RECORD_SCHEMAS = [
  v.object({
    type: v.literal('header'),
    format: oneOf(['tokenscope'], 'tokenscope'),
    version: count,
    source: oneOf(choices.TRACE_SOURCES, 'import'),
    /** ISO 8601. Every `t` is in milliseconds from here. */
    started: optional(text),
    /** Shown wherever the turn is shown. */
    label: optional(text),
    /** The agent's W3C Trace Context header. */
    traceparent: optional(text),
  }),
  v.object({
    type: v.literal('request'),
    path: textOrEmpty,
    /** As the agent sent it. Text, because parsing reorders keys and rounds numbers. */
    body: text,
    /** Put together from an agent's history, so it lacks what the agent did not save. */
    rebuilt: optional(flag),
    /** The fields that Tokenscope put on top. */
    added: optional(jsonObject),
  }),
  // The request as the agent sent it, where the proxy was told to send another.
  v.object({
    type: v.literal('original'),
    path: textOrEmpty,
    body: text,
    /** What made the other request of this one, in order. */
    hooks: optional(items(HOOK_SCHEMA)),
    /** The ID under which the agent got the reply, where that is not the server's own. */
    responseId: optional(text),
  }),
  v.object({
    type: v.literal('server'),
    flavor: oneOf(choices.SERVER_FLAVORS, 'unknown'),
    /** What the server was found to do; absent in older traces, where `flavor` implies it. */
    capabilities: optional(items(text)),
    model: optional(text),
    build: optional(text),
    template: optional(text),
    eosToken: optional(text),
    /** The tokens that one request can use, prompt and reply together. */
    contextSize: optional(count),
    /** The sampler settings that apply where the request is silent, under the server's names. */
    defaults: optional(jsonObject),
  }),
  v.object({ type: v.literal('response'), t: optional(number), status: count, contentType: optional(text) }),
  // How far the server has read the prompt, in tokens. `processed` includes `cache`.
  v.object({
    type: v.literal('progress'),
    t: optional(number),
    total: count,
    cache: count,
    processed: count,
    /** How long it has been reading. */
    milliseconds: number,
  }),
  // One event's data, or the whole body of an unstreamed reply, in exactly one of three spellings.
  v.object({
    type: v.literal('frame'),
    t: optional(number),
    event: optional(text),
    json: v.optional(v.unknown()),
    /** Data that is not JSON on one line, such as `[DONE]`. */
    text: optional(text),
    /** Data that is not valid UTF-8. */
    base64: optional(text),
  }),
  // A token that did not come in a frame. It replaces whatever the frames say of its position.
  v.object({
    type: v.literal('token'),
    index: count,
    origin: oneOf(['observed', 'recovered'], 'observed'),
    t: optional(number),
    id: optional(count),
    piece: optional(piece),
    logprob: optional(number),
    candidates: v.fallback(v.optional(items(candidate)), () => []),
    /** For the last token of a split character: the text that it completes. */
    completes: optional(text),
    /** The piece is what redaction left of it, which may be nothing. */
    redacted: optional(flag),
    /** It comes from a list of every token, such as a log, so the turn's frames add none. */
    listed: optional(flag),
    /** The token that the server says it sampled here first, and the grammar refused. */
    refused: optional(v.object({ id: count, piece: pieceOrEmpty })),
  }),
  // Raw model text whose tokens are not known. Several are joined.
  v.object({ type: v.literal('text'), text }),
  v.object({
    type: v.literal('grammar'),
    source: oneOf(choices.GRAMMAR_SOURCES, 'log'),
    /** GBNF. Empty when the server said that the turn has no grammar. */
    text,
    lazy: flagOrFalse,
    triggers: list(trigger),
    /** The end of the prompt, which recent builds feed to an eager tool grammar first. */
    generationPrompt: optional(text),
  }),
  // What the server says it used for this turn: sampler settings, `chat_format` and so on.
  v.object({ type: v.literal('settings'), values: jsonObject }),
  // The prompt after the template.
  v.object({
    type: v.literal('prompt'),
    text,
    /** It is the template's own output, so one that is spelled back from tokens does not replace it. */
    rendered: optional(flag),
    /** Its length by the server's tokenizer, where the server may have read only a part. */
    tokens: optional(count),
  }),
  // What a call gave, where a saved conversation has no later turn to show it.
  v.object({ type: v.literal('result'), id: textOrEmpty, text, failed: optional(flag) }),
  // The turn holds no reply, and sums up a server's log.
  v.object({ type: v.literal('log'), requests: count, warnings: list(logWarning) }),
  // When Tokenscope asked the server about this turn, which rewinds its cache. ISO 8601.
  v.object({ type: v.literal('asked'), at: text }),
  // Something that the recorder or an importer wants the reader to know.
  v.object({ type: v.literal('note'), code: textOrEmpty, message: text }),
  // The text of a control token, which frames leave empty.
  v.object({ type: v.literal('piece'), id: count, piece: pieceOrEmpty }),
  // Why recovery left the gap that starts at `index` as it is.
  v.object({ type: v.literal('gap'), index: count, reason: textOrEmpty }),
  v.object({
    type: v.literal('experiment'),
    kind: oneOf(choices.EXPERIMENT_KINDS, 'branch'),
    /** ISO 8601. */
    started: optional(text),
    /** The position from which the runs go on. */
    token: count,
    /** The text just before it. */
    lead: textOrEmpty,
    /** What happened comes first. */
    runs: list(run),
    /** Sentences, with outside text between backticks. */
    summary: textOrEmpty,
    /** In a proof: the position of the finding that it is about, and the verdict. */
    findingToken: optional(count),
    cause: optional(v.picklist(choices.CAUSES)),
    findingId: optional(text),
    /** The smallest changes that cured the fault, each with the count of its trials. */
    remedies: optional(list(remedy)),
    /** In a proof that was stopped: what it needs to go on, on a server with these traits. Reports never hold this field. */
    unfinished: optional(v.object({ server: jsonObject, trials: items(proofTrial) })),
    /** In a `shrink`: the smallest request that kept the fault. Reports never hold this field. */
    request: optional(text),
  }),
  ...GUARD_SCHEMAS,
  ...EXPORT_SCHEMAS,
  v.object({
    type: v.literal('end'),
    t: optional(number),
    reason: oneOf(choices.END_REASONS, 'stopped'),
    message: optional(text),
  }),
];

export type TraceRecord = v.InferOutput<(typeof RECORD_SCHEMAS)[number]>;
