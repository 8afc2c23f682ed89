/** A report's default. Nothing is cut out of a copy: each part is built from what a list or the gate allows. */
import { parsedBody } from '../../apis/request';
import { asString, type JsonObject } from '../../base/json';
import type { Evidence } from '../../turn/evidence';
import type { AnalysedTurn, Finding } from '../../turn/types';
import type { Filter } from '../filter';
import { unescaped } from '../redaction/escapes';
import type { Redactor } from '../redaction/redactor';
import { routeOf } from '../reproduce';
import { faultWordsIn, placesOf, spellingsOf } from './excerpt';
import { Gate } from './gate';
import { allowedGrammar } from './grammar';
import { admitSpecialTokens, applyCuts, cutAt, LEFT_OUT, markupOf, outside, promptOutline } from './markup';
import { Names } from './names';
import { AllowedReply } from './reply';
import { allowedRequest } from './request';
import { Sentences } from './sentences';
import { allowedSettings, biasNotice, isSetting } from './settings';
import { allowedTemplate } from './template';

/** The demo's own label says more, but a report must say no less than this. */
const DEMO = 'Demo: a scripted model';

/** Everything that the user or the model wrote. A setting's number is public, so it is not among that. */
function writtenTexts({ request, prompt, text, message }: AnalysedTurn, { results }: Evidence): string[] {
  const body = (request?.body ?? '').replace(/"(\w{1,40})": ?-?\d+/g, (member, name: string) =>
    isSetting(name) ? '' : member,
  );
  const said = [message?.reasoning ?? '', message?.content ?? '', ...results.map((result) => result.text)];
  return [unescaped(unescaped(body)), unescaped(text), prompt ?? '', ...said];
}

export function allowedFilter(
  turn: AnalysedTurn,
  evidence: Evidence,
  reported: Finding | undefined,
  redactor: Redactor,
  conversation: boolean,
): Filter {
  const { request, server } = turn;
  const gate = new Gate(redactor);
  const names = new Names(gate, evidence.requestBody, reported?.argument?.split(/[.[]/)[0]);
  admitSpecialTokens(`${server?.template ?? ''} ${server?.eosToken ?? ''}`, gate);
  // The request and the reply come first, since all other parts may repeat only what these two let through.
  const parsed = request && parsedBody(request);
  const body = parsed && JSON.stringify(allowedRequest(parsed, gate, names, conversation));
  const reply = new AllowedReply(turn, reported, gate, names);
  const sentences = new Sentences(gate, () => writtenTexts(turn, evidence));
  const settings = (values: JsonObject): JsonObject => {
    const format = asString(values.chat_format);
    return {
      ...allowedSettings(values, gate),
      ...biasNotice(values),
      ...(format && { chat_format: names.product(format) }),
    };
  };

  return {
    isWhole: false,
    reply,
    request: ({ path, added, rebuilt }) => ({
      ...{ type: 'request', path: routeOf(path), body: body ?? '', rebuilt },
      added: added && allowedSettings(added, gate),
    }),
    settings,
    label: (label) =>
      label.startsWith(DEMO)
        ? `${DEMO} on a real server. The IDs and probabilities are the script's.`
        : undefined,
    model: (name) => names.model(name),
    product: (name) => names.product(name),
    template: (template) => allowedTemplate(template, gate),
    prompt: (whole) => (conversation ? promptOutline(whole, gate) : undefined),
    grammar: (part) => allowedGrammar(part, gate),
    showGrammar: (rules) => gate.admit('grammar', rules),
    tool: (name) => names.tool(name),
    argument: (label) =>
      label.replace(/[^.[\]]+(?![^[]*\])/g, (key, at: number) =>
        key === 'arguments' ? key : names.key(key, at === 0),
      ),
    callId: (id) => names.callId(id),
    code: (code) => (/^[\w-]{1,40}$/.test(code) && sentences.isKnown(code) ? code : LEFT_OUT),
    value(whole) {
      const text = redactor.output([whole]).join('');
      const cuts = outside(text, faultWordsIn(text, gate)).map((part) => cutAt(part, '…'));
      return applyCuts(text, cuts);
    },
    output: (pieces) =>
      redactor
        .pieces(pieces, true)
        .map((piece) =>
          markupOf(piece, gate, placesOf(piece, spellingsOf(gate.admitted('fault', 'candidate')))),
        ),
    sentence: sentences.own,
    error: sentences.error,
    trust: sentences.trust,
    publicTexts: () => gate.list(),
  };
}
