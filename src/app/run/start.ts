/** Makes all ready for one command to run behind a proxy of its own. The front end starts the command. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { errorMessage, failureWhile, isFailure } from '../../base/failure';
import { asObject, parseJson } from '../../base/json';
import { formatCount } from '../../base/quote';
import { removeIfEmpty } from '../../storage/captures/remove';
import { type Agent, agentOf, NO_KEY, PROVIDER, type Recipe, usualVariables } from '../agent-recipes';
import type { WatchingOptions } from '../api';
import { createCapture } from '../capture-folders';
import { dataFolder } from '../data-folder';
import { type StartedProxy, type StartOptions, startProxy } from '../proxy/start';
import { saveRecipeFile } from '../recipe-commands';
import { probeServer, type Upstream, upstreamOf } from '../servers';
import { announceRun } from './running';
import { contextOf, noObviousModel, obviousModel } from './served-model';

export interface RunOptions extends StartOptions, WatchingOptions {
  program: string;
  args: string[];
  model?: string;
  apiKey?: string;
}

interface Served {
  model?: string;
  context?: number;
  /** Absent where the server wants a key that only the command has. */
  apiKey?: string;
}

export interface StartedRun extends Omit<Served, 'apiKey'> {
  proxy: StartedProxy;
  agent?: Agent;
  /** What to start the program with. */
  args: string[];
  env: NodeJS.ProcessEnv;
  /** Stops the proxy, and leaves nothing but the turns. */
  end(): Promise<void>;
}

/** A server that lists no model takes any name. */
const ANY_MODEL = 'local';

/** The recipe names the model, in the agent's own way, and Codex refuses a second `--model`. */
function takeModel(
  { modelFlags = ['--model', '-m'] }: Agent,
  args: string[],
): { model?: string; rest: string[] } {
  const flags = args.slice(0, args.includes('--') ? args.indexOf('--') : undefined);
  const at = flags.findIndex((arg) => modelFlags.includes(arg) || arg.startsWith('--model='));
  const joined = /^--model=(.+)/.exec(flags[at] ?? '')?.[1];
  const model = at < 0 ? undefined : (joined ?? flags[at + 1]);
  if (model === undefined) return { rest: args };
  return { model: model.replace(`${PROVIDER}/`, ''), rest: args.toSpliced(at, joined ? 1 : 2) };
}

/** A known agent cannot be set up without the server, so a server that is down is an error. */
async function servedToAgent(
  upstream: Upstream,
  named: string | undefined,
  options: RunOptions,
): Promise<Served> {
  const apiKey = upstream.apiKey ?? NO_KEY;
  const probe = await probeServer(upstream, named).catch((error: unknown) => {
    if (!isFailure(error, 'server-unrecognised')) throw error;
    options.onProblem?.(error.message);
  });
  const chosen = named ?? (probe && obviousModel(probe));
  if (chosen === undefined && probe && probe.models.length > 1) throw noObviousModel(probe);
  const model = chosen ?? ANY_MODEL;
  return { model, apiKey, context: await contextOf({ upstream, model }, options) };
}

/** Any other command may start the server itself, or bring its own key. */
async function servedToCommand(upstream: Upstream, options: RunOptions): Promise<Served> {
  const { model } = options;
  const apiKey = upstream.apiKey ?? NO_KEY;
  try {
    const probe = await probeServer(upstream, model);
    return { model: model ?? obviousModel(probe), apiKey };
  } catch (error) {
    if (upstream.apiKey === undefined && isFailure(error, 'server-unauthorized')) return { model };
    options.onProblem?.(errorMessage(error));
    return { model, apiKey };
  }
}

function environment(added: Recipe['env']): NodeJS.ProcessEnv {
  // The editor runs this program with that variable, which would break any Electron application that the agent starts.
  const env: NodeJS.ProcessEnv = { ...process.env, ELECTRON_RUN_AS_NODE: undefined };
  for (const [name, value] of Object.entries(added)) {
    // A variable of JSON settings keeps the user's other settings.
    const [own, ours] = [env[name] ?? '', value].map((text) => asObject(parseJson(text)));
    env[name] = own && ours ? JSON.stringify({ ...own, ...ours }) : value;
  }
  // A company's HTTP proxy cannot reach this machine's loopback, and must not see the prompts.
  if (Object.keys(env).some((name) => /^(https?|all)_proxy$/i.test(name))) {
    const exempt = env.no_proxy || env.NO_PROXY;
    if (exempt !== '*') env.no_proxy = env.NO_PROXY = [exempt, '127.0.0.1'].filter(Boolean).join();
  }
  return env;
}

function newCapture(upstream: string): Promise<string> {
  const root = dataFolder('captures');
  return createCapture(root, upstream).catch((error: unknown) => {
    throw failureWhile(`Cannot record into ${root}, so name another folder with --out:`, error, 'disk');
  });
}

export async function startRun(options: RunOptions): Promise<StartedRun> {
  const upstream = upstreamOf(options);
  const agent = agentOf(options.program);
  const { model: named = options.model, rest } = agent
    ? takeModel(agent, options.args)
    : { rest: options.args };
  const { model, context, apiKey } = await (agent
    ? servedToAgent(upstream, named, options)
    : servedToCommand(upstream, options));
  if (agent?.leastContext && context && context < agent.leastContext)
    options.onProblem?.(
      `With under ${formatCount(agent.leastContext)} tokens of context, ${agent.name} will summarise every few turns, or refuse the prompt. Give the server a larger context, or fewer slots.`,
    );

  const undo: (() => unknown)[] = [];
  const end = async (): Promise<void> => {
    for (const step of undo.splice(0).reverse()) await step();
  };
  try {
    const out = options.out ?? (await newCapture(upstream.url));
    if (options.out === undefined) undo.push(() => removeIfEmpty(out));
    const proxy = await startProxy({ ...options, out, agent: agent?.name ?? options.program });
    undo.push(() => proxy.stop());

    let recipe: Recipe = { env: usualVariables(proxy.url, model, apiKey), args: [] };
    if (agent) {
      const folder = mkdtempSync(join(tmpdir(), 'tokenscope-run-'));
      undo.push(() => rmSync(folder, { recursive: true, force: true }));
      recipe = agent.recipe({
        proxy: proxy.url,
        model: model ?? ANY_MODEL,
        apiKey: apiKey ?? NO_KEY,
        context,
        folder,
      });
      saveRecipeFile(recipe);
    }
    try {
      undo.push(announceRun(Number(new URL(proxy.url).port)));
    } catch (error) {
      options.onProblem?.(`An editor cannot find this run: ${errorMessage(error)}`);
    }
    const args = [...recipe.args, ...(rest.length > 0 ? rest : (agent?.chat ?? []))];
    // An agent that starts `tokenscope mcp` can then read its own run, and no other workspace's.
    const env = environment({ ...recipe.env, TOKENSCOPE_CAPTURE: resolve(out) });
    return { proxy, agent, model, context, args, env, end };
  } catch (error) {
    await end();
    throw error;
  }
}
