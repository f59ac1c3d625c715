const SECRET_NAME = /(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)(?:$|_)/i;
const KEY_SHAPE = /\b(?:sk-[\w-]{20,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|AIza[\w-]{30,}|AKIA[A-Z0-9]{16})/g;
const URL_PASSWORD = /(?<=[a-z0-9])(:\/\/[^\s:/@"]{1,100}:)([^\s@/"]{1,200})@/g;
/** For `git grep`. They match whatever the two patterns above do, and a little more. */
export const SECRET_SHAPES = ["(sk-|gh[pousr]_|github_pat_|AIza|AKIA)[A-Za-z0-9_-]{16,}", '://[^ /@"]+:[^ /@"]+@'];
/** Shorter values, such as `true` or `8080`, are everywhere, and hiding them would garble every log. */
const SHORTEST_SECRET = 8;
/** Such as `password` or `postgres`, which stand in for a secret on a developer's machine. */
const PLAIN_WORD = /^(?:[A-Za-z][a-z]{0,11}|[A-Z]{1,12})$/;

export type Redact = (text: string) => string;
export type Variables = Iterable<[name: string, value: string | undefined]>;

/** The values of the variables that pass `isSecret`, longest first. By default, of those that are named like secrets. */
export function secretsIn(variables: Variables, isSecret = (name: string) => SECRET_NAME.test(name)): string[] {
  return [...variables]
    .flatMap(([name, value = ""]) =>
      isSecret(name) && value.length >= SHORTEST_SECRET && !PLAIN_WORD.test(value) ? value : [],
    )
    .sort((a, b) => b.length - a.length);
}

export function hideAll(secrets: readonly string[], text: string): string {
  return secrets.reduce((hidden, secret) => hidden.replaceAll(secret, "[redacted]"), text);
}

/** Hides the variables that are named like secrets, and anything shaped like a key or a password, unless it is public. */
export function createRedact(variables: Variables, isPublic: (text: string) => boolean = () => false): Redact {
  const secrets = secretsIn(variables);
  return (text) =>
    hideAll(
      secrets.filter((secret) => text.includes(secret) && !isPublic(secret)),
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
