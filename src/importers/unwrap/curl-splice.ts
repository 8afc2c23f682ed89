import { parseJson } from '../../base/json';
import type { Line } from '../importer';
import { withoutMeter } from './terminal';

const CURL_START = /% Total +% Received |^\* +(?:Trying|Connected to) /;
const COMMENT =
  /(?:\* (?:Connection #|Closing |Leftovers |shutting down |we are done |TLSv)[^"]*|[{}] \[\d+ bytes data\])$/;
const SEARCHED = 200;

/**
 * Without `-N`, curl writes a reply in blocks. With `2>&1`, its meter and comments then land in the middle of
 * a line, and break it in two. This joins the halves.
 */
export class CurlSplice {
  private isCurl = false;
  private front: Line | undefined;

  constructor(private readonly onLine: (line: Line) => void) {}

  line(line: Line): void {
    this.isCurl ||= CURL_START.test(line.text.slice(0, SEARCHED));
    if (!this.isCurl) return this.onLine(line);
    const metered = withoutMeter(line.text);
    const comment = COMMENT.exec(metered.slice(-SEARCHED))?.[0] ?? '';
    const own = metered.slice(0, metered.length - comment.length);
    const text = (this.front?.text ?? '') + own;
    const joined = { ...line, text, number: this.front?.number ?? line.number };
    const endsInChatter =
      comment !== '' || (/--:--|:\d\d:\d\d/.test(line.text.slice(-24)) && metered !== line.text);
    const json = /^(?:data: ?)?(\{.*)/s.exec(text)?.[1];
    const isHalf = endsInChatter && json !== undefined && parseJson(json) === undefined;
    this.front = isHalf ? joined : undefined;
    if (!isHalf) this.onLine(joined);
  }

  end(): void {
    if (this.front) this.onLine(this.front);
    this.front = undefined;
  }
}
