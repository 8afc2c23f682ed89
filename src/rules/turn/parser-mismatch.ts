import { callMismatches } from '../../turn/delivery/call-mismatches';
import type { Rule } from '../rule';

export const parserMismatch: Rule = {
  id: 'parser-mismatch',
  title: 'The client got another call than was written',
  advice: "Open Raw beside parsed, and report the difference to the server's maintainers.",
  consequences: ['schema-violation', 'unknown-tool', 'invalid-json'],
  *check(context) {
    for (const mismatch of callMismatches(context)) yield { ...mismatch, cause: 'parser' };
  },
};
