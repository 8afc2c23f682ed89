import { expect, test } from 'vitest';
import { outcomeOfAddition } from '../../src/report/redaction/additions';
import { findSecrets } from '../../src/report/redaction/find-secrets';
import { Redactor } from '../../src/report/redaction/redactor';
import { NO_EDITS, withEdit } from '../../src/view/report-preview';
import { END, requestRecord, toolOf } from '../support/turns';
import { analysisOf, reportOf } from './harness';

const redactorFor = async (text, known = {}) => new Redactor(await findSecrets([text], known));
const marked = (text) => text.replace(/\/?REDACTED_HOME_\d+|REDACTED_[A-Z_]+_\d+/g, '§');

// What stands between ⟦ and ⟧ must go, and nothing else: as it is, and after a line break inside JSON.
test.each([
  'psql -h ⟦pgmain.northwind.internal⟧ -U app',
  'mysql -u app -h⟦orders-db.contoso.com⟧ shop',
  'pg_dump -Fc -h ⟦warehouse⟧ shop | gzip',
  'redis-cli -h "⟦cache.contoso.io⟧" ping',
  'sqlcmd -S tcp:⟦erp-sql⟧,1433',
  'ldapsearch -x -H ldaps://⟦dc1.contoso.com⟧',
  'app serve --db-host=⟦ledger.contoso.net⟧ --host 0.0.0.0',
  'PGHOST=⟦warehouse⟧\nSMTP_HOST="⟦relay.contoso.com⟧"\nDB_HOST=localhost',
  'ping -c 3 ⟦build-07⟧; nc -zv ⟦queue.contoso.com⟧ 5672',
  'curl: (6) Could not resolve host: ⟦artifacts⟧',
  '⟦nas.local⟧ is down, and so is ⟦Annas-MacBook-Pro.local⟧.',
  'Ask (⟦vault.prod.contoso.corp⟧) or ⟦wiki.corp.contoso.com⟧/start',
  'brokers: [⟦k1.contoso.lan⟧:9092,⟦k2.contoso.lan⟧:9092]',
  '⟦10.1.2.3⟧\t⟦billing.payments.svc.cluster.local⟧',
  'a certificate for *.⟦contoso.internal⟧',
  'ls ⟦/nfs/home/rgupta⟧/src; chown ⟦rgupta⟧ a',
  'File "⟦/gpfs/fs1/homes/lchen⟧/train.py", line 3',
  '⟦/home2/lchen⟧/a:⟦/mnt/data/users/tbauer⟧/b:⟦/u/okafor⟧/c',
  '⟦/afs/site.org/user/l/lchen⟧/public',
  'file://⟦/Volumes/Work/Users/tbauer⟧/a',
  '⟦/var/home/lchen⟧/shop/home/banner',
  String.raw`dir ⟦\\files01\home$\okafor⟧\Documents`,
  'HOME=⟦/opt/accounts/okafor⟧\nSHELL=/bin/sh',
  '⟦okafor⟧:x:1004:1004::⟦/opt/accounts/okafor⟧:/bin/sh',
  'cp ~⟦okafor⟧/notes .',
  'Mail ⟦r.gupta@northwind.com⟧ about ⟦northwind.com⟧ and https://⟦vpn.eu.Northwind.com⟧/login',
  '⟦ann@mail.contoso.co.uk⟧ runs ⟦git.contoso.co.uk⟧, not bbc.co.uk or notcontoso.co.uk',
  '⟦ann@gmail.com⟧ uses smtp.gmail.com, and ⟦1+ann@users.noreply.github.com⟧ github.com',
  'du -h backup.tar; df -h data1; psql --help; ls -h notes.txt; docker run -h',
  'usage: app [--host HOST]\nDB_HOST=$HOST\nHOST=os.environ["H"]\nhost.docker.internal',
  'cp .env.local .env.development.local; cat settings.local.json config.local',
  'import com.acme.internal;\nfrom shop.internal import a\nx = threading.local()\nif (rule.internal) {',
  'self.cache.local = 1; jdk.internal.misc.Unsafe; item.local = true',
  'src/pages/home/banner /app/src/home/banner /opt/site/home/index.html',
  'GET /api/v1/users/profile /users/settings https://shop.org/en/home/offers ${root}/a/home/b',
  'ping the team, then dig deeper',
])('%j', async (form) => {
  const [text, expected] = [form.replace(/[⟦⟧]/g, ''), form.replace(/⟦.*?⟧/g, '§')];
  expect(marked((await redactorFor(text)).text(text))).toBe(expected);
  const body = JSON.stringify({ content: `See:\n${text}` });
  expect(marked(JSON.parse((await redactorFor(body)).json(body)).content)).toBe(`See:\n${expected}`);
});

