import type { Form, Importer } from './importer';
import { jsonImporter } from './json/importer';
import { isRequest } from './json/shapes';
import { dumpImporter } from './logs/dump';
import { rawTextImporter } from './raw-text';
import { sseImporter } from './sse';
import { traceImporter } from './trace';

/** Where one line proves several forms, the first wins. */
export const IMPORTERS: readonly Importer[] = [
  traceImporter,
  sseImporter,
  jsonImporter,
  dumpImporter,
  rawTextImporter,
];

export interface UnreadForm extends Form {
  /** A sentence for the refusal. */
  reason: string;
  /** It quotes a model's markers in a wrapping that would spoil them if it were read as raw text. */
  quotesMarkers: boolean;
}

const LOG_LINE =
  /(?:^|\s)(?:(?:srv|slot) {1,12}[\w()~]{1,12}: |(?:VERB|INFO|WARN| ERR) \[ {0,24}\w{1,40}\] |Grammar (?:still awaiting|triggered on) |Parsing input with format |common_chat_\w{1,40}: |Resampling because token |what\(\): )/;

/** Forms that give no turn, and are known so that the refusal can name them. */
export const UNREAD_FORMS: readonly UnreadForm[] = [
  {
    reason: "It is a server's log, which this release cannot read.",
    quotesMarkers: true,
    recognises: (line) => LOG_LINE.test(line),
  },
  {
    reason: 'It holds a request and no reply. Send it to a server with Tokenscope to record one.',
    quotesMarkers: false,
    recognises: (_, objects = []) => objects.some(isRequest),
  },
];
