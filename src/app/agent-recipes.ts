/** How to point each agent at the proxy. `npm run test:agents` runs these, and docs/agents.md shows them. */

export interface RecipeTarget {
  /** The proxy's address, with no path. */
  proxy: string;
  model: string;
  apiKey: string;
}

export interface Recipe {
  /** A JSON file of settings that the command needs. `path` is from the home folder. */
  file?: { path: string; content: object };
  env: Record<string, string>;
  command: string[];
}

export interface Agent {
  name: string;
  /** The version that the recipe has been run with. */
  version: string;
  route: '/v1/chat/completions' | '/v1/messages' | '/v1/responses';
  recipe(target: RecipeTarget): Recipe;
}

type Shell = 'sh' | 'powershell';

export const LOCAL_SHELL: Shell = process.platform === 'win32' ? 'powershell' : 'sh';

export const MODEL_PLACEHOLDER = 'MODEL';
export const KEY_PLACEHOLDER = 'YOUR_KEY';

const PROVIDER = 'tokenscope';

/** Each command names its provider or address, so that an agent that ignores a setting fails, and picks no hosted model. */
export const AGENTS = {
  'claude-code': {
    name: 'Claude Code',
    version: '2.1.358',
    route: '/v1/messages',
    recipe: ({ proxy, model, apiKey }) => ({
      env: {
        ANTHROPIC_BASE_URL: proxy,
        ANTHROPIC_AUTH_TOKEN: apiKey,
        // Its background requests would name a model that the server lacks.
        ANTHROPIC_DEFAULT_HAIKU_MODEL: model,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      },
      command: ['claude', '--model', model],
    }),
  },
  codex: {
    name: 'Codex',
    version: '0.177.3',
    route: '/v1/responses',
    recipe({ proxy, model, apiKey }) {
      const provider = { name: 'Tokenscope', base_url: `${proxy}/v1`, env_key: 'LOCAL_API_KEY' };
      const settings = [
        `model_provider=${PROVIDER}`,
        ...Object.entries(provider).map(([key, value]) => `model_providers.${PROVIDER}.${key}=${value}`),
      ];
      return {
        env: { LOCAL_API_KEY: apiKey },
        command: ['codex', '--model', model, ...settings.flatMap((setting) => ['-c', setting])],
      };
    },
  },
  opencode: {
    name: 'opencode',
    version: '1.19.5',
    route: '/v1/chat/completions',
    recipe({ proxy, model, apiKey }) {
      const provider = {
        npm: '@ai-sdk/openai-compatible',
        options: { baseURL: `${proxy}/v1`, apiKey },
        models: { [model]: {} },
      };
      const settings = { enabled_providers: [PROVIDER], provider: { [PROVIDER]: provider } };
      return {
        env: { OPENCODE_CONFIG_CONTENT: JSON.stringify(settings) },
        command: ['opencode', '--model', `${PROVIDER}/${model}`],
      };
    },
  },
  pi: {
    name: 'pi',
    version: '0.73.1',
    route: '/v1/chat/completions',
    recipe({ proxy, model, apiKey }) {
      const provider = { baseUrl: `${proxy}/v1`, api: 'openai-completions', apiKey, models: [{ id: model }] };
      return {
        file: { path: '.pi/agent/models.json', content: { providers: { [PROVIDER]: provider } } },
        env: {},
        command: ['pi', '--provider', PROVIDER, '--model', model],
      };
    },
  },
  'qwen-code': {
    name: 'Qwen Code',
    version: '0.15.10',
    route: '/v1/chat/completions',
    recipe: ({ proxy, model, apiKey }) => ({
      env: { OPENAI_BASE_URL: `${proxy}/v1`, OPENAI_API_KEY: apiKey, OPENAI_MODEL: model },
      command: ['qwen', '--auth-type', 'openai'],
    }),
  },
} satisfies Record<string, Agent>;

export type AgentId = keyof typeof AGENTS;

/** A server chooses its models' names. One could pass for a flag, or for opencode's `{file:…}`, even when quoted. */
const PLAIN_NAME = /^[\p{L}\p{N}/][\p{L}\p{N} _.:/\\@+,()=-]*$/u;

/** A key is never written out, since a recipe goes to a screen or a clipboard. */
export function recipeTarget(proxy: string, model: string | undefined, wantsKey: boolean): RecipeTarget {
  return {
    proxy,
    model: model !== undefined && PLAIN_NAME.test(model) ? model : MODEL_PLACEHOLDER,
    apiKey: wantsKey ? KEY_PLACEHOLDER : 'none',
  };
}

function shWord(word: string): string {
  return /^[\w@+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

function powerShellString(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

/** One line to paste into a terminal. More arguments may follow it. */
export function commandLine({ env, command }: Recipe, shell: Shell): string {
  const variables = Object.entries(env);
  if (shell === 'sh') {
    return [...variables.map(([name, value]) => `${name}=${shWord(value)}`), ...command.map(shWord)].join(
      ' ',
    );
  }
  const words = command.map((word) => (/^-*[a-z][a-z-]*$/.test(word) ? word : powerShellString(word)));
  return [
    ...variables.map(([name, value]) => `$env:${name}=${powerShellString(value)}`),
    words.join(' '),
  ].join('; ');
}