test.each([
  { homeFolder: '/tmp/tokenscope-report-a81x/home' },
  { homeFolder: '/home/report', userName: 'report' },
  { homeFolder: '/researcher-reports' },
  { userName: 'research' },
  { hostName: 'report-server.example.net' },
  { texts: ['weekly-report-draft'] },
])('words that share letters with %j stay', async (known) => {
  const redactor = await redactorFor('reports@contoso.com', known);
  for (const text of [
    '`…reporting and researching in src/researcher-tools…`',
    'It is reporting `misreported…`',
  ])
    expect(redactor.sentence(text)).toBe(text);
});

test('a home folder at the root is not the end of another path', async () => {
  expect(marked((await redactorFor('', { homeFolder: '/config' })).text('/config/a src/config'))).toBe(
    '§/a src/config',
  );
});

test.each([
  ['`cd /srv/people/mkow…`', '`cd §…`'],
  ['`…ople/mkowalski/src`', '`…§/src`'],
  ['`…people/mkow…`', '`…§…`'],
  ['`ask Project Blueb…`', '`ask §…`'],
])('what a quotation leaves of a name goes: %s', async (quoted, expected) => {
  const redactor = await redactorFor('', {
    homeFolder: '/srv/people/mkowalski',
    texts: ['Project Bluebird'],
  });
  expect(marked(redactor.sentence(quoted))).toBe(expected);
});

async function added(type, text) {
  const content = 'Bluebird is late. Tell BLUEBIRD, or bluebird. Café Rouge. Use deploy_it.';
  const analysis = analysisOf([
    requestRecord({ messages: [{ role: 'user', content }], tools: [toolOf('deploy_it', {})] }),
    { type: 'text', text: 'Yes.' },
    END,
  ]);
  const { texts, patterns } = withEdit(NO_EDITS, { type, text }, []);
  const report = await reportOf(analysis, { full: true, texts, patterns });
  return { ...outcomeOfAddition({ type, text }, report), request: report.file['request.json'] };
}

test.each([
  ['addText', 'Bluebird', 'pass', /replaced in \d+ places/],
  ['addText', 'Cafe\u0301', 'pass', /replaced in/],
  ['addText', 'Blubird', 'warning', /matches nothing/],
  ['addText', 'deploy_it', 'warning', /stays in .*request\.json/],
  ['addPattern', 'Blue\\w+', 'pass', /replaced in/],
  ['addPattern', 'Bluebird ', 'warning', /ends with a space/],
  ['addPattern', 'Blu\\d', 'warning', /matches nothing/],
])('%s %j is a %s', async (type, text, level, message) => {
  expect(await added(type, text)).toMatchObject({ level, message: expect.stringMatching(message) });
});

test.each(['Bluebird ', '\tbluebird', 'Bluebird\u00A0', '\u200BBluebird'])(
  '%j warns, and the word goes everywhere in any case',
  async (text) => {
    const { level, message, request } = await added('addText', text);
    expect([level, message]).toEqual(['warning', expect.stringContaining('spaces around it')]);
    expect(marked(request)).toContain('§ is late. Tell §, or §.');
  },
);
