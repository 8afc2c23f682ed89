/** A finding's fault as a test on any continuation. */
import { ruleById } from '../../../rules/registry';
import type { AnalysedTurn, Finding, TokenDetail } from '../../../turn/types';
import { byteText } from '../../gap-fit';

/** A long fault is judged by its start, since no long text is likely as a whole. */
const FAULT_TOKENS = 4;

/** A favourite such as `}}` starts with the emitted `}`, so only the text after that tells the two apart. */
function endOfFavourite({ candidates: [favourite], piece, start }: TokenDetail): number {
  const wanted = favourite?.piece;
  const longer =
    typeof wanted === 'string' && typeof piece === 'string' && wanted !== piece && wanted.startsWith(piece);
  return longer ? start + wanted.length : start;
}

export class FaultAtToken {
  /** Between the experiment's start and the fault. Other whitespace there is the same fault. */
  private readonly lead: string;
  private readonly text: string;

  constructor({ tokens, text }: AnalysedTurn, finding: Finding, start: number) {
    const token = tokens.at(finding.token ?? start);
    const last = tokens.at(Math.min(token.index + FAULT_TOKENS, tokens.count) - 1);
    const range = finding.range && finding.range.end > finding.range.start ? finding.range : token;
    const from = Math.max(range.start, token.start);
    this.lead = byteText(text.slice(tokens.at(start).start, from)).replace(/[ \t\r\n]/g, '');
    // An override is the lack of the favourite. Any other fault, such as a stray dot, is in a longer token too.
    const isOverride = ruleById(finding.rule)?.findsForcedTokens;
    const least = isOverride ? endOfFavourite(tokens.detail(token.index)) : from;
    const end = Math.max(Math.min(range.end, last.end), least);
    this.text = byteText(text.slice(from, end));
  }

  /** `null` while the bytes could go either way. */
  judge(bytes: string): boolean | null {
    let at = 0;
    for (const character of this.lead) {
      while (/[ \t\r\n]/.test(bytes.charAt(at))) at++;
      if (at === bytes.length) return null;
      if (bytes[at++] !== character) return false;
    }
    const rest = bytes.slice(at);
    return rest.startsWith(this.text) ? true : this.text.startsWith(rest) ? null : false;
  }
}
