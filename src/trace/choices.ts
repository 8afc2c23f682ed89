/** The values that a record's fields choose from. They stand apart so that a page can use them without the schemas. */
export const TRACE_SOURCES = ['proxy', 'send', 'import', 'export'] as const;
export const SERVER_FLAVORS = [
  'mainline',
  'fork',
  'ollama',
  'vllm',
  'sglang',
  'lm-studio',
  'unknown',
] as const;
export const TRIGGER_KINDS = ['token', 'word', 'pattern', 'pattern-full'] as const;
/** From the least to the most trusted; a turn uses the most trusted grammar that it has. */
export const GRAMMAR_SOURCES = ['earlier-turn', 'request', 'log', 'slots', 'verbose', 'attached'] as const;
export const EXPERIMENT_KINDS = ['proof', 'branch', 'comparison', 'repeat', 'shrink'] as const;
export const END_REASONS = ['complete', 'client-left', 'server-lost', 'unreachable', 'stopped'] as const;
export const LOG_WARNING_KINDS = [
  'reread',
  'dropped-tools',
  'context-cut',
  'context-full',
  'template-fallback',
  'cancelled',
  'no-route',
  'refused-request',
  'failed-request',
  'unexplained',
] as const;
export const DELTA_KINDS = ['reasoning', 'content', 'call', 'arguments'] as const;
export const SEVERITIES = ['error', 'warning', 'note'] as const;
export const CAUSES = [
  'grammar',
  'sampler',
  'model',
  'parser',
  'client',
  'template',
  'server',
  'unknown',
] as const;
