import type { JSX } from 'preact';
import { counted } from './format';
import { CopyText, LongText, useLongText } from './long-text';
import type { TabProps } from './token-list';

export function PromptTab(props: TabProps): JSX.Element | null {
  const data = useLongText(props, 'prompt');
  if (!data) return null;
  const { length, lineCount } = data.outline;
  if (length === null) {
    return (
      <p class="empty">
        {props.shown.turn.status.kind === 'live'
          ? 'The server has not shown the prompt yet.'
          : 'The prompt is not in this transcript. Tokenscope saves it with a turn that it records, if the server shows it.'}
      </p>
    );
  }
  return (
    <>
      <div class="text-bar">
        <p class="quiet">
          After the chat template · {counted(lineCount, 'line')} · {counted(length, 'character')}
        </p>
        <CopyText store={props.store} scope={data.scope} />
      </div>
      <LongText store={props.store} data={data} />
    </>
  );
}
