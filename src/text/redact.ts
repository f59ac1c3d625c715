import { PLAIN_WORD, type Secret } from "./secrets.ts";

export const KEY_SHAPE =
  /\b(?:sk-[\w-]{20,}|[sr]k_live_\w{20,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|AIza[\w-]{30,}|AKIA[A-Z0-9]{16})/g;
const URL_PASSWORD = /(?<=[a-z0-9])(:\/\/[^\s:/@"]{1,100}:)([^\s@/"]{1,200})@/g;
/** For `git grep`. They match whatever the two patterns above do, and a little more. */
export const SECRET_SHAPES = [
  "(sk-|[sr]k_live_|gh[pousr]_|github_pat_|AIza|AKIA)[A-Za-z0-9_-]{16,}",
  '://[^ /@"]+:[^ /@"]+@',
];

export type Redact = (text: string) => string;

/** The longest go first, since one may hold another. */
export function hideAll(values: readonly string[], text: string): string {
  return values
    .filter((value) => text.includes(value))
    .sort((a, b) => b.length - a.length)
    .reduce((hidden, value) => hidden.replaceAll(value, "[redacted]"), text);
}

/** Hides only the values of the variables that hold agents' keys. */
export function createHideKeys(secrets: readonly Secret[], keyNames: readonly string[]): Redact {
  const keys = secrets.flatMap(({ name, value }) => (keyNames.includes(name) ? value : []));
  return (text) => hideAll(keys, text);
}

/** Hides the known secrets, and anything shaped like a key or a password, unless it is public. */
export function createRedact(secrets: readonly Secret[], isPublic: (text: string) => boolean = () => false): Redact {
  return (text) =>
    hideAll(
      secrets.flatMap(({ value }) => (text.includes(value) && !isPublic(value) ? value : [])),
      text,
    )
      .replace(KEY_SHAPE, (key) => (isPublic(key) ? key : "[redacted]"))
      .replace(URL_PASSWORD, (login, user, password) =>
        PLAIN_WORD.test(password) || isPublic(login) ? login : `${user}[redacted]@`,
      );
}

/** Applies `change` to every string in plain data. */
export function mapStrings<T>(data: T, change: (text: string) => string): T {
  if (data === undefined) return data;
  return JSON.parse(JSON.stringify(data), (_, value) => (typeof value === "string" ? change(value) : value));
}
