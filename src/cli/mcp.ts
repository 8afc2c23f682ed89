import type { Command } from 'commander';
import { normaliseAddress } from '../app/servers';
import { serveMcp } from '../mcp/tools';
import { collect } from './flag-values';
import { apiKeyOption, type ServerFlags, upstreamOption } from './server-flags';

export function registerMcp(program: Command): void {
  program
    .command('mcp')
    .summary('let an agent read its own findings, over MCP')
    .description('let an agent read its own findings, as an MCP server on standard input and output')
    .addOption(upstreamOption().makeOptionMandatory(false))
    .addOption(apiKeyOption())
    .option(
      '--captures <dir>',
      'a capture, or a folder of them, to read besides the working folder (repeatable)',
      collect,
    )
    .action(({ upstream, apiKey, captures = [] }: Partial<ServerFlags> & { captures?: string[] }) => {
      const ownRun = process.env.TOKENSCOPE_CAPTURE;
      serveMcp({
        workspace: process.cwd(),
        captures: ownRun ? [...captures, ownRun] : captures,
        upstream: upstream && normaliseAddress(upstream),
        apiKey,
      });
    });
}
