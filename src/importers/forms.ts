/** Every saved form that Tokenscope knows. `search.ts` tries them on each line, in this order. */
import { agentImporter } from './agents/importer';
import { harImporter } from './http/har';
import type { Form, Importer } from './importer';
import { isRequest } from './json/shapes';
import { dumpImporter } from './logs/dump';
import { errorTextImporter, LLAMA_LOG, logImporter } from './logs/log';
import { rawTextImporter } from './raw-text';
import { traceImporter } from './trace';
import { jsonImporter, sseImporter } from './http/reader';

/** Where one line proves several forms, the first wins. */
export const IMPORTERS: readonly Importer[] = [
  traceImporter,
  sseImporter,
  agentImporter,
  harImporter,
  jsonImporter,
  dumpImporter,
  logImporter,
  errorTextImporter,
  rawTextImporter,
];

export interface UnreadForm extends Form {
  /** A sentence for the refusal. */
  reason: string;
  /** It quotes a model's markers in a wrapping that would spoil them if it were read as raw text. */
  quotesMarkers: boolean;
}

/** Forms that give no turn, and are known so that the refusal can name them. */
export const UNREAD_FORMS: readonly UnreadForm[] = [
  {
    reason: LLAMA_LOG,
    quotesMarkers: true,
    recognises: (line) => /^(?:\[\d+\] )?Resampling because token \d/.test(line),
  },
  {
    reason: 'It holds a request and no reply. Send it to a server with Tokenscope to record one.',
    quotesMarkers: false,
    recognises: (_, objects = []) => objects.some(isRequest),
  },
];
