import type { Page } from '../src/view/protocol';

const PAGE_ROWS = 32;
const MAX_PAGES = 24;

interface CachedPage<Row> {
  rows: Row[];
  version: unknown;
  loading: boolean;
}

function sameJson(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

/** The pages of a list that were wanted last. A stale page stays on screen until its successor comes. */
export class PageCache<Row> {
  private readonly pages = new Map<number, CachedPage<Row>>();

  constructor(
    private readonly fetchPage: (page: Page) => Promise<Row[] | undefined>,
    private readonly onLoaded: () => void,
  ) {}

  /** One past the last row that has come. */
  get end(): number {
    return Math.max(
      0,
      ...[...this.pages].map(([number, { rows }]) => rows.length && number * PAGE_ROWS + rows.length),
    );
  }

  row(index: number): Row | undefined {
    return this.pages.get(Math.floor(index / PAGE_ROWS))?.rows[index % PAGE_ROWS];
  }

  /** Fetches each page of the rows from `first` to before `end` that is missing or of another version. */
  want(first: number, end: number, version: unknown): void {
    const firstPage = Math.floor(first / PAGE_ROWS);
    const endPage = Math.ceil(end / PAGE_ROWS);
    for (let number = firstPage; number < endPage; number++) {
      const entry = this.pages.get(number) ?? { rows: [], version: undefined, loading: false };
      // A Map keeps the order of insertion, so its first key is the page wanted longest ago.
      this.pages.delete(number);
      this.pages.set(number, entry);
      if (entry.version !== version && !entry.loading) void this.load(number, entry, version);
    }
    for (const number of this.pages.keys()) {
      if (this.pages.size <= Math.max(MAX_PAGES, endPage - firstPage)) break;
      this.pages.delete(number);
    }
  }

  private async load(number: number, entry: CachedPage<Row>, version: unknown): Promise<void> {
    entry.loading = true;
    const rows = await this.fetchPage({ first: number * PAGE_ROWS, count: PAGE_ROWS });
    // A row that has not changed stays the same object, so that it is not drawn again.
    const old = entry.rows;
    entry.rows = rows?.map((row, at) => (sameJson(row, old[at]) ? (old[at] as Row) : row)) ?? old;
    entry.version = version;
    entry.loading = false;
    this.onLoaded();
  }
}
