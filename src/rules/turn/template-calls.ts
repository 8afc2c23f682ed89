/** Recent builds of llama-server learn a call's form from how the template writes one, so a template can lose a sound call. */
import { asString, parseJson } from '../../base/json';
import { quote } from '../../base/quote';
import { dialectOfServer } from '../../dialects/registry';
import type { Call } from '../../dialects/types';
import { writesCalls } from '../advice/setup';
import type { DraftFinding, RuleContext } from '../rule';
import { deed } from '../wording';

type TemplateFault = Pick<DraftFinding, 'severity' | 'kind' | 'cause' | 'remark' | 'evidence'>;

const BY_TEMPLATE = { severity: 'error', cause: 'template' } as const;
/** What may stand around a call's name and arguments, and be put in a Jinja string as it is. */
const PLAIN_MARKUP = /^[^'\\`]{0,60}$/;

/** Jinja that writes earlier calls as the model wrote this one, where that is a name and JSON amid fixed text. */
function jinjaFor({ turn, reading }: RuleContext, call: Call): string | undefined {
  const { text, server } = turn;
  if (!server?.template?.includes('{%') || call.id || reading.dialect?.calls.layout.before.trim())
    return undefined;
  const rest = text.slice(call.nameRange.end, call.end);
  const [from, last] = [rest.indexOf('{'), rest.lastIndexOf('}')];
  const isArguments = (to: number): boolean =>
    JSON.stringify(parseJson(rest.slice(from, to + 1))) === JSON.stringify(call.arguments);
  const to = [last, rest.lastIndexOf('}', last - 1)].find(isArguments);
  if (to === undefined) return undefined;
  const parts = [
    text.slice(call.start, call.nameRange.start),
    rest.slice(0, from),
    rest.slice(to + 1),
  ] as const;
  if (!parts.every((part) => PLAIN_MARKUP.test(part))) return undefined;
  const written = `'${parts[0]}' + call.function.name + '${parts[1]}' + (call.function.arguments | tojson) + '${parts[2]}'`;
  return `{%- for call in message.tool_calls or [] -%}{{ ${written} }}{%- endfor -%}`;
}

function writesNone(context: RuleContext, call: Call): TemplateFault {
  const jinja = jinjaFor(context, call);
  return {
    ...BY_TEMPLATE,
    kind: 'template-writes-none',
    remark: deed('template', 'never writes a call, so the server has no parser for one'),
    evidence: [
      "The server learns a call's form from how the template writes the model's earlier calls.",
      ...(jinja
        ? [`This would write them, just before the end of the assistant's message: ${quote(jinja, 400)}`]
        : []),
    ],
  };
}

function missedTrigger({ turn: { grammar, text } }: RuleContext, call: Call): TemplateFault | undefined {
  const words = (grammar?.triggers ?? []).filter(({ kind }) => kind === 'word').map(({ value }) => value);
  const opening = text.slice(call.start, call.nameRange.start).trimStart();
  const missed = words.find((word) => word.trim() !== '' && opening.startsWith(word.trim()));
  if (missed === undefined || words.some((word) => text.includes(word))) return undefined;
  return {
    ...BY_TEMPLATE,
    kind: 'template-spacing',
    remark: deed('template', 'spaces a call otherwise than the model does'),
    evidence: [
      {
        lead: "The server looks for a call's start as the template writes it",
        texts: [
          { label: 'it waits for', text: missed },
          { label: 'and the model wrote', text: opening.slice(0, missed.length) },
        ],
      },
    ],
  };
}

/** For a sound call that the server did not parse. */
export function templateFault(context: RuleContext, call: Call): TemplateFault | undefined {
  const { settings, server } = context.turn;
  // Older builds have a parser written for the family, and name it.
  if (dialectOfServer(asString(settings.chat_format) ?? '', '') !== undefined) return undefined;
  return writesCalls(server?.template) === false ? writesNone(context, call) : missedTrigger(context, call);
}
