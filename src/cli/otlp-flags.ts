import { type Command, InvalidArgumentError } from 'commander';
import { Failure } from '../base/failure';
import type { OtlpTarget } from '../app/telemetry';

export interface OtlpFlags {
  otlp?: string;
  otlpContent?: boolean;
}

function tracesUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:')
    throw new InvalidArgumentError('Give an OTLP/HTTP address, such as http://127.0.0.1:4318.');
  if (url.pathname === '/') url.pathname = '/v1/traces';
  return url.href;
}

export function withOtlpFlags(command: Command): Command {
  return command
    .option('--otlp <url>', 'send each turn as an OpenTelemetry span to this OTLP/HTTP receiver', tracesUrl)
    .option('--otlp-content', "put prompts, replies and the findings' messages in the spans, unredacted");
}

export function otlpTargetOf({ otlp, otlpContent = false }: OtlpFlags): OtlpTarget | undefined {
  if (otlp !== undefined) return { url: otlp, content: otlpContent };
  if (otlpContent) throw new Failure('bad-input', '--otlp-content needs --otlp.');
  return undefined;
}
