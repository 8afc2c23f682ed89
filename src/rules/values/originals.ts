/** Finds the name in the conversation that a value is a faulty copy of. */
import { sharedEnds } from '../../base/shared-ends';
import { align, NAME, type Slip } from './align';
import { isListed, isQuoted, resultOf, type Mention, type Mentions } from './attested/mentions';
import { indexOf } from './attested/message-index';
import { EVERYWHERE } from './shape/conventions';
import type { Role } from './shape/roles';

export interface MeantValue {
  meant: string;
  slip: Slip | 'strayed';
  /** Only the last part is unknown, which a call that makes something is free to choose. */
  inLastPart: boolean;
}

const PATH_BEFORE = /(?<=((?:\b[A-Za-z]:)?[\p{L}\p{N}_.@+~/\\-]{0,300}))/uy;
const NAME_AFTER = /[\p{L}\p{N}_.@+~/-]{0,300}[\p{L}\p{N}_]|/uy;

function matchAt(pattern: RegExp, { source, offset }: Mention, skip = 0): RegExpExecArray | null {
  pattern.lastIndex = offset + skip;
  return pattern.exec(source.text);
}

/** Spaces or invisible characters that were put in or left out, and a lost dot. This holds in any script. */
function tidied(text: string, role: Role, mentions: Mentions): MeantValue | null {
  const forms = [
    text.replace(/\s/g, ''),
    text.replace(/(?<=[^ -~]) | (?=[^ -~])/g, ''),
    text.replace(/\p{Cf}/gu, '').normalize('NFKC'),
    // Only an extension or a folder tells a name with spaces from the words of a sentence.
    ...(role === 'path' && /\w\.\w+$|[/\\]/.test(text)
      ? [text.replace(/[_-]|(?<=[a-z])(?=[A-Z])/g, ' ')]
      : []),
    // A plain word may be a folder of its own, as `config` is beside `.config`.
    ...(role === 'path' && /^[a-z][\w-]*(?:[./]\w|ignore$|rc$)/i.test(text) ? [`.${text}`] : []),
  ];
  const meant = forms.find((form) => form !== text && mentions.sourcesOf(form).length > 0);
  const slip = meant === undefined ? null : align(text, meant, role);
  if (meant === undefined || slip === null || slip.startsWith('stray')) return null;
  return { meant, slip, inLastPart: /dot|separator/.test(slip) && !/[/\\]/.test(text) };
}

/** People spell names loosely in prose, and a model does right to mend that. */
function isExact(mention: Mention, original: string, slip: Slip): boolean {
  const marked = mention.source.kind === 'result' || isQuoted(mention) || /[/\\]/.test(original);
  return (
    marked ||
    /code|lookalike/.test(slip) ||
    (slip !== 'case' && /^\S+(?:\.\w+$|[_-]\S|[a-z][A-Z])/.test(original))
  );
}

