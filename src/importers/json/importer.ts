import { openWire } from '../http/reader';
import type { Importer } from '../importer';
import { givesTurn } from './shapes';

export const jsonImporter: Importer = {
  description: 'JSON or JSON Lines (responses, {request, response} pairs, saved conversations)',
  recognises: (_, objects = []) => objects.some(givesTurn),
  open: openWire,
};
