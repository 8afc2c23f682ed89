/** All use of the OpenTelemetry SDK. It is a lazy part, so only `--otlp` loads it. */
import { defaultTextMapGetter, ROOT_CONTEXT, SpanKind, SpanStatusCode } from '@opentelemetry/api';
import { type ExportResult, ExportResultCode, W3CTraceContextPropagator } from '@opentelemetry/core';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import { AlwaysOnSampler, type ReadableSpan, TracerProvider } from '@opentelemetry/sdk-trace';
import { Failure } from '../base/failure';
import type { TurnSpan } from './span';

const TIMEOUT_MS = 5000;

function recorded(turns: TurnSpan[], version: string): ReadableSpan[] {
  const spans: ReadableSpan[] = [];
  const done = (): Promise<void> => Promise.resolve();
  const tracer = new TracerProvider({
    resource: resourceFromAttributes({ 'service.name': 'tokenscope' }).merge(
      detectResources({ detectors: [envDetector] }),
    ),
    // A broken turn must be seen even where the agent did not sample its own span.
    sampler: new AlwaysOnSampler(),
    // The SDK's own processors do not tell their caller that a batch was lost.
    spanProcessors: [
      { onStart: () => undefined, onEnd: (span) => void spans.push(span), forceFlush: done, shutdown: done },
    ],
  }).getTracer('tokenscope', version);
  const propagator = new W3CTraceContextPropagator();
  for (const { name, traceparent, start, end, failed, attributes, findings } of turns) {
    const parent = propagator.extract(ROOT_CONTEXT, { traceparent }, defaultTextMapGetter);
    const span = tracer.startSpan(
      name,
      { kind: SpanKind.CLIENT, startTime: new Date(start), attributes },
      parent,
    );
    for (const finding of findings) {
      const known = Object.entries(finding).filter(([, value]) => value !== undefined);
      span.addEvent('gen_ai.evaluation.result', Object.fromEntries(known), new Date(end));
    }
    if (failed) span.setStatus({ code: SpanStatusCode.ERROR });
    span.end(new Date(end));
  }
  return spans;
}

/** Rejects unless the receiver takes them. */
export async function exportSpans(url: string, turns: TurnSpan[], version: string): Promise<void> {
  const exporter = new OTLPTraceExporter({ url, timeoutMillis: TIMEOUT_MS, keepAlive: false });
  const { code, error } = await new Promise<ExportResult>((resolve) =>
    exporter.export(recorded(turns, version), resolve),
  );
  await exporter.shutdown();
  if (code !== ExportResultCode.SUCCESS)
    throw error ?? new Failure('server-refused', 'The receiver refused them.');
}
