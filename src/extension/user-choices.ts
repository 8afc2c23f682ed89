/** The dialect, the rules that are off and the dismissed findings: settings, and a dialect for each transcript. */
import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import type { AnalysisOptions, DismissalPattern } from '../turn/options';
import { DIALECT_IDS } from '../app/reading-options';
import { decode } from '../base/decode';
import { asArray, asObject, asString } from '../base/json';
import { AUTO_DIALECT, DISMISSAL_SCHEMA, scopeOf, type UserChoice, type Choices } from '../view/choices';
import { notify, openSetting } from './notify';
import { withQuotationMarks } from './plain-text';

const PICKED_DIALECTS = 'pickedDialects';
const MAX_PICKED = 200;
const SETTINGS = ['dialect', 'disabledRules', 'dismissedFindings'];

const settings = (): vscode.WorkspaceConfiguration => vscode.workspace.getConfiguration('tokenscope');
const asDialect = (value: unknown): string | undefined =>
  [AUTO_DIALECT, ...DIALECT_IDS].find((id) => id === value);

const readDismissal = (item: unknown): DismissalPattern | undefined => decode(DISMISSAL_SCHEMA, item);

/** Entries that are not understood stay as the user wrote them. */
async function setListed(
  name: string,
  entry: unknown,
  listed: boolean,
  read: (item: unknown) => unknown,
): Promise<void> {
  const others = asArray(settings().get(name)).filter((item) => !isDeepStrictEqual(read(item), entry));
  const list = listed ? [...others, entry] : others;
  await settings().update(name, list.length > 0 ? list : undefined, vscode.ConfigurationTarget.Global);
}

export class UserChoices implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly subscription = vscode.workspace.onDidChangeConfiguration((change) => {
    if (change.affectsConfiguration('tokenscope.dialect')) this.checkDialect();
    if (SETTINGS.some((name) => change.affectsConfiguration(`tokenscope.${name}`))) this.changed.fire();
  });
  /** One change at a time, since each rewrites a whole list. */
  private writing: Promise<unknown> = Promise.resolve();

  constructor(private readonly memory: vscode.Memento) {
    this.checkDialect();
  }

  of(path: string): Choices {
    return {
      dialects: DIALECT_IDS,
      dialectSetting: asDialect(settings().get('dialect')) ?? AUTO_DIALECT,
      pickedDialect: asDialect(this.picked().get(path)) ?? null,
      disabledRules: asArray(settings().get('disabledRules')).flatMap((rule) => asString(rule) ?? []),
      dismissed: asArray(settings().get('dismissedFindings')).flatMap((item) => readDismissal(item) ?? []),
    };
  }

  optionsFor(path: string): AnalysisOptions {
    const { pickedDialect, dialectSetting, disabledRules, dismissed } = this.of(path);
    const dialect = pickedDialect ?? dialectSetting;
    return { dialect: dialect === AUTO_DIALECT ? undefined : dialect, disabledRules, dismissed };
  }

  async choose(choice: UserChoice, path: string): Promise<void> {
    const written = this.writing.then(() => this.write(choice, path));
    this.writing = written.catch(() => undefined);
    await written;
    if (choice.name === 'dialect' || !choice.hidden) return;
    const done =
      choice.name === 'rule'
        ? `The rule ${choice.rule} is off in every transcript.`
        : `${choice.dismissal.rule} is dismissed ${scopeOf(choice.dismissal)} in every transcript.`;
    notify('info', withQuotationMarks(done), { Undo: () => this.choose({ ...choice, hidden: false }, path) });
  }

  dispose(): void {
    this.subscription.dispose();
    this.changed.dispose();
  }

  private async write(choice: UserChoice, path: string): Promise<void> {
    if (choice.name === 'rule') return setListed('disabledRules', choice.rule, choice.hidden, asString);
    if (choice.name === 'dismissal')
      return setListed('dismissedFindings', choice.dismissal, choice.hidden, readDismissal);
    const picked = this.picked();
    picked.delete(path);
    if (choice.dialect !== null) picked.set(path, choice.dialect);
    await this.memory.update(PICKED_DIALECTS, Object.fromEntries([...picked].slice(-MAX_PICKED)));
    this.changed.fire();
  }

  private picked(): Map<string, unknown> {
    return new Map(Object.entries(asObject(this.memory.get(PICKED_DIALECTS)) ?? {}));
  }

  private checkDialect(): void {
    if (asDialect(settings().get('dialect')) !== undefined) return;
    notify('warning', 'The setting tokenscope.dialect names no known dialect, so dialects are detected.', {
      'Open Setting': openSetting('dialect'),
    });
  }
}
