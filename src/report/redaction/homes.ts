/** Home folders wherever a system mounts them, and the user names in them. */
import { wordSet } from './names';
import type { Secret } from './secret';
import { isCommonName } from './stand-ins';

export const NAME = String.raw`[\p{L}\p{N}_\uFFFD][\p{L}\p{M}\p{N}_.\uFFFD-]{0,63}(?<![.-])`;
const FOLDER = String.raw`[\w.$-]{1,63}`;

/** The whole match is the folder, and its first group the name. */
const USUAL = [
  String.raw`(?:[A-Za-z](?::|%3A)[\\/][Uu]sers[\\/]|\/c\/Users\/)(${NAME}(?: ${NAME}){1,2}(?=[\\/][A-Z.a-z]{3})(?<= \p{Lu}\S*)|${NAME})`,
  String.raw`(?:(?<![\w.@~])\/(?:home|Users)\/|\\home\\)(${NAME})`,
  // A file server's share.
  String.raw`\\\\${FOLDER}\\(?:${FOLDER}\\)?(?:[Hh]omes?|[Uu]sers)\$?\\(${NAME})`,
  // Said to be one, by the environment or by `/etc/passwd`.
  String.raw`(?<=\bHOME=["']?|:\d{4,9}:\d{1,9}:[^:\n]{0,100}:)(?:\/${FOLDER}){1,6}\/(${NAME})(?![\w/])`,
].map((source) => new RegExp(source, 'gu'));

/** A path from the root to a folder of homes. Large sites put an initial or a number between that and the name. */
const MOUNTED = new RegExp(
  String.raw`(?:(?<![\w.@~/}\])*-])|(?<=file:\/\/))(?<mount>(?:\/${FOLDER}){0,4}?)\/(?<homes>home(?:s|dirs?)?\d{0,3}|[Uu]sers?\d{0,2}|people|staff|students|u\d?|scratch)\/(?:(?:[a-z]|\d{1,5})\/)?(?<name>${NAME})`,
  'gu',
);
/** Where disks are mounted. Under another root, `users` is more often a route of a web service. */
const MOUNTS =
  /^\/(?:nfs|afs|gpfs|lustre|ceph|beegfs|net|mnt|media|Volumes|export|srv|data|storage|cluster|global|fs|disk|vol)\w*(?:\/|$)/;
/** Below these, `home` is a page of a program. */
const SOURCE_FOLDERS =
  wordSet(`src app apps lib pages views components routes screens features modules templates
  static assets public images img api docs www tests test node_modules`);
const FILE = /\.(?:[cm]?[jt]sx?|vue|svelte|html?|s?css|json|md|py|rb|php|go|png|jpe?g|svg|txt|csv|ya?ml)$/;

function isHome({ mount = '', homes = '', name = '' }: Record<string, string | undefined>): boolean {
  if (FILE.test(name) || /^\d+$/.test(name)) return false;
  if (mount.split('/').some((folder) => SOURCE_FOLDERS.has(folder))) return false;
  return (
    /^home|^Users$/.test(homes) || MOUNTS.test(mount) || (mount === '' && /^(?:u\d?|scratch)$/.test(homes))
  );
}

export function* homesIn(text: string): Generator<Secret> {
  const found = [
    ...USUAL.flatMap((form) => [...text.matchAll(form)].map(([folder, name]) => ({ folder, name }))),
    ...[...text.matchAll(MOUNTED)].flatMap(({ 0: folder, groups = {} }) =>
      isHome(groups) ? [{ folder, name: groups.name }] : [],
    ),
  ];
  for (const { folder, name = '' } of found) {
    yield { kind: 'home', text: folder };
    if (!isCommonName(name)) yield { kind: 'user', text: name };
  }
}
