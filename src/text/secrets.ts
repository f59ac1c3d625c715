import { posix } from "node:path";
import { unescaped } from "./unescape.ts";

/** A value that Pawl knows to be secret. */
export interface Secret {
  /** One line. It may be only a part of its variable, such as the password in an address. */
  value: string;
  /** The variable that has it. Empty where a file holds it under no name. */
  name: string;
  /** The file that has it, or null for the user's environment. */
  file: string | null;
}

/** Shorter values, such as `true` or `8080`, are everywhere, and hiding them would garble every log. */
const SHORTEST_SECRET = 8;
const SHORTEST_RANDOM = 16;

/** The shell's `PWD` and `OLDPWD` are folders. */
const SECRET_WORD = "(?:KEY|TOKEN|SECRET|PASS(?:WORD|WD|PHRASE)?|CREDENTIALS?|SALT|(?<!^|^OLD)PWD?)";
const NAMES_A_SECRET = new RegExp(`(?!^KEY$)^.*${SECRET_WORD}$`, "i");
/** Such as `DB_PASSWORD_PROD`, but also `TOKEN_HEADER`. */
const MENTIONS_A_SECRET = new RegExp(`${SECRET_WORD}(?:$|[_.-])|_AUTH$`, "i");
/** Such as `PRIVATE_KEY_ALGORITHM`, which says something about a secret and holds none. */
const DESCRIBES_A_SECRET =
  /[_.-](?:ALG|ALGO|ALGORITHM|CIPHER|CURVE|ENCODING|FORMAT|TYPE|METHOD|SCHEME|HEADER|NAME|VERSION|REGION|FILE|PATH|PREFIX|SUFFIX|HASHER|ENCODER|POLICY|BACKEND|PROVIDER|DRIVER|FIELD|MODEL|ENDPOINT|URL|ISSUER|AUDIENCE|SCOPES?)$/i;

/** The key of a table or a cache, such as `SORT_KEY`, opens nothing. */
const FINDS_DATA =
  /(?:^|[_.-])(?:SORT|PARTITION|PRIMARY|FOREIGN|RANGE|SHARD|ROUTING|CACHE|STORAGE|LOCK|QUEUE|INDEX|LOOKUP)_?KEY$/i;

const NAMES_A_CHECKSUM = /(?:^|[_.-])(?:SHA\d*(?:SUM)?|MD5(?:SUM)?|CHECKSUM|DIGEST)(?:$|[_.-])/i;
const CHECKSUM = /^(?:sha\d+:)?[\da-f]{32,128}$/i;
const NAMES_A_PUBLIC_KEY = /(?:GPG|PGP)_?KEYS?(?:_ID)?$|FINGERPRINTS?$/i;
const FINGERPRINTS = /^(?:\s*(?:0x)?(?:[\da-f]{40}|[\da-f]{16})\b)+\s*$/i;

const NAMES_AN_ID = /(?:^|[_.-])(?:UU|GU)?IDS?$|[a-z]Ids?$/;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
const VERSION = String.raw`v?\d{1,4}(?:\.\d{1,8})+(?:[-+][\w.+-]+)?`;
const HOST = String.raw`(?:[a-z\d-]+\.)+[a-z]{2,12}(?::\d+)?`;
const IMAGE_NAME = String.raw`[a-z\d._-]+`;
/** A host, a version, an image by its tag or its digest, a file, and the name of a resource at AWS. */
const PUBLIC_FORMS = [
  HOST,
  VERSION,
  `${IMAGE_NAME}:${VERSION}`,
  String.raw`(?:${HOST}|[a-z_-]+)(?:/${IMAGE_NAME})+:[\w.-]+`,
  String.raw`[a-z\d./:_-]+@sha256:[\da-f]{64}`,
  String.raw`[\w-]+(?:/[\w.-]+)+\.[a-z]{1,5}`,
  String.raw`arn:aws[\w:/.*-]+`,
].map((form) => new RegExp(`^${form}$`));

/** What developers make a stand-in of, as in `dev-secret-key`. */
const STAND_IN_WORD =
  /^(?:dev|development|local|test|testing|dummy|fake|example|sample|demo|default|insecure|unsafe|only|not|for|a|my|super|very|app|db|api|jwt|session|admin|root|user|secret|key|token|pass|password)$/i;

