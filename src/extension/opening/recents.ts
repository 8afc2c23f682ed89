/** The transcripts that were opened last. */
import * as vscode from 'vscode';
import { asArray, asNumber, asObject, asString } from '../../base/json';

const KEY = 'recentTranscripts';
const LIMIT = 15;

interface RecentFile {
  uri: string;
  opened: number;
  /** For an agent's history, whose file name says nothing. */
  question?: string;
}

export class Recents implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  constructor(private readonly memory: vscode.Memento) {}

  list(): vscode.Uri[] {
    return this.entries().map(({ uri }) => vscode.Uri.parse(uri));
  }

  /** A known one keeps its place, so that a row does not move away under the click that opens it. */
  add(uri: vscode.Uri): void {
    const entries = this.entries();
    const known = entries.find((entry) => entry.uri === uri.toString());
    if (known) known.opened = Date.now();
    else entries.unshift({ uri: uri.toString(), opened: Date.now() });
    const kept = [...entries].sort((a, b) => b.opened - a.opened).slice(0, LIMIT);
    this.store(entries.filter((entry) => kept.includes(entry)));
  }

  questionOf(uri: vscode.Uri): string | undefined {
    return this.entries().find((entry) => entry.uri === uri.toString())?.question;
  }

  setQuestion(uri: vscode.Uri, question: string): void {
    this.store(
      this.entries().map((entry) => (entry.uri === uri.toString() ? { ...entry, question } : entry)),
    );
  }

  remove(uri: vscode.Uri): void {
    this.store(this.entries().filter((entry) => entry.uri !== uri.toString()));
  }

  clear(): void {
    this.store([]);
  }

  dispose(): void {
    this.changed.dispose();
  }

  private entries(): RecentFile[] {
    return asArray(this.memory.get(KEY)).flatMap((item) => {
      const fields = asObject(item) ?? {};
      const [uri, question] = [asString(fields.uri), asString(fields.question)];
      return uri === undefined ? [] : { uri, question, opened: asNumber(fields.opened) ?? 0 };
    });
  }

  private store(entries: RecentFile[]): void {
    void this.memory.update(KEY, entries);
    this.changed.fire();
  }
}
