import { decode } from 'iconv-lite';

/** A file as an editor or PowerShell saves it: UTF-8, or UTF-16 with a byte order mark. */
export function decodeText(bytes: Buffer): string {
  return decode(bytes, 'utf-16', { defaultEncoding: 'utf-8' });
}
