/** `request.json` and `reproduce.sh`. Nothing from the model or the request goes into the script. */
import { isFixedSeed } from '../turn/sampler';
import type { AnalysedTurn, Finding } from '../turn/types';
import { usualServer } from '../trace/records';
import { asObject, type JsonObject, parseJson } from '../base/json';
import { CUT, editJson, setMembers } from '../base/json-edit';
import { reproductionText } from '../view/wording/rates';

const ROUTES =
  /(?:\/api\/(?:chat|generate)|(?:\/v1)?\/(?:chat\/completions|completions?|messages|responses))(?=\/?(?:\?|$))/;
/** Faults that may lie in the stream itself. */
const OF_THE_STREAM = ['stream-protocol', 'server-error', 'parser-mismatch'];

/** How often a report's own request had the fault. */
export interface Reproduction {
  faults: number;
  trials: number;
  /** It ran on another server, build or set-up than the turn. */
  elsewhere?: boolean;
}

export function reproductionSentence(run: Reproduction | null): string {
  const said = `**This request ${reproductionText(run)}`;
  if (run === null) return `${said},** so it was not seen to reproduce the fault.`;
  return run.faults > 0 ? `${said},** as it stands in the zip.` : `${said}.**`;
}

/** The request as it was sent, with its seed. Unstreamed where that shows the same fault, so that the call can be read whole. */
export function reproducingRequest(
  sent: string,
  settings: JsonObject,
  finding: Finding | undefined,
): string | null {
  const body = asObject(parseJson(sent));
  if (body === undefined || (body.messages ?? body.prompt ?? body.input) === undefined) return null;
  const keepStream =
    body.stream !== true ||
    (finding !== undefined && (finding.cause === 'parser' || OF_THE_STREAM.includes(finding.rule)));
  // On Ollama's own routes the seed is among the options already.
  const seed =
    isFixedSeed(settings.seed) && asObject(body.options)?.seed !== settings.seed
      ? { seed: settings.seed }
      : {};
  const seeded = setMembers(sent, body, { ...seed, ...(!keepStream && { stream: false }) });
  // The fork fails on an unstreamed request for probabilities.
  return keepStream
    ? seeded
    : editJson(seeded, { stream_options: CUT, n_probs: CUT, timings_per_token: CUT });
}

/** Without a prefix or a query, which may be private. */
export function routeOf(path: string): string {
  return ROUTES.exec(path)?.[0] ?? '/v1/chat/completions';
}

export function reproducingScript({ request, server }: AnalysedTurn): string {
  const { name, port } = usualServer(server);
  const route = routeOf(request?.path ?? '');
  return `#!/bin/sh
# Sends request.json to ${name} and prints the reply. It never runs the tool call.
# Usage: sh reproduce.sh [ADDRESS]. If the server wants a key, set LLAMA_API_KEY.
set -eu
server=\${1:-http://127.0.0.1:${port}}
server=\${server%/}
case $0 in */*) here=\${0%/*} ;; *) here=. ;; esac
set --
if [ -n "\${LLAMA_API_KEY:-}" ]; then set -- --header "Authorization: Bearer $LLAMA_API_KEY"; fi
curl --silent --show-error --no-buffer --header 'Content-Type: application/json' "$@" \\
  --data-binary "@$here/request.json" --url "\${server%/v1}${route}"
echo
`;
}
