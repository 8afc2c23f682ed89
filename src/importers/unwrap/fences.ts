import { prefixesOf, unwrap, wrappingOf, type Wrapping } from './prefixes';

const FENCE = /^(`{3,}|~{3,})[ \t]*([\w+#.-][\w+#.=" -]{0,80})?$/;

export interface Fence {
  mark: string;
  /** It names a language, so it can only open. */
  labelled: boolean;
  wrapping: Wrapping;
}

export function fenceOf(line: string): Fence | undefined {
  if (line.length > 400 || !/```|~~~/.test(line)) return undefined;
  const wrapping = wrappingOf(line);
  const [, mark, label] = FENCE.exec(unwrap(line, wrapping)) ?? [];
  return mark === undefined ? undefined : { mark, labelled: label !== undefined, wrapping };
}

/** Follows one fenced block. People paste text with fences of its own into three backticks, so those nest. */
export class FencedBlock {
  private depth = 0;

  constructor(readonly opener: Fence) {}

  closesAt(line: string): boolean {
    const { mark, wrapping } = this.opener;
    // DeepSeek R1 ends its own fence with a marker on the same line.
    if (this.depth > 0 && line.includes('```<')) this.depth--;
    const fence = fenceOf(line);
    if (!fence?.mark.startsWith(mark)) return false;
    // Behind a prefix that the opener lacks, it is part of the log.
    if (prefixesOf(fence.wrapping).length > prefixesOf(wrapping).length) return false;
    if (fence.labelled) this.depth++;
    else if (this.depth === 0) return true;
    else this.depth--;
    return false;
  }
}