/** Words that ask for a secret to be put in their place, such as `your-api-key-here`, `change-me` or `sk-xxxxxxxx`. */
const ASKED_FOR = "(?:key|token|secret|password|passphrase)";
const PLACEHOLDER = new RegExp(
  `\\b(?:(?:change|replace) ?(?:me|this|with)|placeholder|x{4,}|your .*${ASKED_FOR}|${ASKED_FOR} (?:goes )?here)\\b`,
  "i",
);

/** Such as `password` or `postgres`, which stand in for a secret on a developer's machine. */
export const PLAIN_WORD = /^(?:[A-Za-z][a-z]{0,11}|[A-Z]{1,12})$/;
const ONLY_WORDS_OR_A_NUMBER = /^(?:[A-Za-z _./:-]+|\d+[a-z]*)$/;
const PATH = /^(?:~|\.{1,2})\/|^\/[A-Za-z][a-z_.-]*(?:\/|$)/;
/** Such as `${TOKEN}`, `<your key>`, `process.env.TOKEN`, `getToken()` or `certs/dev.key`. */
const REFERENCE =
  /^\$[A-Z_]+$|^\$[{(]|^[<{[](?:.*[>}\]][;,]?)?$|^(?:process|os|env|import|config|settings|secrets|var|self|this)(?:\.\w+)+[;,]?$|^[\w./-]+\.(?:key|pem|crt|p12|p8|pfx|jks|json|txt)$|^[A-Za-z_.]+\(.*\)[;,]?$/;
/** A file or a setting, such as `keys/jwt.pub`, unless it is called a password. */
const DOTTED_WORDS = /^[a-z_/-]+(?:\.[A-Za-z_/-]+)+[;,]?$/;
const EMAIL = /^[a-z][a-z\d._+-]*@[a-z\d.-]+\.[a-z]{2,}$/;
const COMMIT_ID = /^[\da-f]{40}$/;

const ADDRESS = /\b[a-z][a-z\d+]{1,20}:\/\/[^\s"'`<>]+/gi;
const ADDRESS_PARTS = /:\/\/(?:([^:/@]*)(?::([^/]*))?@)?([^/?#]*)(.*)/;
const PRIVATE_KEY = /PRIVATE KEY(?: BLOCK)?-----([^-]+)-----END/g;
const SETTING =
  /^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*[:=][ \t]*(?:"([^"]*)"|'([^']*)'|(?!(?<=[ \t])#)(\S+(?: +[^#\s]\S*)*))/gm;
/** A setting inside a line, as in JSON, a query or a connection string. */
const INNER_SETTING = /(?<![\w.-])([\w.-]+)["']?[ \t]*[:=][ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|([^\s"',;&]+))/g;
/** In a connection string only a semicolon ends a value, whatever other signs it holds. */
const CONNECTION_FIELD = /(?<![\w.-])(?:(?<=; ?)|(?=[\w.-]+=[^\s;="']+; ?\w))([\w.-]+)=([^\s;"']+)(?=[;"']|\s*$)/gm;
/** A name and then its value, as in PHP's `define` and .NET's `key` and `value`. */
const PAIR = /["']([\w.:-]+)["'](?: *(?:,|=>) *| +value=)(?:"([^"\n]*)"|'([^'\n]*)')/g;
const ELEMENT = /<([\w.-]+)>([^<\n]+)<\/\1>/g;
/** A login in an address with no `://`, as the drivers for MySQL and Oracle take it. An image's digest is none. */
const BARE_LOGIN = /(?<=\w[:/])[^\s:/@]+(?=@(?:\w*\(|\/|(?!sha\d)[\w.-]+:\d))/g;
/** Bundler keeps `user:password` under the name of a host. */
const BUNDLER_LOGIN = /^BUNDLE_(?=\w*__)\w+: "[^\s":/]+:([^\s"/]+)"/gm;
/** A whole value or line of nothing but short, small words. */
const RUN_OF_WORDS = /(?<=(?:^|[=:"'])[ \t]{0,8})[a-z]{3,8}(?: [a-z]{3,8}){11,23}(?=[ \t]*(?:["'#]|$))/gm;
const BETWEEN_WORDS = /[\s"'`,;&<>]+|\\n|[=:](?=[^=\s])/;

/** `keyNames` are the variables that hold agents' keys, whatever they are called. */
export function secretsInEnvironment(
  env: Record<string, string | undefined>,
  keyNames: readonly string[] = [],
): Secret[] {
  return Object.entries(env).flatMap(([name, text = ""]) =>
    secretParts(name, text, keyNames)
      // A CI service names commits in several variables.
      .filter((value) => !COMMIT_ID.test(value) || keyNames.includes(name) || MENTIONS_A_SECRET.test(name))
      .map((value) => ({ value, name, file: null })),
  );
}

/** The secrets in a file of settings or keys, whatever its format. */
export function secretsInFile(file: string, text: string, keyNames: readonly string[] = []): Secret[] {
  const settings = settingsIn(text, SETTING);
  const named = settings.flatMap(([name, value]) =>
    secretParts(name, value, keyNames).map((part) => ({ value: part, name, file })),
  );
  const published = [...settings, ...settingsIn(text, INNER_SETTING)].flatMap(([name, value]) =>
    isPublic(name, value) ? [value, ...secretsByLook(value)] : [],
  );
  const seen = new Set([...named.map(({ value }) => value), ...published]);
  // As with Docker's secrets, a file may be named like a variable and hold only the value.
  const whole = /^[^\s=]+=*$/.test(text.trim()) ? secretParts(posix.parse(file).name, text.trim(), keyNames) : [];
  const others = new Set([...whole, ...secretsByLook(text).flatMap(spellingsOf)].filter((value) => !seen.has(value)));
  return [...named, ...[...others].map((value) => ({ value, name: "", file }))];
}

/** The logins in a package registry's settings. The path of a registry is none, since lockfiles repeat it. */
export function secretsInRegistrySettings(file: string, text: string): Secret[] {
  if (file.endsWith(".netrc")) return secretsInFile(file, text.replace(/\bpassword\s+/g, "\npassword="));
  const withoutPaths = text.replace(/((?:^|:)\/\/[^\s/"'<]+\/)[^\s"'<:?]*/gm, "$1");
  return secretsInFile(file, withoutPaths.replace(BUNDLER_LOGIN, 'password: "$1"'));
}

/** The one rule for what is secret in a variable: all of it if its name says so, and any part that looks it. */
function secretParts(name: string, value: string, keyNames: readonly string[]): string[] {
  if (!keyNames.includes(name) && isPublic(name, value)) return [];
  const isNamed = keyNames.includes(name) ? couldBeSecret(value) : isSecretByName(name, value);
  const lines = isNamed && !value.includes("-----BEGIN") ? value.split(/\r?\n/).filter(couldBeSecret) : [];
  return [...new Set([...lines, ...secretsByLook(value)].flatMap(spellingsOf))];
}

/** As it is written, and as a program reads it: the password `p%40ss` in an address is `p@ss` everywhere else. */
function spellingsOf(secret: string): string[] {
  return [secret, ...unescaped(secret).filter((read) => couldBeSecret(read) && !isMadeUp(read))];
}

/** A value whose form is public, under a name that does not speak against that. A checksum or an id must be named as one. */
function isPublic(name: string, value: string): boolean {
  if (NAMES_A_PUBLIC_KEY.test(name)) return FINGERPRINTS.test(value);
  const hasPublicForm = value.split(/, ?| /).every((part) => PUBLIC_FORMS.some((form) => form.test(part)));
  if (MENTIONS_A_SECRET.test(name) || /HMAC|HOOK/i.test(name)) return hasPublicForm && DESCRIBES_A_SECRET.test(name);
  if (NAMES_AN_ID.test(name) && UUID.test(value)) return true;
  return hasPublicForm || (NAMES_A_CHECKSUM.test(name) && CHECKSUM.test(value));
}

function isSecretByName(name: string, value: string): boolean {
  if (!couldBeSecret(value) || value.includes("://") || DESCRIBES_A_SECRET.test(name)) return false;
  if (isMadeUp(value)) return false;
  if (DOTTED_WORDS.test(value) && !/PASS|PWD|SECRET/i.test(name)) return false;
  if (FINDS_DATA.test(name) && /^[a-z_.:-]+\d{0,2}$/i.test(value)) return false;
  return (
    NAMES_A_SECRET.test(name) ||
    (MENTIONS_A_SECRET.test(name) && !ONLY_WORDS_OR_A_NUMBER.test(value) && !EMAIL.test(value))
  );
}

function couldBeSecret(value: string): boolean {
  return value.length >= SHORTEST_SECRET && !PATH.test(value) && !isStandIn(value);
}

/** Such as `xoxb-your-bot-token`, or a prefix and a row of `x`. */
export function isPlaceholder(value: string): boolean {
  return /x{16}/i.test(value) || (ONLY_WORDS_OR_A_NUMBER.test(value) && PLACEHOLDER.test(value.replace(/[_-]/g, " ")));
}

function isStandIn(value: string): boolean {
  return PLAIN_WORD.test(value) || REFERENCE.test(value) || isPlaceholder(value);
}

/** Such as `postgres_password`. A passphrase is made of words too, but has more than one of its own. */
function isMadeUp(value: string): boolean {
  const words = value.split(/[ _-]/);
  const own = words.filter((word) => !STAND_IN_WORD.test(word));
  return words.length > 1 && own.length <= 1 && own.every((word) => PLAIN_WORD.test(word));
}

function secretsByLook(text: string): string[] {
  const rest = text.replace(ADDRESS, " ");
  return [
    ...privateKeyLines(text),
    ...(text.match(RUN_OF_WORDS) ?? []).filter(isRecoveryPhrase),
    ...(text.match(ADDRESS) ?? []).flatMap(secretsInAddress),
    ...innerSecrets(rest),
    ...secretsInConnection(text),
    ...(rest.match(BARE_LOGIN) ?? []).filter(couldBeSecret),
    ...rest.split(BETWEEN_WORDS).filter((word) => looksRandom(word) && !PATH.test(word)),
  ];
}

/**
 * A key that is spelled in words, as BIP 39 does it: they come in threes, seldom repeat, have vowels, and make no
 * sentence. That leaves out `test test … junk`, which every local chain shares, and lists such as `jpg png pdf …`.
 */
function isRecoveryPhrase(run: string): boolean {
  const words = run.split(" ");
  return (
    words.length % 3 === 0 &&
    new Set(words).size > words.length / 2 &&
    !/\b(?:the|and|for|are|not|[^aeiouy ]+)\b/.test(run)
  );
}

function innerSecrets(text: string): string[] {
  return secretsByName([
    ...settingsIn(text, INNER_SETTING),
    ...settingsIn(text, ELEMENT),
    ...settingsIn(text, PAIR).filter(([, value]) => !ONLY_WORDS_OR_A_NUMBER.test(value)),
  ]);
}

/** Here, unlike in the environment, `Pwd` is a password. */
function secretsInConnection(text: string): string[] {
  return secretsByName(settingsIn(text.replace(/\bpwd=(?!\/)/gi, "password="), CONNECTION_FIELD));
}

function secretsByName(settings: [name: string, value: string][]): string[] {
  return settings.flatMap(([name, value]) =>
    isSecretByName(name, value) && !value.includes("-----BEGIN") ? value : [],
  );
}

function settingsIn(text: string, pattern: RegExp): [name: string, value: string][] {
  return [...text.matchAll(pattern)].map(([, name = "", ...values]) => [name, values.find(Boolean) ?? ""]);
}

/** Its password, and whatever is random in its user, path or query, as in a webhook. Never its host. */
function secretsInAddress(address: string): string[] {
  const [, user = "", , , tail = ""] = ADDRESS_PARTS.exec(address) ?? [];
  const random = [user, ...tail.split(/[/?&#=;]/)].filter(looksRandom);
  return [loginOf(address)?.secret ?? [], ...random, ...innerSecrets(tail)].flat();
}

/** Null if an address has no password, or only a stand-in. A short one is known only together with its user. */
export function loginOf(address: string): { secret: string; host: string } | null {
  const [, user = "", password, host = ""] = ADDRESS_PARTS.exec(address) ?? [];
  if (!password || isStandIn(password) || isMadeUp(password)) return null;
  return { secret: password.length >= SHORTEST_SECRET ? password : `://${user}:${password}@`, host };
}

/** Line by line, so that a key is known however it is indented or escaped. */
export function privateKeyLines(text: string): string[] {
  return [...text.matchAll(PRIVATE_KEY)]
    .flatMap(([, body = ""]) => body.split(/\s|\\[rn]/))
    .filter((line) => line.length >= SHORTEST_SECRET);
}

/** Words and versions, as in `claude-3-5-sonnet-20241022`, seldom switch between small letters, capitals and digits. */
export function looksRandom(word: string): boolean {
  if (word.length < SHORTEST_RANDOM) return false;
  const switches = word.match(/[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])/g)?.length ?? 0;
  const isUnbroken = (run: string) => /\d/.test(run) && /[a-z]/i.test(run);
  return switches >= Math.max(4, word.length / 6) || (word.match(/[a-z\d]{20,}/gi) ?? []).some(isUnbroken);
}
