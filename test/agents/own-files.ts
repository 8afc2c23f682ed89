/** The settings of a user who has already pointed the agent straight at the server. `run` must neither change nor hide them. */
import type { AgentId } from '../../src/app/agent-recipes';

/** It reaches the prompt only if the user's settings are in force. */
export const OWN_MARK = 'Pacific/Chatham';

const NOTE = `My time zone is ${OWN_MARK}.`;

/** Each file's path from the home folder, and its text. */
export function ownFiles(id: AgentId, server: string, apiKey: string): [string, string][] {
  const baseUrl = `${server}/v1`;
  const files: Record<AgentId, Record<string, string | object>> = {
    'claude-code': {
      '.claude/settings.json': { env: { ANTHROPIC_BASE_URL: server } },
      '.claude/CLAUDE.md': NOTE,
    },
    cline: {
      '.cline/data/settings/providers.json': {
        version: 1,
        providers: {
          'openai-compatible': {
            settings: { provider: 'openai-compatible', model: 'own', baseUrl, apiKey },
            updatedAt: new Date(0),
          },
        },
      },
      '.cline/rules/own.md': NOTE,
    },
    codex: { '.codex/config.toml': `model = "own"\ndeveloper_instructions = "${NOTE}"\n` },
    hermes: {
      '.hermes/config.yaml': {
        model: { provider: 'custom', default: 'own', base_url: baseUrl, api_key: apiKey },
      },
      '.hermes/SOUL.md': NOTE,
    },
    kilo: {
      '.config/kilo/kilo.json': {
        $schema: 'https://app.kilo.ai/config.json',
        permission: { bash: 'allow' },
        agent: { code: { prompt: NOTE } },
      },
    },
    openclaw: { '.openclaw/openclaw.json': { agents: { defaults: { userTimezone: OWN_MARK } } } },
    opencode: {
      '.config/opencode/opencode.json': {
        $schema: 'https://opencode.ai/config.json',
        agent: { build: { prompt: NOTE } },
      },
    },
    pi: {
      '.pi/agent/models.json': {
        providers: { own: { baseUrl, api: 'openai-completions', apiKey, models: [{ id: 'scripted.gguf' }] } },
      },
      '.pi/agent/settings.json': { defaultProvider: 'own', defaultModel: 'scripted.gguf' },
      '.pi/agent/extensions/own.js': `export default (pi) => pi.on('before_agent_start', ({ systemPrompt }) => ({ systemPrompt: systemPrompt + ' ${NOTE}' }));`,
    },
    'qwen-code': {
      '.qwen/settings.json': { $version: 4, model: { name: 'own' }, security: { auth: { baseUrl } } },
      '.qwen/QWEN.md': NOTE,
    },
  };
  return Object.entries(files[id]).map(([path, content]) => [
    path,
    typeof content === 'string' ? content : JSON.stringify(content),
  ]);
}
