/** Where the server can be asked how far it has read a prompt, with no change in what the agent gets. */
import { asksForSeveral } from '../../apis/request';
import { asArray, asObject, asString, type JsonObject } from '../../base/json';
import type { HeadTiming, TurnRequest } from '../backend';

/** The last build that was seen to send its head with the first token. */
const LAST_LATE_BUILD = 9222;

/**
 * A reply with progress cannot show this, and finding it out by a request would cost a slot's cache. `/props` gained
 * `ui` shortly before the change and lost `webui` some time after it. Between the two only the build's number can tell.
 */
export function headTimingOf(props: JsonObject): HeadTiming | undefined {
  if (props.ui === undefined) return 'with-reply';
  if (props.webui === undefined) return 'at-start';
  const build = Number(/^b(\d+)/.exec(asString(props.build_info) ?? '')?.[1]);
  return build <= LAST_LATE_BUILD ? 'with-reply' : undefined;
}

/** Nothing where progress must not be asked for. On the other routes it changes events that the agent needs. */
export function progressFor({ api, request, facts, own }: TurnRequest): HeadTiming | undefined {
  // The server may echo a reply's given start with its first event.
  const isPrefilled = asObject(asArray(request.messages).at(-1))?.role === 'assistant';
  const isPlainStream = api.id === 'chat' && request.stream === true && !asksForSeveral(request);
  const isAgentsChoice = request.return_progress !== undefined || request.sse_ping_interval !== undefined;
  return isPlainStream && !own && !isPrefilled && !isAgentsChoice ? facts.headTiming : undefined;
}
