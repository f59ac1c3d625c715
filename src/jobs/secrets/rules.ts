import { KEY_SHAPE } from "../../text/redact.ts";
import { isPlaceholder, loginOf, looksRandom, privateKeyLines } from "../../text/secrets.ts";

/** A secret in a text. */
export interface Match {
  /** One line of it. */
  value: string;
  /** What it is, in words that do not give it away. */
  what: string;
}

/** On megabytes at once, a rule's pattern can overflow the stack. */
const PIECE_CHARS = 256 << 10;
const LONGEST_MATCH_CHARS = 16 << 10;
const RULE_PREFIX = "@secretlint/secretlint-rule-";
/** It obeys `secretlint-disable` comments, with which a change would choose its own judge. */
const COMMENT_FILTER = `${RULE_PREFIX}filter-comments`;
/** A developer's machine, a container beside it, or a name that is reserved for examples. */
const NO_REAL_HOST =
  /^(?:[\w-]*|127\.[\d.]+|\[::1\]|(?:.*\.)?(?:example(?:\.\w+)?|test|invalid|localhost))(?:[^\w.-]|$)/;

/** What is a secret by its form alone: by secretlint's recommended rules, or by the shapes that the log hides. */
export async function matchRules(path: string, text: string): Promise<Match[]> {
  const pieces: Match[][] = [];
  for (let start = 0; start < text.length; start += PIECE_CHARS)
    pieces.push(await matchPiece(path, text.slice(start, start + PIECE_CHARS + LONGEST_MATCH_CHARS)));
  return pieces.flat();
}

async function matchPiece(path: string, content: string): Promise<Match[]> {
  const [{ lintSource }, preset] = await Promise.all([
    import("@secretlint/core"),
    import("@secretlint/secretlint-rule-preset-recommend"),
  ]);
  const rules = preset.rules
    .filter(({ meta }) => meta.id !== COMMENT_FILTER)
    .map((rule) => ({ id: rule.meta.id, rule }));
  // Without an extension, no rule opens the file of that name on disk.
  const source = { filePath: path || "text", ext: "", content, contentType: "text" as const };
  const { messages } = await lintSource({ source, options: { config: { rules }, noPhysicFilePath: true } });
  const linted = messages.flatMap(({ ruleId, data, range }) => {
    // The range of some rules begins at the variable's name, so what they quote is more exact.
    const quoted = Object.values(data ?? {}).filter((each) => typeof each === "string" && content.includes(each));
    const [matched = content.slice(...range)] = quoted.map(String).sort((a, b) => b.length - a.length);
    const what = `a match for secretlint's rule "${ruleId.replace(RULE_PREFIX, "")}"`;
    return valuesIn(matched.trim())
      .filter((value) => !isPlaceholder(value))
      .map((value) => ({ value, what }));
  });
  const shaped = (content.match(KEY_SHAPE) ?? []).filter((key) => looksRandom(key) && !key.includes("EXAMPLE"));
  return [...linted, ...shaped.map((value) => ({ value, what: "text in the shape of an API key" }))];
}

/** The rules take `postgres://postgres:postgres@localhost` for a secret too. */
function valuesIn(matched: string): string[] {
  if (matched.includes("PRIVATE KEY")) return privateKeyLines(matched);
  if (!/:\/\/[^/]*:[^/]*@/.test(matched) || matched.includes(":x-oauth-basic@")) return [matched];
  const login = loginOf(matched);
  return login && (looksRandom(login.secret) || !NO_REAL_HOST.test(login.host)) ? [login.secret] : [];
}
