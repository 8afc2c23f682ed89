/** Shows a report's files read-only and from memory, and keeps them current as the report changes. */
import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import type { Report } from '../../app/report';

type Files = Report['files'];

export class FileViewer implements vscode.Disposable {
  private readonly scheme = `tokenscope-report-${randomUUID().slice(0, 8)}`;
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  private readonly provider = vscode.workspace.registerTextDocumentContentProvider(this.scheme, {
    onDidChange: this.changed.event,
    provideTextDocumentContent: ({ path }) => this.textOf(path.slice(1)),
  });
  private page: vscode.WebviewPanel | undefined;

  constructor(private files: Files) {}

  update(files: Files): void {
    const earlier = this.files;
    this.files = files;
    for (const { name } of [...earlier, ...files]) this.changed.fire(this.uriOf(name));
    if (this.page) this.page.webview.html = this.textOf(this.page.title);
  }

  async show(name: string): Promise<void> {
    if (!name.endsWith('.html')) {
      await vscode.commands.executeCommand('vscode.openWith', this.uriOf(name), 'default');
    } else if (this.page) this.page.reveal();
    else {
      const options = { enableScripts: true, localResourceRoots: [] };
      this.page = vscode.window.createWebviewPanel(
        'tokenscope.page',
        name,
        vscode.ViewColumn.Active,
        options,
      );
      this.page.onDidDispose(() => (this.page = undefined));
      this.page.webview.html = this.textOf(name);
    }
  }

  dispose(): void {
    const { tabGroups } = vscode.window;
    const isOwn = ({ input }: vscode.Tab): boolean =>
      input instanceof vscode.TabInputText && input.uri.scheme === this.scheme;
    void tabGroups.close(tabGroups.all.flatMap(({ tabs }) => tabs.filter(isOwn)));
    this.page?.dispose();
    this.provider.dispose();
    this.changed.dispose();
  }

  private uriOf(name: string): vscode.Uri {
    return vscode.Uri.from({ scheme: this.scheme, path: `/${name}` });
  }

  private textOf(name: string): string {
    return this.files.find((file) => file.name === name)?.text ?? `${name} is no longer in the report.`;
  }
}
