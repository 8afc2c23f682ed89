import { provesExchange } from './http/exchange';
import { openWire } from './http/reader';
import type { Importer } from './importer';

/** The output of `curl -N`. */
export const sseImporter: Importer = {
  description: 'event streams saved with curl -N',
  recognises: (line) => /^\s*data: ?\{\s*"/.test(line) || provesExchange(line),
  open: openWire,
};
