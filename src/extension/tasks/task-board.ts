/** The tasks of this window, one to a turn. They outlive the timelines that show them. */
import type { Control } from '../../app/experiments/experiment';
import type { SavedOutcome } from '../../app/experiments/run';
import { currentPath, plainPath } from '../../app/captures';
import { errorMessage } from '../../base/failure';
import type { ActionName, TaskState } from '../../view/actions';
import type { Target } from '../../app/writable-trace';

interface RunningTask {
  target: Target;
  state: TaskState;
  abort: AbortController;
}

const GAVE_WAY = 'Recovery gave way to a request from your agent. Recover again when the agent is idle.';

const keyOf = ({ file, turn }: Target): string => `${turn} ${plainPath(file)}`;

export class TaskBoard {
  private readonly tasks = new Map<string, RunningTask>();

  constructor(private readonly onChange: () => void) {}

  /** Under each turn's present name, which is how a timeline knows it. */
  list(): { target: Target; state: TaskState }[] {
    return [...this.tasks.values()].map(({ target, state }) => ({
      target: { ...target, file: currentPath(target.file) },
      state,
    }));
  }

  /** Never throws: a failure becomes the task's outcome. Gives `null` unless the task succeeded. */
  async run(
    target: Target,
    action: ActionName,
    work: (control: Control) => Promise<SavedOutcome>,
  ): Promise<SavedOutcome | null> {
    if (this.tasks.get(keyOf(target))?.state.phase === 'running') return null;
    const abort = new AbortController();
    const { signal } = abort;
    const show = (
      phase: TaskState['phase'],
      message: string,
      fraction: number | null = null,
      at = target,
    ): void => {
      this.tasks.set(keyOf(at), { target: at, abort, state: { action, phase, message, fraction } });
      this.onChange();
    };
    show('running', '');
    try {
      const result = await work({
        signal,
        onProgress(message, fraction) {
          if (!signal.aborted) show('running', message, fraction);
        },
      });
      this.forget(target);
      const home = result.file === target.file ? target : { file: result.file, turn: 0 };
      if (result.summary !== null) show('done', result.summary, null, home);
      return result;
    } catch (error) {
      if (!signal.aborted) show('failed', errorMessage(error));
      else if (signal.reason === GAVE_WAY) show('gave-way', GAVE_WAY);
      else this.forget(target);
      return null;
    }
  }

  /** Cancels a task that is running, and forgets one that is over. */
  end(target: Target): void {
    const task = this.tasks.get(keyOf(target));
    if (task?.state.phase === 'running') task.abort.abort();
    else this.forget(target);
  }

  /** Trials wait for the agent by themselves, and a branch is a few short requests. */
  giveWay(): void {
    for (const { state, abort } of this.tasks.values()) {
      if (state.action === 'recover' && state.phase === 'running') abort.abort(GAVE_WAY);
    }
  }

  dispose(): void {
    for (const { abort } of this.tasks.values()) abort.abort();
  }

  private forget(target: Target): void {
    if (this.tasks.delete(keyOf(target))) this.onChange();
  }
}
