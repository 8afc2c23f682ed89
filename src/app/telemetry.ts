/** Sends turns that have been read to an OpenTelemetry receiver. */
export { Outbox } from '../telemetry/outbox';
export { type OtlpTarget, sendTurns } from '../telemetry/send-turns';
