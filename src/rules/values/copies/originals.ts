/** Finds the name in the conversation that a value is a faulty copy of. */
import { refolded } from './folders';
import { isQuoted, mentionsOf, type Mention, type Mentions } from './mentions';
import { nearNamesOf } from './near-names';
import type { ParsedRequest } from '../../../apis/conversation';
import type { Role } from '../shape/roles';
import { slipBetween, type Slip } from './slips';

export interface Original {
  meant: string;
  slip: Slip;
  /** Only the last part is unknown, which a call that makes something is free to choose. */
  inLastPart: boolean;
}

/** People spell names loosely in prose, and a model does right to mend that. */
function isExact(mention: Mention, original: string, slip: Slip): boolean {
  if (slip === 'code' || slip === 'lookalike') return true;
  const marked = mention.source.kind === 'result' || isQuoted(mention) || /[/\\]/.test(original);
  return marked || (slip !== 'case' && /^\S+(?:\.\w+$|[_-]\S|[a-z][A-Z])/.test(original));
}

/** Spaces and invisible characters that were put in. This needs no index, and holds in any script. */
function tidied(text: string, mentions: Mentions): Original | null {
  const forms: [string, Slip][] = [
    [text.replace(/\s/g, ''), 'spacing'],
    [text.replace(/(?<=[^ -~]) | (?=[^ -~])/g, ''), 'spacing'],
    [text.replace(/\p{Cf}/gu, '').normalize('NFKC'), 'lookalike'],
  ];
  const found = forms.find(([form]) => form !== text && mentions.byOthers(form).length > 0);
  return found ? { meant: found[0], slip: found[1], inLastPart: false } : null;
}

/** `gitignore` for `.gitignore`. A plain word may be a folder of its own, as `config` is beside `.config`. */
function undotted(text: string, mentions: Mentions): Original | null {
  const distinctive = /^[a-z][\w-]*(?:[./]\w|ignore$|rc$)/i.test(text);
  const named = distinctive && mentions.byOthers(`.${text}`).length > 0;
  return named ? { meant: `.${text}`, slip: 'dot', inLastPart: !text.includes('/') } : null;
}

function respelt(text: string, role: Role, request: ParsedRequest): Original | null {
  const mentions = mentionsOf(request);
  const parts = [...text.matchAll(/[^/\\:?&=#]+/g)];
  for (const [at, { 0: part, index }] of parts.entries()) {
    const inLastPart = at === parts.length - 1;
    // A folder's name may be an everyday word, so it is only known in its place.
    const placed = inLastPart
      ? part
      : text.slice(parts[at - 1]?.index ?? 0, index + part.length + (at === 0 ? 1 : 0));
    if (part.length < 4 || mentions.byOthers(placed).length > 0) continue;
    const kind = role === 'identifier' ? 'id' : role === 'other' ? 'name' : inLastPart ? 'file' : 'folder';
    const originals = [...nearNamesOf(request).around(part)].flatMap((near): Original[] => {
      const slip = slipBetween(part, near, kind);
      if (slip === null || (role === 'other' && !/code|spelling|lookalike/.test(slip))) return [];
      if (slip === 'case' && role !== 'path' && (role !== 'url' || at < 2)) return [];
      const meant = text.slice(0, index) + near + text.slice(index + part.length);
      // An absolute path may have been joined from a folder and a name that the conversation gives apart.
      const rooted = /^(?:[/\\~.]|[A-Za-z]:)/.test(text);
      const spans = [meant, ...(inLastPart || !rooted ? [] : [text.slice(0, index) + near])];
      const tails = rooted ? parts.slice(0, at + 1).map((from) => meant.slice(from.index)) : [];
      const named = [...spans, ...tails].some((span) =>
        mentions
          .byOthers(span)
          .some((said) => isExact(said, span, slip) && (spans.includes(span) || !/[/\\]$/.test(said.before))),
      );
      return named ? [{ meant, slip, inLastPart }] : [];
    });
    // Several near names are a series, which this one may well continue.
    // An ID that is shorter than all of them continues nothing.
    const tooShort = kind === 'id' && originals.every(({ meant }) => meant.length > text.length);
    if (originals[0] && (originals.length === 1 || tooShort)) return originals[0];
  }
  return null;
}

function misplaced(text: string, mentions: Mentions): Original | null {
  const found = refolded(text, mentions);
  return found && { meant: found.meant, slip: found.slip, inLastPart: found.folderKnown };
}

/** What `text` was probably copied from; `null` if it is a name of its own. */
export function originalOf(text: string, role: Role, request: ParsedRequest): Original | null {
  const mentions = mentionsOf(request);
  if (mentions.byOthers(text).length > 0) return null;
  const spaced = role === 'other' ? null : tidied(text, mentions);
  const changed = (): Original | null =>
    (role === 'path' ? undotted(text, mentions) : null) ??
    respelt(text, role, request) ??
    (role === 'path' ? misplaced(text, mentions) : null);
  const original = spaced ?? (mentions.worked(text) ? null : changed());
  // Once the original has been tried in vain, another spelling is a correction.
  return original && mentions.inEarlierCall(original.meant) && !mentions.worked(original.meant)
    ? null
    : original;
}
