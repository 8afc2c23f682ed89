/** For a path that a tool did not find: the path of that file, where the conversation names it. */
import type { ParsedRequest, Utterance } from '../../apis/conversation';
import { once } from '../../apis/threads';
import { digestResult } from '../../conversation/history';
import { readClientCall } from '../../dialects/locate';
import { complains, saysNoSuch } from './complaints';

/** A project has many files of each of these names, so a look for one more is only work. */
const IN_MANY_FOLDERS =
  /^(?:[._]|(?:index|main|mod|lib|readme|package|tsconfig|makefile|dockerfile|cargo|go|pyproject|setup|conftest|cmakelists|agents|claude|license|changelog|requirements)(?:\.|$))/i;
const PATH = /[^\s"'`<>|()[\]{},;=*]+/g;

function partsOf(path: string): string[] {
  return path.split(/[/\\]+/).filter((part) => part !== '' && part !== '.');
}

/** The words that have a slash or an extension, without a line number or a sentence's end. */
export function pathsIn(text: string): string[] {
  return (text.match(PATH) ?? [])
    .filter((word) => word.length < 500 && /[/\\]|\w\.\w/.test(word) && !word.includes('://'))
    .map((word) => word.replace(/(?<=..):.*|[.!?]+$/, ''));
}

/** What speaks for a path's being there: the user, the system prompt, a tool's output, or a call that met no complaint. */
const namedIn = once((said: Utterance): string[] => {
  if (said.kind === 'text') return said.role === 'assistant' ? [] : pathsIn(said.text);
  if (said.kind === 'result')
    return pathsIn(
      said.text
        .split('\n')
        .filter((line) => !saysNoSuch(line))
        .join('\n'),
    );
  const { call } = readClientCall({ id: said.id, name: said.name, arguments: said.text });
  return call.values.flatMap(({ text }) => (text.includes('\n') ? [] : pathsIn(text)));
});

function metComplaint(conversation: readonly Utterance[], at: number): boolean {
  const said = conversation[at];
  if (said?.kind !== 'call') return false;
  const result = conversation
    .slice(at, at + 100)
    .find((later) => later.kind === 'result' && later.id === said.id);
  return result?.kind !== 'result' || complains(digestResult(result.id, result.text, result.failed));
}

function* namedPaths({ conversation }: ParsedRequest, name: string): Generator<string> {
  for (const [at, said] of conversation.entries()) {
    if (!said.text.includes(name)) continue;
    const paths = namedIn(said).filter((path) => partsOf(path).at(-1) === name);
    // A bare name, as in a listing, does not say where the file is.
    if (paths.length > 0 && !metComplaint(conversation, at))
      yield* said.kind === 'call' ? paths : paths.filter((path) => /[/\\]/.test(path));
  }
}

/** The folders that the longer of two paths has before the other; nothing if it does not end with the other. */
function leadOf(a: string, b: string): string[] | undefined {
  const [short = [], long = []] = [a, b].map(partsOf).sort((x, y) => x.length - y.length);
  const lead = long.slice(0, long.length - short.length);
  return short.every((part, at) => part === long[lead.length + at]) ? lead : undefined;
}

/** `mustExist`: the call is no look for a file, as an edit is not. */
export function rightPath(request: ParsedRequest, missing: string, mustExist: boolean): string | undefined {
  const name = partsOf(missing).at(-1) ?? '';
  if (name === '' || (!mustExist && (IN_MANY_FOLDERS.test(name) || !name.includes('.')))) return undefined;
  const [right, ...others] = [...new Set(namedPaths(request, name))].sort((a, b) => b.length - a.length);
  if (right === undefined || others.some((other) => !leadOf(right, other))) return undefined;
  const leads = [right, ...others].map((path) => ({ path, lead: leadOf(path, missing) }));
  // It is the very path that was named, perhaps from a working folder that the conversation knows.
  const isNamed = leads.some(({ path, lead }) => {
    if (lead === undefined || lead.length === 0) return lead !== undefined;
    const isAbsolute = /^(?:[/\\~]|\w:)/.test(path.length > missing.length ? path : missing);
    return (
      isAbsolute &&
      [...namedPaths(request, lead.at(-1) ?? '')].some((folder) => partsOf(folder).join() === lead.join())
    );
  });
  return isNamed ? undefined : right;
}
