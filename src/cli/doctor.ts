import type { Command } from 'commander';
import { doctor } from '../app/doctor';
import { checkRequest } from '../app/request-body';
import { upstreamOf } from '../app/servers';
import { readRequestFile } from '../app/transcripts';
import { asObject, type JsonObject, parseJson } from '../base/json';
import { inputAt } from './input';
import { printFix, printSavedTemplate } from './print-fix';
import { withProgress } from './progress';
import { apiKeyOption, interruption, upstreamOption, type ServerFlags } from './server-flags';

interface DoctorFlags extends ServerFlags {
  request?: string;
  model?: string;
  saveFix?: string;
  json?: boolean;
}

async function readRequest(path: string): Promise<JsonObject | undefined> {
  const body = await readRequestFile(inputAt(path));
  checkRequest(body, path === '-' ? 'The input' : path);
  return asObject(parseJson(body));
}

async function runDoctor(flags: DoctorFlags): Promise<void> {
  const request = flags.request === undefined ? undefined : await readRequest(flags.request);
  const diagnosis = await withProgress(({ onProgress }) =>
    doctor(
      { upstream: upstreamOf(flags), model: flags.model, request, saveFix: flags.saveFix },
      { signal: interruption(), onProgress },
    ),
  );
  console.log(flags.json ? JSON.stringify(diagnosis) : diagnosis.markdown);
  // Standard output is for an issue, and a fix names the model's file and may name a tool.
  if (!flags.json) {
    printFix(diagnosis, flags.saveFix, console.error);
    printSavedTemplate(diagnosis, console.error);
  }
  const hasFault = !diagnosis.cancelled && diagnosis.checks.some(({ status }) => status === 'fault');
  process.exitCode = diagnosis.healthy ? 0 : hasFault ? 1 : 2;
}

export function registerDoctor(program: Command): void {
  program
    .command('doctor')
    .summary("check a server's set-up, and try a fix")
    .description("check a server's template, grammar, sampler and parser; exit 1 with a fault")
    .addOption(upstreamOption())
    .option('--request <file>', 'use only the tools and prompt of this JSON request, or - for stdin')
    .option('--model <name>', 'the model to check, on a server with several')
    .option('--save-fix <file>', 'write the fix that made the failed checks pass, for "proxy --fix"')
    .addOption(apiKeyOption())
    .option('--json', 'print the checks and the whole findings as JSON')
    .action(runDoctor);
}
