/** What each kind of error means, whose fault it is, and what to try. */
import type { ErrorKind } from '../../apis/error-kinds';
import type { Cause } from '../../turn/types';
import type { AdviceStep } from '../advice/steps';

export interface ErrorExplanation {
  cause: Cause;
  meaning: string;
  advice: readonly AdviceStep[];
  /** In place of the words that say who failed. */
  headline?: string;
}

export const MEND_HISTORY: readonly AdviceStep[] = [
  'Start a new conversation, or make the agent drop or repair the broken call.',
  'If a limit on tokens cut that call off, raise the limit or the context size.',
  'other-build',
];

/** The agent cannot tell whether the model wrote a call so, or the server's parser damaged it. */
const BAD_CALL: readonly AdviceStep[] = ['small-context', 'other-build', 'own-template', 'better-model'];
const LOAD_FAILED = 'The model could not be loaded';
const DAMAGED = 'Either the model wrote them so, or they were damaged on the way to the agent.';

export const EXPLANATIONS: Readonly<Record<ErrorKind, ErrorExplanation>> = {
  hidden: {
    cause: 'unknown',
    headline: 'The request failed, and the agent does not say why',
    meaning: "It shows these words for any failure. The server's own error is in its log.",
    advice: [
      'read-log',
      'If the request is not in that log, check the address that the agent has.',
      'raise-context',
    ],
  },
  'no-tools': {
    cause: 'server',
    meaning: 'As it is set up, the server takes no tools for this model.',
    advice: ['enable-tools'],
  },
  'prompt-cut': {
    cause: 'server',
    headline: 'The server cut the prompt to fit its context',
    meaning: 'The model did not see the part that was cut, which often holds the tools and the instructions.',
    advice: ['raise-context'],
  },
  'no-key': {
    cause: 'client',
    meaning: 'The server wants an API key, and the request has none or a wrong one.',
    advice: ['Give the agent the key that the server was started with.'],
  },
  'unknown-architecture': {
    cause: 'server',
    headline: LOAD_FAILED,
    meaning: 'This build of the server does not know this kind of model.',
    advice: ['other-build'],
  },
  'bad-model-file': {
    cause: 'unknown',
    headline: LOAD_FAILED,
    meaning: "The model's file is missing, damaged or not whole.",
    advice: ["Check the model's path, and download every part of it again."],
  },
  'out-of-memory': {
    cause: 'server',
    headline: 'The server ran out of memory',
    meaning: 'The model and its context do not fit the memory that is free.',
    advice: ['save-memory', 'other-build'],
  },
  schema: {
    cause: 'grammar',
    headline: "The server cannot take a tool's schema",
    meaning:
      'It makes a grammar of the schemas, and takes only part of JSON Schema. Some builds then go on with no grammar.',
    advice: ['plain-schema', 'other-build'],
  },
  'late-system': {
    cause: 'template',
    meaning: 'The chat template takes a system message only as the first, and the request has a later one.',
    advice: [
      "Have the agent merge its system and developer messages into the first, or send the later ones as the user's.",
      'lenient-template',
    ],
  },
  'no-user-message': {
    cause: 'template',
    meaning:
      "The chat template needs a message of the user's. The agent sent none, or it was cut to fit the context.",
    advice: [
      'small-context',
      "Have the agent keep the user's message when it shortens the conversation.",
      'lenient-template',
    ],
  },
  roles: {
    cause: 'template',
    meaning: 'The chat template refuses a role of the messages, or their order.',
    advice: [
      'Have the agent send `system` in place of `developer`, and no two messages of one role in a row.',
      'lenient-template',
      'other-build',
    ],
  },
  'ends-with-assistant': {
    cause: 'client',
    meaning:
      "The request ends with the assistant's message, which the server takes for the start of the reply.",
    advice: ["Have the agent end each request with the user's message or a tool's result.", 'no-prefill'],
  },
  'call-id': {
    cause: 'template',
    meaning: 'The chat template takes call IDs of one form only, and the request has another.',
    advice: [
      'lenient-template',
      'Or have the agent send IDs of the form that the error names.',
      'other-build',
    ],
  },
  template: {
    cause: 'template',
    meaning: 'The chat template could not make a prompt of this request, so the model never ran.',
    advice: ['mended-template', 'other-build'],
  },
  'earlier-arguments': {
    cause: 'unknown',
    meaning: 'The arguments of an earlier call in the request are not JSON.',
    advice: MEND_HISTORY,
  },
  'earlier-result': {
    cause: 'unknown',
    meaning: 'The earlier calls in the request and their results do not pair up.',
    advice: MEND_HISTORY,
  },
  context: {
    cause: 'client',
    meaning: 'The conversation does not fit the context.',
    advice: ['raise-context', 'tell-context'],
  },
  'tool-type': {
    cause: 'server',
    meaning: 'The server takes only plain function tools, and the agent offers another kind too.',
    advice: ['function-tools', 'other-build'],
  },
  'bad-request': {
    cause: 'client',
    meaning: 'The request lacks a part that the API requires.',
    advice: ['Add the part that the error names to the request.', 'other-build'],
  },
  unsupported: {
    cause: 'unknown',
    meaning: 'The server does not take a part of the request, which other servers may.',
    advice: ['Make the agent leave out the part that the error names.', 'other-build'],
  },
  'no-model': {
    cause: 'client',
    meaning: 'The server has no model of the name that the request gives.',
    advice: [
      'Give the agent a name that the server lists at `/v1/models`, or install that model.',
      'Check that the agent has the address of that server.',
    ],
  },
  grammar: {
    cause: 'grammar',
    meaning: 'The grammar could not be built, or could not take a token.',
    advice: ['other-build', 'Send the tools one at a time, to find a schema that the grammar cannot hold.'],
  },
  'split-character': {
    cause: 'parser',
    meaning: 'The server cannot write part of a character as JSON.',
    advice: ['other-build'],
  },
  'bad-stream': {
    cause: 'unknown',
    headline: 'The agent could not put the reply together',
    meaning: 'A part of the reply lacks a field, or comes in an order, that the agent does not allow for.',
    advice: ['other-build', 'unstreamed', 'Update the agent too.'],
  },
  'no-such-tool': {
    cause: 'unknown',
    headline: 'A call names a tool that the agent does not have',
    meaning: 'Either the model wrote that name, or the parser cut it out wrongly.',
    advice: ['Check that no instruction names that tool.', 'small-context', 'other-build', 'better-model'],
  },
  'edit-mismatch': {
    cause: 'unknown',
    headline: "An edit's text is not in the file",
    meaning:
      'The model copied it wrongly, the parser changed its spaces or escapes, or the file changed after it was read.',
    advice: ['penalties-off', 'small-context', 'other-build', 'better-model'],
  },
  'wrong-arguments': {
    cause: 'unknown',
    headline: "A call's arguments were refused",
    meaning: DAMAGED,
    advice: BAD_CALL,
  },
  'refused-call': {
    cause: 'unknown',
    headline: "A call's arguments were refused",
    meaning: DAMAGED,
    advice: BAD_CALL,
  },
  'stream-parser': {
    cause: 'unknown',
    meaning:
      'The parser for streamed calls failed. It is other code than that for whole replies, which often reads the same call.',
    advice: ['unstreamed', 'other-build', 'tool-parser'],
  },
  'gave-up': {
    cause: 'unknown',
    meaning: 'The parser gave up. Without a whole call to check, the fault may be its own or in the text.',
    advice: ['other-build', 'tool-parser', 'read-log'],
  },
  'no-call': {
    cause: 'unknown',
    headline: 'The agent got no call that it could use',
    meaning: 'The model may have made none, or the server may have lost it or cut the tools from the prompt.',
    advice: ['small-context', 'other-build', 'tool-parser', 'better-model'],
  },
  'back-end': {
    cause: 'server',
    headline: "The server's back end failed",
    meaning: 'The fault is in the code that runs the model on this hardware, and not in the request.',
    advice: ['other-build', 'other-back-end', 'save-memory'],
  },
  'model-load': {
    cause: 'server',
    headline: LOAD_FAILED,
    meaning: 'The build may be too old for the model, the file damaged, or the memory too small.',
    advice: ['other-build', "Download the model's file again.", 'save-memory'],
  },
  'port-taken': {
    cause: 'server',
    meaning: 'Another program listens on that port.',
    advice: ['Stop that program, or give the server another port.'],
  },
  crash: {
    cause: 'server',
    headline: 'The server crashed',
    meaning: 'The process that runs the model died, and took every running request with it.',
    advice: ['other-build', 'other-back-end', 'save-memory'],
  },
  'no-route': {
    cause: 'unknown',
    meaning: 'The server does not have the route that was asked for.',
    advice: ["Check the agent's base URL for a `/v1` too many or too few.", 'other-build'],
  },
  unreachable: {
    cause: 'unknown',
    meaning: 'Nothing listens at that address.',
    advice: ['start-server'],
  },
  timeout: {
    cause: 'unknown',
    meaning:
      'One side gave up waiting, as agents do while a server reads a long prompt or holds back a long call.',
    advice: ['longer-timeout'],
  },
};
