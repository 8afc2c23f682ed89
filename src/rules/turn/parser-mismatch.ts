import { formatList, plural, quote } from '../../base/quote';
import { parsedMessage } from '../../turn/calls';
import { callMismatches, uncomparedParts } from '../../turn/delivery/call-mismatches';
import type { Rule } from '../rule';

const MAX_NAMED = 3;

export const parserMismatch: Rule = {
  id: 'parser-mismatch',
  title: 'The client got another call than was written',
  advice: ['other-build', "If the difference stays, report it to the server's maintainers."],
  consequences: ['schema-violation', 'unknown-tool', 'invalid-json'],
  *check(context) {
    for (const mismatch of callMismatches(context)) yield { ...mismatch, cause: 'parser' };
  },
  *skipped(context) {
    const { turn, reading, evidence } = context;
    if (!turn.message?.calls.length || evidence.reply.raw) return;
    const notCompared = 'The calls that the client got were not compared with what the model wrote';
    if (turn.textInferred || turn.text === '')
      yield { code: 'no-raw-text', message: `${notCompared}, which is not in this transcript.` };
    else if (parsedMessage(context) === null)
      yield { code: 'calls-not-compared', message: `${notCompared}, since the reply is unfinished.` };
    else if (reading.written.length === 0)
      yield { code: 'calls-not-compared', message: `${notCompared}, whose syntax is not known.` };
    else {
      const parts = [
        ...new Set(uncomparedParts(context).map(({ tool, part }) => `${part} of ${quote(tool)}`)),
      ];
      if (parts.length === 0) return;
      const named = parts.slice(0, MAX_NAMED);
      if (parts.length > MAX_NAMED) named.push(plural(parts.length - MAX_NAMED, 'other part'));
      yield {
        code: 'call-gaps',
        message: `Tokens are missing, so the parser's work on ${formatList(named)} was not checked.`,
      };
    }
  },
};
