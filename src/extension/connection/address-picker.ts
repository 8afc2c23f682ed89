/** Asks for a server's address: a typed one, or a usual one. None is asked anything until it is chosen. */
import * as vscode from 'vscode';
import { plainText } from '../plain-text';

interface AddressItem extends vscode.QuickPickItem {
  /** The item for what is typed has none. */
  address?: string;
}

// Typing moves up the items whose labels match, so an address in a label could take Enter from the typed one.
const USUAL: readonly AddressItem[] = [
  { label: 'llama-server', address: 'http://127.0.0.1:8080' },
  { label: 'llama-server, new builds', address: 'http://127.0.0.1:9931' },
  { label: 'Ollama', address: 'http://127.0.0.1:11434' },
].map((item) => ({ ...item, description: item.address, alwaysShow: true }));

export function pickAddress(
  title: string,
  initial: string,
  problemWith: (address: string) => string | null,
): Promise<string | undefined> {
  const picker = vscode.window.createQuickPick<AddressItem>();
  const list = (typed: string): void => {
    const own = { label: plainText(typed), detail: problemWith(typed) ?? undefined, alwaysShow: true };
    const usual = USUAL.filter(({ address = '' }) => problemWith(address) === null);
    picker.items = [...(typed.trim() === '' ? [] : [own]), ...usual];
  };
  picker.title = title;
  picker.placeholder = 'The address or port of a running server';
  picker.ignoreFocusOut = true;
  picker.value = initial;
  list(initial);
  return new Promise((resolve) => {
    picker.onDidChangeValue(list);
    picker.onDidAccept(() => {
      const address = picker.selectedItems[0]?.address ?? picker.value;
      if (problemWith(address) !== null) return;
      resolve(address);
      picker.hide();
    });
    picker.onDidHide(() => {
      resolve(undefined);
      picker.dispose();
    });
    picker.show();
  });
}
