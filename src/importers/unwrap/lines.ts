import { agentImporter } from '../agents/importer';
import { harImporter } from '../http/har';
import { logImporter } from '../logs/log';
import type { Form, Importer, Line } from '../importer';
import { jsonImporter, sseImporter } from '../http/reader';
import { traceImporter } from '../trace';
import { ROUTER_PORT, unwrap, withoutPrefixes, wrappingOf, type Wrapping } from './prefixes';
import { withoutMeter, withoutTerminalNoise } from './terminal';

/** JSON escapes its line breaks, so whatever looks like a prefix is one. */
const ESCAPED_FORMS = [traceImporter, sseImporter, agentImporter, harImporter, jsonImporter];
/** A paste's first line may have lost its start, so the second one has a say too. */
const LESSONS = 2;
/** The servers indent these lines themselves. */
const OWN_INDENT = / {2}(?=what\(\): )| (?=ERR \[)/;

export function proves(form: Form, line: string, objects?: readonly unknown[]): boolean {
  const trimmed = line.trimStart();
  if (form.recognises(trimmed, objects)) return true;
  // One space may be the form's own. More would only make its patterns backtrack.
  return trimmed !== line && form.recognises(` ${trimmed}`, objects);
}

export function bareLine(text: string): string {
  return withoutMeter(withoutPrefixes(withoutTerminalNoise(text)));
}

/**
 * Unwraps one form's lines. Dumps and logs print a model's text unescaped, so they lose only the wrapping of
 * their own first lines, and a clean file loses nothing.
 */
export class LineUnwrapper {
  private wrapping: Wrapping = [];
  private crlf = false;
  private lessons = 0;
  private readonly escaped: boolean;

  /** `proof` is the line that proved the form. */
  constructor(
    private readonly importer: Importer,
    proof: Line,
  ) {
    this.escaped = ESCAPED_FORMS.includes(importer);
    this.learn(withoutTerminalNoise(proof.text), proof.ending);
  }

  unwrap({ text, number, ending }: Line): Line {
    if (this.escaped) return { text: bareLine(text), number, ending };
    const plain = withoutTerminalNoise(text);
    if (this.lessons < LESSONS && proves(this.importer, bareLine(plain))) {
      this.lessons++;
      this.learn(plain, ending);
    }
    return { text: unwrap(plain, this.wrapping), number, ending: this.crlf && ending ? '\n' : ending };
  }

  private learn(text: string, ending: string): void {
    const layers = wrappingOf(text.replace(OWN_INDENT, ''));
    // A log's reader tells a router's models apart by their ports.
    const port = this.importer === logImporter ? layers.indexOf(ROUTER_PORT) : -1;
    this.wrapping = port < 0 ? layers : layers.slice(0, port);
    this.crlf = ending === '\r\n' && (this.lessons < LESSONS || this.crlf);
  }
}
