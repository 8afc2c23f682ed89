import { isObject } from '../../base/json';
import { badLineNote } from '../../trace/reader';
import type { Importer } from '../importer';
import { ObjectSplitter } from '../json/splitter';
import { claudeCode } from './claude-code';
import { cline } from './cline';
import { codex } from './codex';
import type { AgentForm } from './form';
import { opencode } from './opencode';
import { pi } from './pi';
import { Tree } from './tree';

const FORMS: readonly AgentForm[] = [claudeCode, codex, pi, opencode, cline];

function formOf(value: unknown): AgentForm | undefined {
  return isObject(value) ? FORMS.find((form) => form.recognises(value)) : undefined;
}

export const agentImporter: Importer = {
  description: "agents' histories (Claude Code, Codex, pi, Cline, Qwen Code, opencode's export)",
  recognises: (_, objects = []) => objects.some(formOf),
  open(sink) {
    const tree = new Tree(sink);
    let reader: ReturnType<AgentForm['open']> | undefined;
    const splitter = new ObjectSplitter({
      object({ value }) {
        reader ??= formOf(value)?.open(tree);
        if (isObject(value)) reader?.add(value);
      },
      broken: (line, why) => tree.note(badLineNote(line, `the JSON that starts there ${why}`)),
      other(line) {
        if (reader) tree.note(badLineNote(line, 'it is not JSON'));
      },
    });
    return {
      line: (line) => splitter.line(line),
      pause: () => tree.pause(),
      end() {
        splitter.end();
        tree.end();
      },
    };
  },
};
