/** Finds the conversations that agents have saved for a folder. Nothing is read until `recentHistories` is called. */
import { open, readdir, realpath, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { parseRequest } from '../apis/conversation';
import { parsedBody } from '../apis/request';
import { Failure } from '../base/failure';
import { asObject, asString, parseJson } from '../base/json';
import { shorten } from '../base/quote';
import { Import } from '../importers/import';
import type { RequestRecord } from '../trace/records';

export interface AgentHistory {
  agent: string;
  file: string;
  /** In milliseconds since 1970. */
  modified: number;
  /** What the user asked first, or else the file's name. */
  title: string;
}

export interface Whereabouts {
  home?: string;
  env?: Record<string, string | undefined>;
  /** The editor's `globalStorage` folder, which holds Cline's. */
  editorStorage?: string;
}

interface HistoryFolder {
  agent: string;
  root: string;
  /** How many folders lie between the root and a file. */
  depth: number;
  name: RegExp;
}

const LISTED = 20;
/** Of all folders' histories, the newest this many are looked into. */
const MAX_SEARCHED = 2000;
const [FOLDER_WITHIN, TITLE_WITHIN] = [64 * 1024, 512 * 1024];
const FOLDER =
  /"cwd":\s*("(?:[^"\\]|\\.)*")|Current (?:Working|Workspace) Directory \(((?:[^"\\]|\\.){1,500}?)\) Files/;

function storesOf({ home = homedir(), env = process.env, editorStorage }: Whereabouts): HistoryFolder[] {
  const claude = env.CLAUDE_CONFIG_DIR ?? join(home, '.claude');
  const codex = env.CODEX_HOME ?? join(home, '.codex');
  const pi = env.PI_CODING_AGENT_DIR ?? join(home, '.pi', 'agent');
  const cline = env.CLINE_DATA_DIR ?? join(env.CLINE_DIR ?? join(home, '.cline'), 'data');
  const settings = [
    env.APPDATA,
    env.XDG_CONFIG_HOME ?? join(home, '.config'),
    join(home, 'Library', 'Application Support'),
  ];
  const editors = [
    editorStorage,
    join(home, '.vscode-server', 'data', 'User', 'globalStorage'),
    ...settings.map((folder) => folder && join(folder, 'Code', 'User', 'globalStorage')),
  ].flatMap((folder) => (folder ? [join(folder, 'saoudrizwan.claude-dev')] : []));
  return [
    { agent: 'Claude Code', root: join(claude, 'projects'), depth: 1, name: /^(?!agent-).*\.jsonl$/ },
    { agent: 'Codex', root: join(codex, 'sessions'), depth: 3, name: /^rollout-.*\.jsonl$/ },
    { agent: 'pi', root: join(pi, 'sessions'), depth: 1, name: /\.jsonl$/ },
    { agent: 'Qwen Code', root: join(home, '.qwen', 'projects'), depth: 2, name: /\.jsonl$/ },
    { agent: 'Cline', root: join(cline, 'sessions'), depth: 1, name: /\.messages\.json$/ },
    ...[...new Set([cline, ...editors])].map((folder) => ({
      agent: 'Cline',
      root: join(folder, 'tasks'),
      depth: 1,
      name: /^api_conversation_history\.json$/,
    })),
  ];
}

/** An agent that is not installed has no folder, and one that runs may remove a file at any time. */
async function filesIn({ agent, root, depth, name }: HistoryFolder): Promise<AgentHistory[]> {
  const names = await readdir(root).catch(() => []);
  const found = names.map(async (entry): Promise<AgentHistory[]> => {
    const file = join(root, entry);
    if (depth > 0) return filesIn({ agent, root: file, depth: depth - 1, name });
    const stats = name.test(entry) ? await stat(file).catch(() => undefined) : undefined;
    return stats?.isFile() ? [{ agent, file, modified: stats.mtimeMs, title: basename(file) }] : [];
  });
  return (await Promise.all(found)).flat();
}

async function headOf(file: string, length: number): Promise<Buffer> {
  const handle = await open(file).catch(() => undefined);
  if (handle === undefined) return Buffer.alloc(0);
  try {
    const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(length), 0, length, 0);
    return buffer.subarray(0, bytesRead);
  } finally {
    await handle.close();
  }
}

/** Cline's newer form keeps the folder and the task in a file beside the messages. */
function manifestOf(file: string): string {
  return file.replace(/\.messages\.json$/, '.json');
}

async function folderOf(file: string): Promise<string | undefined> {
  for (const length of [FOLDER_WITHIN, TITLE_WITHIN]) {
    const [found, quoted, bare = ''] = FOLDER.exec((await headOf(manifestOf(file), length)).toString()) ?? [];
    if (found) return asString(parseJson(quoted ?? `"${bare}"`));
  }
  return undefined;
}

function firstQuestion(head: Buffer): string | undefined {
  let request: RequestRecord | undefined;
  const reader = new Import((_, record) => {
    if (record.type === 'request') request ??= record;
  });
  try {
    reader.push(head);
    reader.end();
  } catch (error) {
    // It has no reply so far.
    if (!(error instanceof Failure)) throw error;
  }
  return parseRequest(request && parsedBody(request)).messages.findLast(({ role }) => role === 'user')?.text;
}

async function titleOf({ file, title }: AgentHistory): Promise<string> {
  let asked: string | undefined;
  for (const length of [FOLDER_WITHIN, TITLE_WITHIN]) {
    const head = await headOf(manifestOf(file), length);
    asked =
      manifestOf(file) === file
        ? firstQuestion(head)
        : asString(asObject(parseJson(head.toString()))?.prompt);
    if (asked !== undefined) break;
  }
  const words = (asked ?? '').slice(0, 4000).replace(/<\/task>[^]*|<\/?[\w-]+(?: [^<>]*)?>/g, ' ');
  return shorten(words.replace(/\s+/g, ' ').trim(), 80) || title;
}

function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return isAbsolute(path) && way.split(sep)[0] !== '..' && !isAbsolute(way);
}

/** The newest histories of agents that ran in or below one of the folders, newest first. */
export async function recentHistories(
  folders: readonly string[],
  where: Whereabouts = {},
): Promise<AgentHistory[]> {
  const real = await Promise.all(folders.map((folder) => realpath(folder).catch(() => folder)));
  const spellings = [...folders, ...real].map((folder) => resolve(folder));
  const all = (await Promise.all(storesOf(where).map(filesIn))).flat();
  const found: AgentHistory[] = [];
  for (const history of all.sort((a, b) => b.modified - a.modified).slice(0, MAX_SEARCHED)) {
    const folder = await folderOf(history.file);
    if (folder === undefined || !spellings.some((own) => isInside(own, folder))) continue;
    if (found.push({ ...history, title: await titleOf(history) }) === LISTED) break;
  }
  return found;
}
