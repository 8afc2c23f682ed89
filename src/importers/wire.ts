/** The two forms of what a server sends. They share a reader, since one file may mix them. */
import { provesExchange } from './http/exchange';
import { openWire } from './http/reader';
import type { Importer } from './importer';
import { givesTurn } from './json/shapes';

export const sseImporter: Importer = {
  description: 'event streams saved with curl -N',
  recognises: (line) => /^\s*data: ?\{\s*"/.test(line) || provesExchange(line),
  open: openWire,
};

export const jsonImporter: Importer = {
  description: 'JSON or JSON Lines (responses, {request, response} pairs, saved conversations)',
  recognises: (_, objects = []) => objects.some(givesTurn),
  open: openWire,
};
