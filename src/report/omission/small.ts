/** A report's default: what its findings need, and placeholders for the rest. */
import { asString, parseJson } from '../../base/json';
import type { TextRange } from '../../dialects/types';
import { pieceLabel, samePiece } from '../../trace/piece';
import { isFault } from '../../turn/summary';
import type { AnalysedTurn, Finding } from '../../turn/types';
import { applyCuts, cutAt, LEFT_OUT, type Omission } from './omission';
import { PrivateText, type Stretch } from './private-text';
import { unneededParts } from './small-reply';
import { ConversationCutter, MARKER } from './small-request';

/** Besides the one that is reported. */
const MAX_FAULTS = 8;
const MAX_RARE_WORDS = 5000;
/** How `quote` spells what it cannot show. */
const UNSHOWN = /\\[nrt]|[…␣ˋ]|<U\+\w+>/;

/** What a finding quotes of the conversation: the value that was probably meant, or a text that is not the reply's. */
function quotationsOf({ message, evidence, meant, emitted }: Finding, { text }: AnalysedTurn): string[] {
  const quoted = [message, ...evidence].flatMap((sentence) =>
    sentence.split('`').filter((_, at) => at % 2 === 1),
  );
  return quoted
    .map((quotation) => quotation.split(UNSHOWN)[0] ?? '')
    .filter((start) => {
      const isValue = [meant, emitted].some(
        (value) => value === start || (start.length >= 12 && value?.startsWith(start)),
      );
      return isValue ? start.length >= 4 : start.length >= 12 && !text.includes(start);
    });
}

/** A value is also left out as the client decoded it. */
function stretchesOf({ text }: AnalysedTurn, part: TextRange): Stretch[] {
  const raw = text.slice(part.start, part.end);
  const decoded = asString(parseJson(`"${raw}"`)) ?? raw;
  return [...new Set([raw, decoded])].map((spelling) => ({ text: spelling, placeholder: LEFT_OUT }));
}

export function small(turn: AnalysedTurn, reported: Finding | undefined): Omission {
  const { request, prompt, server, grammar, text } = turn;
  const faults = [...(reported ? [reported] : []), ...turn.findings.filter(isFault).slice(0, MAX_FAULTS)];
  const cutter = new ConversationCutter(faults.flatMap((finding) => quotationsOf(finding, turn)));
  const body = request && cutter.request(request.body);
  // A log may show the prompt alone, and a request of token IDs is exported with the prompt in their place.
  const promptAlone = prompt !== null && cutter.stretches.length === 0 && !body?.includes('"messages"');
  const ownPrompt = promptAlone ? cutter.prompt(prompt) : undefined;
  const parts = unneededParts(turn, faults);
  const cuts = parts.map((part) => cutAt(part));
  const shown = [
    body,
    ownPrompt,
    applyCuts(text, cuts),
    server?.template,
    prompt?.match(MARKER),
    grammar?.text,
    LEFT_OUT,
  ];
  const hidden = new PrivateText(
    [...parts.flatMap((part) => stretchesOf(turn, part)), ...cutter.stretches],
    shown.join('\n'),
  );
  const hiddenPieces = new Map<string, boolean>();
  return {
    cuts,
    rareWords: hidden.rareWords.slice(-MAX_RARE_WORDS),
    body: body ?? undefined,
    prompt: (whole) => ownPrompt ?? applyCuts(whole, hidden.cutsIn(whole, Boolean(server?.template))),
    cutsIn: (part, kind) => (kind === 'call' ? [] : hidden.cutsIn(part)),
    withoutEchoes: (sentence) => applyCuts(sentence, hidden.echoesIn(sentence)),
    hidesCandidate(piece, token) {
      const label = pieceLabel(piece);
      const words = label.match(/[\p{L}\p{N}]{4,}/gu) ?? [];
      // What the model wanted at a fault is the finding's evidence.
      const isAtFault = faults.some((fault) => fault.token === token);
      if (isAtFault && samePiece(turn.tokens.detail(token).candidates[0]?.piece ?? null, piece)) return false;
      if (!hiddenPieces.has(label))
        hiddenPieces.set(
          label,
          words.some((word) => hidden.holdsPart(word)),
        );
      return hiddenPieces.get(label) === true;
    },
  };
}
