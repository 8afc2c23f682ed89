/** Serves tools over stdio. Only this file knows the SDK, which is loaded when it is first used. */
import { fromJsonSchema, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { errorMessage } from '../base/failure';

export interface ToolInput {
  path?: string;
  turn?: number;
  finding?: string;
  model?: string;
}

export interface McpTool {
  name: string;
  description: string;
  properties: Partial<Record<keyof ToolInput, { type: 'string' | 'integer'; description: string }>>;
  isReadOnly: boolean;
  answer(input: ToolInput, signal: AbortSignal): Promise<string>;
}

/** Claude Code would otherwise show the model only the tools' names, and a local server cannot add the rest later. */
const ALWAYS_LOAD = { 'anthropic/alwaysLoad': true };

export function serveTools(version: string, tools: readonly McpTool[]): void {
  serveStdio(() => {
    const server = new McpServer({ name: 'tokenscope', version });
    for (const tool of tools) {
      const { name, description, properties, isReadOnly } = tool;
      const inputSchema = fromJsonSchema<ToolInput>({
        type: 'object',
        properties,
        additionalProperties: false,
      });
      const annotations = { readOnlyHint: isReadOnly, destructiveHint: false, openWorldHint: false };
      server.registerTool(
        name,
        { description, inputSchema, annotations, _meta: ALWAYS_LOAD },
        (input, { mcpReq }) =>
          tool.answer(input, mcpReq.signal).then(
            (text) => ({ content: [{ type: 'text', text }] }),
            (error: unknown) => ({ content: [{ type: 'text', text: errorMessage(error) }], isError: true }),
          ),
      );
    }
    return server;
  });
}
