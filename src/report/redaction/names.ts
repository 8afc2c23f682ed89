/** Judges by its words whether a name says that its value is secret. */

export interface NameMeaning {
  kind: 'password' | 'key';
  /** What a value must be to count: anything, more than plain words, or random. */
  needs: 'any' | 'distinctive' | 'random';
}

export function wordSet(words: string): ReadonlySet<string> {
  return new Set(words.split(/\s+/));
}

const PASSWORD =
  /(?:pass(?:word|wd|phrase|wort|code)|kennwort|пароль|密码|パスワード|contraseña)s?$|^(?:db|pg|my|ssh|smtp|mail|ftp|root|admin|user|bind|store|key|require|master)?(?:pass|pwd?|pswd)$|^(?:psk|masterauth|mnemonic|senha)$/;
const SECRET =
  /secrets?$|^(?:salt|pepper|credentials?|creds)$|^(?:api|app|access|secret|private|priv|auth|license|master|refresh|bot|preshared)(?:key|token)s?$/;
/** These have harmless senses too, so the other words and the value decide. */
const AMBIGUOUS = wordSet('key keys token tokens pat auth authorization bearer jwt hmac cookie pin otp totp');
const FAINT = wordSet('sig signature session sessionid sid seed license licence');
const GUARDING =
  wordSet(`api app access secret private priv auth signing sign encryption encrypt enc decryption
  crypto cipher aes hmac jwt license licence master account subscription client admin service deploy ssh shared
  refresh bearer bot session security personal webhook oauth recovery vault`);
/** Before `key` or `token`: a key of a table or keyboard, or a token of a model or parser. */
const HARMLESS =
  wordSet(`primary secondary foreign sort partition row range hash unique index cache lookup map
  group query object s3 routing idempotency translation i18n message public pub publishable site host hot
  shortcut press meta ctrl shift alt bos eos eot pad unk sep cls mask stop start end special next prev last first
  current page continuation cancellation prompt completion input output total per event evt design image`);
/** Anywhere before: the name is a switch or a number. */
const ASKING = wordSet('max min num n is has use show hide allow enable disable skip forgot validate');
/** After: the value tells something about the secret. */
const ABOUT =
  wordSet(`hint count counts length len size limit type kind name names file filename path dir url uri
  endpoint field fields label placeholder prompt policy regex pattern format prefix suffix header param ref arn
  expiry expires expiration ttl timeout lifetime age enabled required error message msg description title help
  strength rounds algorithm alg method mode provider version usage budget index column input button form reset
  authentication encoder manager store source stdin command cmd helper env var changed at rate status scope
  scopes issuer audience user username email domain host port location alias class style selector kv rule code
  handler mgr stack stacks binding bindings down up`);
/** Most names are none of these, and need not be split. */
const HINT =
  /pass|pw|psw|psk|secret|salt|pepper|cred|key|token|pat|auth|bearer|jwt|hmac|cookie|pin|otp|sig|sess|sid|seed|licen|mnemonic|phrase|kennwort|senha|contrase|пароль|密码|パスワード/i;

export function mayHoldName(text: string): boolean {
  return HINT.test(text);
}

export function wordsOf(name: string): string[] {
  const words = name.match(/\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\p{Lo}[\p{Lo}ー]*/gu) ?? [];
  return words.map((word) => word.toLowerCase());
}

function meaningAt(words: string[], at: number): NameMeaning | null {
  const word = words[at] ?? '';
  const previous = words[at - 1] ?? '';
  if (PASSWORD.test(word) || (word === 'phrase' && /^(?:pass|seed|recovery)$/.test(previous))) {
    // `first_pass` and `pass_through` are steps.
    const step =
      word === 'pass' && /^(?:first|second|render|proxy|fastcgi|uwsgi|grpc|tests?)$/.test(previous);
    return step ? null : { kind: 'password', needs: 'any' };
  }
  if (SECRET.test(word)) return { kind: 'key', needs: /^cred/.test(word) ? 'distinctive' : 'any' };
  if (FAINT.has(word)) return { kind: 'key', needs: 'random' };
  if (!AMBIGUOUS.has(word)) return null;
  if (word === 'pin') return at === words.length - 1 ? { kind: 'password', needs: 'distinctive' } : null;
  if (GUARDING.has(previous)) return { kind: 'key', needs: 'any' };
  // A cloud account's `PRIMARY_KEY` is a secret, and a table's is not.
  if (HARMLESS.has(previous)) return /ary$/.test(previous) ? { kind: 'key', needs: 'random' } : null;
  const isVague = /s$/.test(word) || (word === 'key' && at === 0);
  return { kind: 'key', needs: isVague ? 'random' : 'distinctive' };
}

const STRICTNESS = ['any', 'distinctive', 'random'];

export function meaningOf(name: string): NameMeaning | null {
  if (!HINT.test(name)) return null;
  const words = wordsOf(name);
  // In `user.is_admin.password`, only the last part can ask.
  const asks = ASKING.has(wordsOf(name.slice(name.lastIndexOf('.') + 1))[0] ?? '');
  const lastAbout = words.findLastIndex((word) => ABOUT.has(word));
  let best: NameMeaning | null = null;
  for (let at = lastAbout + 1; at < words.length; at++) {
    const meaning = meaningAt(words, at);
    if (meaning === null) continue;
    // `auth.realm` and `secrets.region` are settings beside the secret.
    const isSection = name.includes('.') && meaning.kind === 'key' && !HINT.test(name.replace(/.*\./, ''));
    if (asks || isSection || words.at(-1) === 'id') meaning.needs = 'random';
    if (best === null || STRICTNESS.indexOf(meaning.needs) < STRICTNESS.indexOf(best.needs)) best = meaning;
  }
  return best;
}
