import { quote } from '../../base/quote';
import type { DraftFinding, Rule, RuleContext } from '../rule';
import { callName, isInFence, pairCalls, parsedMessage } from '../../turn/calls';
import { parseRequest } from '../../apis/conversation';

const BARE_CALL = /"(?:tool_)?name"\s*:\s*"([^"\n]{1,200})"\s*,\s*"(?:arguments|parameters|input)"\s*:/;

/** A call with none of a dialect's markers, as models write when the template is not theirs. */
function* bareCall({ turn, evidence }: RuleContext, content: string): Generator<DraftFinding> {
  const [found, name = ''] = BARE_CALL.exec(content) ?? [];
  if (found === undefined || !parseRequest(evidence.requestBody).tools?.has(name)) return;
  const start = turn.text.indexOf(found);
  yield {
    severity: 'warning',
    kind: 'no-markers',
    statement: `${callName({ name })} reached the client as text`,
    remark: 'it has none of the markers that the server looks for',
    range: start === -1 ? null : { start, end: start + found.length },
    tool: name,
  };
}

export const unparsedCall: Rule = {
  id: 'unparsed-call',
  title: 'A call did not reach the client',
  advice: "Start the server with `--jinja` and the model's own chat template, and send the tools.",
  consequences: ['leaked-marker', 'stream-protocol'],
  *check(context) {
    const { turn, evidence } = context;
    const message = parsedMessage(context);
    if (message === null) return;
    if (turn.calls.length === 0) yield* bareCall(context, message.content);
    const { tools } = parseRequest(evidence.requestBody);
    const parsing =
      evidence.requestBody === undefined || (tools !== null && evidence.requestBody.tool_choice !== 'none');
    const pairs = pairCalls(turn.calls, message);
    for (const [index, call] of turn.calls.entries()) {
      if (pairs[index] || call.inReasoning || call.name === '') continue;

      const example = isInFence(turn.text, call.start) && !tools?.has(call.name);
      const asText = message.content.includes(turn.text.slice(call.nameRange.start, call.nameRange.end + 8));
      const sound = call.closed && call.problems.length === 0 && (tools?.has(call.name) ?? true);
      const fate = `${callName(call)} ${asText ? 'reached the client as text' : 'never reached the client'}`;
      if (example) continue;
      yield {
        severity: parsing ? 'error' : 'note',
        cause: !parsing ? 'client' : sound ? 'parser' : 'unknown',
        kind: asText ? 'as-text' : 'lost',
        statement: fate,
        remark: parsing ? undefined : 'the request offers no tools, so the server parses none',
        evidence:
          sound && parsing ? [`The model wrote a whole call in the ${quote(turn.dialect)} dialect.`] : [],
        range: { start: call.start, end: call.nameRange.end },
        call: index,
      };
    }
  },
};
