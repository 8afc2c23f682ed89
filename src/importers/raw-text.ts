import type { Importer } from './importer';
import { hasCall } from './model-text';
import { TurnWriter } from './turn-writer';

/** What a model wrote, byte for byte, as one turn. No single line proves it: `recognise.ts` falls back on it. */
export const rawTextImporter: Importer = {
  description: "raw model text with a known family's markers",
  recognises: () => false,
  open(sink) {
    const parts: string[] = [];
    return {
      line({ text, ending }) {
        parts.push(text, ending);
      },
      end() {
        const text = parts.join('');
        const turns = new TurnWriter(sink);
        turns.begin();
        turns.add({ type: 'text', text });
        if (!hasCall(text)) {
          const message = "The text has no tool call in a known family's form, so no call was checked.";
          turns.add({ type: 'note', code: 'no-call', message });
        }
        turns.close();
      },
    };
  },
};