function respelt(text: string, role: Role, mentions: Mentions): MeantValue | null {
  const starts = [...text.matchAll(/[^/\\:?&=#]+/g)].map(({ index }) => index);
  const rooted = /^(?:[/\\~.]|[A-Za-z]:)/.test(text);
  for (const { 0: part, index } of text.matchAll(NAME)) {
    const [before, end] = [starts.filter((start) => start <= index), index + part.length];
    const inLastPart = before.length === starts.length;
    // A folder's name may be an everyday word, so it is only known in its place.
    if (
      mentions.attests(inLastPart ? part : text.slice(before.at(-2) ?? 0, end + Number(before.length === 1)))
    )
      continue;
    const originals = indexOf(mentions.conversation)
      .namesAround(part)
      .flatMap((near): MeantValue[] => {
        const meant = text.slice(0, index) + near + text.slice(end);
        const slip = align(text, meant, role);
        if (
          slip === null ||
          !(role === 'other' ? /code|spelling|lookalike/ : /^(?!stray|dot|folder)/).test(slip)
        )
          return [];
        if (slip === 'case' && role !== 'path' && (role !== 'url' || before.length < 3)) return [];
        // An absolute path may have been joined from a folder and a name that the conversation gives apart.
        const heads = [meant, ...(rooted && !inLastPart ? [text.slice(0, index) + near] : [])];
        const named = [...heads, ...(rooted ? before.map((start) => meant.slice(start)) : [])].some((span) =>
          mentions
            .attesting(span)
            .some(
              (said) => isExact(said, span, slip) && (heads.includes(span) || !/[/\\]$/.test(said.before)),
            ),
        );
        return named ? [{ meant, slip, inLastPart }] : [];
      })
      .sort((a, b) => (a.meant < b.meant ? -1 : 1));
    // Several near names are a series, which this one may well continue, unless it is an ID shorter than all of them.
    const tooShort = role === 'identifier' && originals.every(({ meant }) => meant.length > text.length);
    if (originals[0] && (originals.length === 1 || tooShort)) return originals[0];
  }
  return null;
}

/** A known path with the same last part, and a folder more or two in another order. */
function refolded(text: string, mentions: Mentions): MeantValue | null {
  const [, dot = '', folder = '', separator = '/', name = '', slash = ''] =
    /^(\.[/\\])?(.*)([/\\])([^/\\]*\w[^/\\]*)([/\\]?)$/.exec(text) ?? [];
  const path = folder + separator + name;
  if (name === '' || /(?:^|[/\\])\.\.[/\\]/.test(path) || mentions.attests(path)) return null;
  const answers = new Set(
    mentions
      .of(folder)
      .flatMap(({ place, after }) =>
        /^\/?[\w.-]/.test(after) ? [] : resultOf(mentions.conversation, place),
      ),
  );
  if (mentions.of(name).some((said) => isListed(said) && answers.has(said.place))) return null;
  const namesakes = new Set(
    mentions
      .of(name)
      .filter(({ before, after }) => /[/\\]$/.test(before) && !/^[.-]\w/.test(after))
      .map(
        (said) =>
          (matchAt(PATH_BEFORE, said)?.[1] ?? '').replaceAll('\\\\', '\\').replace(/^\.[/\\]/, '') + name,
      ),
  );
  const parts = path.split(separator);
  const folderKnown = folder === '' || mentions.attests(folder);
  // One path may be given in full and the other from the project's root, so they are compared from their ends.
  const known = [...namesakes].map((whole) => {
    const theirs = whole.split(/[/\\]/);
    return { whole, theirs, shared: sharedEnds(parts.toReversed(), theirs.toReversed()).head };
  });
  for (const { whole, theirs, shared } of known.toReversed()) {
    for (const lost of folderKnown && EVERYWHERE.test(name) ? [0] : [1, 0]) {
      const overlap = Math.min(theirs.length, parts.length + lost);
      const meant = [...parts.slice(0, parts.length + lost - overlap), ...theirs.slice(-overlap)].join(
        separator,
      );
      const slip = overlap > shared + 1 && shared < parts.length ? align(path, meant, 'path') : null;
      if (!slip?.startsWith('folder') || meant.includes(`.${separator}`) || !mentions.attests(whole))
        continue;
      const isNamedToo = known.some(
        (other) =>
          other.shared > shared && other.shared === other.theirs.length && mentions.attests(other.whole),
      );
      return isNamedToo ? null : { meant: dot + meant + slash, slip, inLastPart: folderKnown };
    }
  }
  return null;
}

/** What `text` was probably copied from; `null` if it is a name of its own. */
export function originalOf(text: string, role: Role, mentions: Mentions): MeantValue | null {
  if (mentions.attests(text)) return null;
  const original =
    (role === 'other' ? null : tidied(text, role, mentions)) ??
    respelt(text, role, mentions) ??
    (role === 'path' ? refolded(text, mentions) : null);
  if (original === null || !mentions.inEarlierCall(original.meant)) return original;
  // Once the original has been tried in vain, another spelling is a correction.
  return mentions.attesting(original.meant).some(({ source }) => source.kind === 'call') ? original : null;
}

/** The one name that starts as the model wanted this one to. Tokens show this even where `text` could be a name of its own. */
export function originalStarting(opening: string, text: string, mentions: Mentions): MeantValue | null {
  const stem = /^[^]*\W(?=\w*$)/.exec(opening)?.[0] ?? '';
  const names = new Set<string>();
  for (const place of indexOf(mentions.conversation).placesOf(stem)) {
    const source = mentions.conversation[place];
    const offset = source?.text.indexOf(opening) ?? -1;
    if (source && offset !== -1)
      names.add(
        opening +
          (matchAt(NAME_AFTER, { source, place, offset, before: '', after: '' }, opening.length)?.[0] ?? ''),
      );
  }
  const [meant, other] = [...names].filter((name) => mentions.attests(name));
  return meant === undefined || other !== undefined || mentions.attests(text)
    ? null
    : { meant, slip: 'strayed', inLastPart: false };
}
