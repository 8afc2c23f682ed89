/**
 * How to point each agent at a proxy, with none of the agent's own files changed. `tokenscope run` follows these recipes, the
 * editor and `tokenscope proxy` give them out as commands, `npm run test:agents` runs them, and docs/agents.md shows them.
 */
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';

export interface RecipeTarget {
  /** The proxy's address, with no path. */
  proxy: string;
  model: string;
  apiKey: string;
  /** The context of one slot, in tokens, where the server says. */
  context?: number;
  /** For the recipe's file. */
  folder: string;
}

export interface Recipe {
  /** Settings that the agent takes only from a file. The file is ours, and holds no key. */
  file?: { path: string; text: string };
  env: Record<string, string>;
  /** They go before the user's own. */
  args: string[];
}

export interface Agent {
  name: string;
  /** The names of its command, the usual one first. */
  programs: [string, ...string[]];
  /** The version that the recipe has been run with. */
  version: string;
  route: '/v1/chat/completions' | '/v1/messages' | '/v1/responses';
  /** The arguments that open a conversation, where the bare command does not. */
  chat?: string[];
  /** Its flags that name a model, where they are not `--model` and `-m`. */
  modelFlags?: string[];
  /** In a smaller context, its prompt and the room that it keeps free leave next to nothing. */
  leastContext?: number;
  recipe(target: RecipeTarget): Recipe;
}

export const PROVIDER = 'tokenscope';
export const NO_KEY = 'none';

const KEY_VARIABLE = 'LOCAL_API_KEY';
/** What pi and others assume when they are not told. */
const USUAL_CONTEXT = 128_000;
const LONGEST_REPLY = 32_000;

/** Agents keep room for a reply, and their defaults would take all of a small context. */
function replyRoom(context: number): number {
  return Math.min(Math.floor(context / 4), LONGEST_REPLY);
}

/** The model as pi and OpenClaw list one. */
function listedModel({ model, context = USUAL_CONTEXT }: RecipeTarget): object {
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const limits = { contextWindow: context, maxTokens: replyRoom(context) };
  return { id: model, name: model, reasoning: false, input: ['text'], cost, ...limits };
}

function jsonFile(folder: string, name: string, content: object): { path: string; text: string } {
  return { path: join(folder, name), text: `${JSON.stringify(content, null, 2)}\n` };
}

/** Kilo is built on opencode, and differs in the variable's name. */
function opencodeRecipe(variable: string, { proxy, model, apiKey, context }: RecipeTarget): Recipe {
  const provider = {
    npm: '@ai-sdk/openai-compatible',
    options: { baseURL: `${proxy}/v1`, apiKey },
    models: { [model]: context ? { limit: { context, output: replyRoom(context) } } : {} },
  };
  const settings = { enabled_providers: [PROVIDER], provider: { [PROVIDER]: provider } };
  return { env: { [variable]: JSON.stringify(settings) }, args: ['--model', `${PROVIDER}/${model}`] };
}

function ownOpenClawSettings(): string | undefined {
  const { OPENCLAW_CONFIG_PATH, OPENCLAW_STATE_DIR, OPENCLAW_HOME } = process.env;
  const state = OPENCLAW_STATE_DIR || join(OPENCLAW_HOME || homedir(), '.openclaw');
  const path = OPENCLAW_CONFIG_PATH || join(state, 'openclaw.json');
  return existsSync(path) ? path : undefined;
}

