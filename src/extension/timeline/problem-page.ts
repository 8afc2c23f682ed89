/** What a timeline shows when its file cannot be read. */
import { basename } from 'node:path';
import { type Blocks, type Button, joined, line, quiet, title } from '../../view/document';
import type { DocumentPage } from '../../view/html';

interface UnreadableFile {
  path: string;
  problem: string;
  /** It is read again whenever it changes. */
  watched: boolean;
  hasText: boolean;
}

const RETRY: Button = { kind: 'button', label: 'Try again', press: 'retry', appearance: 'primary' };
const SHOW_TEXT: Button = { kind: 'button', label: 'Show as text', press: 'text', appearance: 'secondary' };

export function problemPage({ path, problem, watched, hasText }: UnreadableFile): DocumentPage {
  const blocks: Blocks = [
    title('Tokenscope cannot show this transcript'),
    { kind: 'alert', words: problem.split(path).join(basename(path)) },
    watched && line(quiet('If it is still being written, the timeline appears with its first turn.')),
    line(joined(' ', [RETRY, hasText && SHOW_TEXT])),
  ];
  return { blocks, look: 'centred', state: { path } };
}
