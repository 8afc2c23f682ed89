/** What a paste holds when it has no token lines: the text that the parser saw, or a reply beside the log. */
import { errorKind, hasOwnWording } from '../../apis/error-kinds';
import { isObject, parseJson } from '../../base/json';
import type { Importer, Line } from '../importer';
import { hasCall, isModelText } from '../model-text';
import { PARSING_ENTRY, type LogEntry } from './entries';
import { MAX_LOOSE_ERROR, unwrapped } from './loose-error';
import type { LogTask } from './task';
import type { Tasks } from './tasks';

const MAX_OTHER_LENGTH = 4 * 2 ** 20;

export class LogExcerpt {
  private parsed: { task: LogTask; text: string } | undefined;
  private readonly others: Line[] = [];
  private otherLength = 0;

  constructor(private readonly tasks: Tasks) {}

  /** The parser is given the whole text again after each token. False for any other entry. */
  read({ text: entry, line }: LogEntry): boolean {
    const start = PARSING_ENTRY.exec(entry)?.[0];
    if (start !== undefined) {
      const text = entry.slice(start.length);
      if (this.parsed?.text.startsWith(text) && this.parsed.task.at.release === undefined) return true;
      if (!this.parsed || !text.startsWith(this.parsed.text) || this.parsed.task.ended) {
        if (this.parsed) this.tasks.retire(this.parsed.task);
        this.parsed = { task: this.tasks.create(), text: '' };
      }
      const { parsed } = this;
      parsed.task.add({ type: 'text', text: text.slice(parsed.text.length) });
      parsed.text = text;
      return true;
    }
    const message = entry.startsWith('Parsed message: ')
      ? parseJson(entry.slice(entry.indexOf(':') + 1))
      : null;
    if (!isObject(message)) return false;
    const task = this.parsed?.task ?? this.tasks.create();
    if (!this.parsed) task.add({ type: 'frame', json: { choices: [{ message }] } });
    task.release(line);
    return true;
  }

  keep({ text, line }: LogEntry): void {
    this.otherLength += text.length + 32;
    if (this.otherLength < MAX_OTHER_LENGTH) this.others.push({ text, number: line, ending: '\n' });
  }

  /** Model text beside an error is what the error is about. Beside a log with no turn, it is one by itself. */
  addModelText(): void {
    const text = this.others.map((line) => line.text).join('\n');
    if (this.parsed || /\{[%{]/.test(text) || !hasCall(text)) return;
    const [failed] = this.tasks.where((task) => task.error !== undefined && !hasCall(task.error));
    const task =
      failed ?? (this.tasks.turnCount === 0 && isModelText(text) ? this.tasks.create() : undefined);
    task?.add({ type: 'text', text });
  }

  /** An error that says nothing may be only the heading of the words around it. */
  errorDetail(): string | undefined {
    const [failed, another] = this.tasks.where(({ error }) => error !== undefined);
    if (!failed || another || errorKind(failed.error ?? '') || this.otherLength > MAX_LOOSE_ERROR)
      return undefined;
    const text = unwrapped(this.others.map((line) => line.text).join('\n'));
    // A whole error body is read for itself.
    return hasOwnWording(text) && !/\{ ?"error":/.test(text) ? text : undefined;
  }

  /** Hands the lines that are not the log's to the readers of other forms, until one finds a turn. */
  readOthers(importers: readonly Importer[]): void {
    const before = this.tasks.turnCount;
    for (const importer of importers) {
      const reader = importer.open(this.tasks.laterTurns());
      for (const line of this.others) {
        reader.line(line);
        if (line.text.startsWith('data:')) reader.line({ ...line, text: '' });
      }
      reader.end();
      if (this.tasks.turnCount > before) return;
    }
  }
}
