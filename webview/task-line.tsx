/** The progress of the turn's task, and then its outcome. */
import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import { traitsOf, type TaskState } from '../src/view/actions';
import { Icon, type IconName } from './icon';
import type { Store } from './store';
import { Sentence } from './text';
import { Button } from './toolkit';

const ICONS: Record<TaskState['phase'], IconName> = {
  running: 'loading',
  done: 'pass',
  failed: 'error',
  'gave-way': 'note',
};

export function TaskLine({ store }: { store: Store }): JSX.Element {
  const { task } = store;
  const resultTab = task?.phase === 'done' ? traitsOf(task.action).resultTab : undefined;
  useEffect(() => {
    if (resultTab === undefined) return;
    store.showResult(resultTab);
    store.endTask();
    // The control that started the task was disabled meanwhile, and so lost the focus.
    if (document.hasFocus() && document.activeElement === document.body) {
      document.getElementById(`tab-${resultTab}`)?.focus();
    }
  }, [resultTab, task?.turn]);

  const running = task?.phase === 'running';
  return (
    <section aria-label="Task" aria-live="polite">
      {task && resultTab === undefined && (
        <div class="task">
          <Icon name={ICONS[task.phase]} />
          <span class="task-text">
            {running && <strong>{traitsOf(task.action).runningTitle}… </strong>}
            <span aria-live={running ? 'off' : undefined}>
              <Sentence text={task.message} />
            </span>
          </span>
          {running ? (
            <Button key="cancel" appearance="secondary" onClick={() => store.endTask()}>
              Cancel
            </Button>
          ) : (
            <Button key="dismiss" appearance="icon" label="Dismiss" onClick={() => store.endTask()}>
              <Icon name="close" />
            </Button>
          )}
          {running && task.fraction !== null && <progress aria-label="Progress" value={task.fraction} />}
        </div>
      )}
    </section>
  );
}
