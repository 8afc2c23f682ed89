/** The two homes of the timeline: an editor's webview, and a plain page that carries its own data. */
import { type FromView, type ToView } from '../src/view/protocol';
import { TimelineSession } from '../src/view/session';
import { snapshotSource, type Snapshot } from '../src/view/snapshot';
import type { ViewState } from '../src/view/view-state';

export interface Host {
  /** It carries its own data, which never changes. */
  isSaved: boolean;
  post(message: FromView): void;
  listen(listener: (message: ToView) => void): void;
  load(): unknown;
  save(state: ViewState): void;
}

export function editorHost(path: string | undefined): Host {
  const api = acquireVsCodeApi<object>();
  api.setState({ ...api.getState(), path });
  return {
    isSaved: false,
    post: (message) => api.postMessage(message),
    listen: (listener) => addEventListener('message', (event: MessageEvent<ToView>) => listener(event.data)),
    load: () => api.getState(),
    save: (state) => api.setState({ ...state, path }),
  };
}

/** A browser may deny a local file its storage, and the page then merely forgets its place. */
function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(sessionStorage);
  } catch {
    return undefined;
  }
}

export function pageHost(json: string): Host {
  let deliver: (message: ToView) => void = () => undefined;
  const source = snapshotSource(JSON.parse(json) as Snapshot);
  const session = new TimelineSession(source, (message) => deliver(message));
  const key = `tokenscope ${location.pathname} ${json.length}`;
  const copy = async (text: string): Promise<void> => navigator.clipboard.writeText(text);
  const refuse = (): void =>
    deliver({ type: 'error', id: null, message: 'The browser did not let this page copy.' });
  return {
    isSaved: true,
    post(message): void {
      if (message.type !== 'command') queueMicrotask(() => session.handle(message));
      else if (message.command === 'copy') copy(message.text).catch(refuse);
    },
    listen(listener): void {
      deliver = listener;
    },
    load: () => withStorage((storage): unknown => JSON.parse(storage.getItem(key) ?? 'null')),
    save: (state) => withStorage((storage) => storage.setItem(key, JSON.stringify(state))),
  };
}