/** Each recipe names its provider or address, so that an agent that ignores a setting fails, and picks no hosted model. */
export const AGENTS = {
  'claude-code': {
    name: 'Claude Code',
    programs: ['claude'],
    version: '2.1.358',
    route: '/v1/messages',
    leastContext: 40_000,
    recipe: ({ proxy, model, apiKey, context }) => ({
      env: {
        ANTHROPIC_BASE_URL: proxy,
        ANTHROPIC_AUTH_TOKEN: apiKey,
        // Its background requests would name a model that the server lacks.
        ANTHROPIC_DEFAULT_HAIKU_MODEL: model,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
        ...(context && {
          CLAUDE_CODE_MAX_CONTEXT_TOKENS: `${context}`,
          // It keeps 13,000 tokens free besides.
          CLAUDE_CODE_MAX_OUTPUT_TOKENS: `${replyRoom(context / 2)}`,
        }),
      },
      // An address in the user's settings.json would outrank the variable.
      args: ['--settings', JSON.stringify({ env: { ANTHROPIC_BASE_URL: proxy } }), '--model', model],
    }),
  },
  cline: {
    name: 'Cline',
    programs: ['cline'],
    version: '3.0.76',
    route: '/v1/chat/completions',
    recipe({ proxy, model, apiKey, context, folder }) {
      const provider = 'openai-compatible';
      const limits = context && { contextWindow: context, maxTokens: replyRoom(context) };
      const settings = { provider, model, baseUrl: `${proxy}/v1`, ...limits };
      const providers = { [provider]: { settings, updatedAt: new Date(0) } };
      const file = jsonFile(folder, 'cline.json', { version: 1, providers });
      return {
        file,
        // Its background hub would outlive the run, and keep the run's settings.
        env: {
          CLINE_PROVIDER_SETTINGS_PATH: file.path,
          CLINE_SESSION_BACKEND_MODE: 'local',
          OPENAI_API_KEY: apiKey,
        },
        args: ['--provider', provider, '--model', model],
      };
    },
  },
  codex: {
    name: 'Codex',
    programs: ['codex'],
    version: '0.177.3',
    route: '/v1/responses',
    recipe({ proxy, model, apiKey, context }) {
      const provider = { name: 'Tokenscope', base_url: `${proxy}/v1`, env_key: KEY_VARIABLE };
      const settings = [
        `model_provider=${PROVIDER}`,
        ...Object.entries(provider).map(([key, value]) => `model_providers.${PROVIDER}.${key}=${value}`),
        ...(context ? [`model_context_window=${context}`] : []),
      ];
      return {
        env: { [KEY_VARIABLE]: apiKey },
        args: ['--model', model, ...settings.flatMap((setting) => ['-c', setting])],
      };
    },
  },
  hermes: {
    name: 'Hermes Agent',
    programs: ['hermes'],
    version: '0.19.0',
    route: '/v1/chat/completions',
    // It asks the server for the context itself, and takes a key only from its own settings.
    recipe: ({ proxy, model }) => ({
      env: { CUSTOM_BASE_URL: `${proxy}/v1` },
      args: ['--provider', 'custom', '--model', model],
    }),
  },
  kilo: {
    name: 'Kilo',
    programs: ['kilo', 'kilocode'],
    version: '7.7.9',
    route: '/v1/chat/completions',
    recipe: (target) => opencodeRecipe('KILO_CONFIG_CONTENT', target),
  },
  openclaw: {
    name: 'OpenClaw',
    programs: ['openclaw'],
    version: '2026.9.6',
    route: '/v1/chat/completions',
    chat: ['chat'],
    modelFlags: ['--model'],
    recipe(target) {
      const { proxy, model, apiKey, folder } = target;
      const own = ownOpenClawSettings();
      const provider = { baseUrl: `${proxy}/v1`, api: 'openai-completions', apiKey: `\${${KEY_VARIABLE}}` };
      const file = jsonFile(folder, 'openclaw.json', {
        $include: own,
        agents: { defaults: { model: { primary: `${PROVIDER}/${model}` } } },
        models: { providers: { [PROVIDER]: { ...provider, models: [listedModel(target)] } } },
      });
      const roots = [own && dirname(own), process.env.OPENCLAW_INCLUDE_ROOTS].filter(Boolean).join(delimiter);
      return {
        file,
        env: {
          OPENCLAW_CONFIG_PATH: file.path,
          ...(own && { OPENCLAW_INCLUDE_ROOTS: roots }),
          [KEY_VARIABLE]: apiKey,
        },
        args: [],
      };
    },
  },
  opencode: {
    name: 'opencode',
    programs: ['opencode'],
    version: '1.19.5',
    route: '/v1/chat/completions',
    recipe: (target) => opencodeRecipe('OPENCODE_CONFIG_CONTENT', target),
  },
  pi: {
    name: 'pi',
    programs: ['pi'],
    version: '0.73.1',
    route: '/v1/chat/completions',
    leastContext: 24_000,
    // An extension adds a provider beside the user's own. Another settings folder would hide their sessions.
    recipe(target) {
      const { proxy, model, apiKey, folder } = target;
      const provider = { baseUrl: `${proxy}/v1`, api: 'openai-completions', apiKey: KEY_VARIABLE };
      const settings = JSON.stringify({ ...provider, models: [listedModel(target)] });
      const text = `export default (pi) => pi.registerProvider('${PROVIDER}', ${settings});\n`;
      const file = { path: join(folder, 'pi.js'), text };
      return {
        file,
        env: { [KEY_VARIABLE]: apiKey },
        args: ['--extension', file.path, '--provider', PROVIDER, '--model', model],
      };
    },
  },
  'qwen-code': {
    name: 'Qwen Code',
    programs: ['qwen'],
    version: '0.15.10',
    route: '/v1/chat/completions',
    recipe({ proxy, model, apiKey, context, folder }) {
      const file = jsonFile(folder, 'qwen.json', {
        model: { generationConfig: { contextWindowSize: context } },
      });
      return {
        file,
        env: {
          OPENAI_BASE_URL: `${proxy}/v1`,
          OPENAI_API_KEY: apiKey,
          QWEN_CODE_SYSTEM_DEFAULTS_PATH: file.path,
        },
        args: ['--auth-type', 'openai', '--model', model],
      };
    },
  },
} satisfies Record<string, Agent>;

export type AgentId = keyof typeof AGENTS;

/** By the command's name, with or without its folder and its Windows ending. */
export function agentOf(program: string): Agent | undefined {
  const name = program.replace(/^.*[\\/]/, '').replace(/\.(exe|cmd|bat|ps1)$/i, '');
  return Object.values<Agent>(AGENTS).find(({ programs }) => programs.includes(name));
}

/** For any other command: what the OpenAI, Anthropic and Ollama SDKs read. `apiKey` is absent where the user's own stands. */
export function usualVariables(proxy: string, model?: string, apiKey?: string): Record<string, string> {
  return {
    OPENAI_BASE_URL: `${proxy}/v1`,
    OPENAI_API_BASE: `${proxy}/v1`,
    ANTHROPIC_BASE_URL: proxy,
    OLLAMA_HOST: proxy,
    OLLAMA_API_BASE: proxy,
    ...(model !== undefined && { OPENAI_MODEL: model, ANTHROPIC_MODEL: model }),
    ...(apiKey !== undefined && { OPENAI_API_KEY: apiKey, ANTHROPIC_API_KEY: apiKey }),
  };
}

/** An entry for VS Code's chatLanguageModels.json. It has not been run. */
export function copilotSettings({ proxy, model, context = USUAL_CONTEXT }: RecipeTarget): object {
  const limits = { maxInputTokens: context - replyRoom(context), maxOutputTokens: replyRoom(context) };
  const url = `${proxy}/v1/chat/completions`;
  return {
    name: 'Tokenscope',
    vendor: 'customendpoint',
    apiType: 'chat-completions',
    models: [{ id: model, name: model, url, toolCalling: true, vision: false, ...limits }],
  };
}
