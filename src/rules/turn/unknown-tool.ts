import { closest, distance } from 'fastest-levenshtein';
import { quote } from '../../base/quote';
import type { Rule } from '../rule';
import { isInFence } from '../../turn/calls';
import { atText } from '../causes/choice';
import { parseRequest, type Tool } from '../../apis/conversation';

const LISTED = 12;
const LONGEST_NAME = 200;

function nearest(name: string, offered: string[]): string | null {
  const bare = name.slice(0, LONGEST_NAME).toLowerCase();
  const holding = offered.find((tool) => bare.split(/[^\w-]+/).includes(tool.toLowerCase()));
  const best = closest(bare, offered);
  return holding ?? (distance(bare, best.toLowerCase()) <= Math.max(1, best.length / 3) ? best : null);
}

/** A server that flattens a namespace joins its name to each of its tools'. */
function isQualified(name: string, tools: Iterable<Tool>): boolean {
  return [...tools].some(
    (tool) =>
      tool.namespace !== undefined &&
      ['', '.', '_', '__'].some((joint) => name === [tool.namespace, tool.name].join(joint)),
  );
}

export const unknownTool: Rule = {
  id: 'unknown-tool',
  title: 'The tool is not offered',
  advice: ['Check that no instruction names a tool that is not offered.', 'better-model'],
  adviceByCause: { parser: ['other-build'], grammar: ['other-build'] },
  liesIn: 'name',
  *check(context) {
    const { turn, evidence } = context;
    const { tools } = parseRequest(evidence.meantRequest);
    if (tools === null) return;
    const offered = [...tools.keys()];
    for (const [index, call] of turn.calls.entries()) {
      const nameIsWhole = call.closed || call.values.length > 0;
      const made =
        turn.message === null ||
        evidence.reply.raw ||
        turn.message.calls.some(({ name }) => name === call.name);
      if (call.name === '' || !nameIsWhole || tools.has(call.name) || (call.inReasoning && !made)) continue;
      if (!made && isInFence(turn.text, call.start)) continue;
      if (isQualified(call.name, tools.values())) continue;
      const meant = nearest(call.name, offered);
      const place = atText(context, call.nameRange);
      const list = offered
        .slice(0, LISTED)
        .map((name) => quote(name))
        .join(', ');
      yield {
        ...place,
        severity: 'error',
        kind: 'not-offered',
        statement: `The request offers no tool ${quote(call.name)}`,
        remark: meant ? `the nearest is ${quote(meant)}` : undefined,
        evidence: [
          `It offers ${list}${offered.length > LISTED ? ' and more' : ''}.`,
          ...(place.evidence ?? []),
        ],
        call: index,
        emitted: call.name,
        meant,
      };
    }
  },
};
