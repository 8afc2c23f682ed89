import type { Input } from '../app/transcripts';

/** `-` is standard input. */
export function inputAt(path: string): Input {
  return path === '-' ? { title: 'standard input', stream: process.stdin } : path;
}
