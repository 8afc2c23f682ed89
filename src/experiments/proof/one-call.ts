/** One call a turn: a stop string at a call's closing marker, which any server obeys. */
import { asString, isDefined } from '../../base/json';
import { quote } from '../../base/quote';
import type { Dialect } from '../../dialects/dialect';
import { dialectById } from '../../dialects/registry';
import { callsText } from '../../hooks/write-calls';
import type { HookSpec } from '../../trace/fix';
import type { AnalysedTurn } from '../../turn/types';
import type { Change, Suspect } from './suspect';

/** Nothing where no marker ends a call, as in a family that writes one list of them. */
export function oneCallHook(
  { server }: AnalysedTurn,
  dialect: Dialect,
): Extract<HookSpec, { hook: 'one-call' }> | undefined {
  const { layout, markers } = dialect.calls;
  const whole = callsText(dialect, [{ id: '', name: 'name', arguments: '{}' }]);
  const call = whole.slice(0, whole.length - layout.after.length).trimEnd();
  const [closer] = markers.filter((marker) => call.endsWith(marker)).sort((a, b) => b.length - a.length);
  // A request's stop strings replace those that the server has for the model.
  const own = [server?.defaults?.stop].flat().map(asString).filter(isDefined);
  return closer === undefined ? undefined : { hook: 'one-call', stop: [closer, ...own] };
}

export function* ofOneCall({ turn, finding }: Suspect): Generator<Change> {
  const makesUpResult =
    finding.rule === 'leaked-marker' && finding.kind === 'result-marker' && turn.calls.length > 0;
  const dialect = dialectById(turn.dialect);
  const hook =
    dialect && (finding.rule === 'extra-calls' || makesUpResult) ? oneCallHook(turn, dialect) : undefined;
  if (hook === undefined) return;
  yield {
    layer: finding.cause === 'server' ? 'server' : 'model',
    label: `One call a turn, by the stop string ${quote(hook.stop[0] ?? '')}`,
    hooks: [hook],
  };
}
