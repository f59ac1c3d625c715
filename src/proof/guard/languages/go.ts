import { DOUBLE_QUOTED, SINGLE_QUOTED, SLASH_COMMENTS, type Source } from "../source.ts";
import type { Block, Language, Skip } from "./language.ts";

/** A test function, a method of a suite, or a subtest with a fixed name. */
const DECLARATION =
  /^func (?:\([^()\n]*\) )?((?:Test(?!Main\b)|Fuzz|Example)(?![a-z])[\p{L}\p{N}_]*)\(|\bt\.Run\(("~*"),/gmu;

/** An example without this is only compiled. */
const OUTPUT = /(?:\/\/|\/\*)\s*(?:unordered )?output:/i;

function blocks(source: Source): Block[] {
  return [...source.code.matchAll(DECLARATION)].flatMap(({ 0: head, 1: name, 2: title = "", index: start }) => {
    if (name) {
      const body = source.pastBracket(start + head.length - 1);
      const end = source.endOfStatement(body);
      const isRun = !name.startsWith("Example") || OUTPUT.test(source.text.slice(body, end));
      return isRun ? { kind: "case", name, start, body, end } : [];
    }
    const open = start + head.indexOf("(");
    const [body, end] = [start + head.length, source.pastBracket(open)];
    return { kind: "case", name: source.stringAt(open + 1, title.length), start, body, end };
  });
}

/** Any other build tag may well hold, and running shows whether it does. */
function skipsFile({ text, code }: Source): Skip | undefined {
  const preamble = text.slice(0, Math.max(0, code.search(/^package /m)));
  return /^\/\/(?:go:build| ?\+build) .*\bignore\b/m.test(preamble) ? "outright" : undefined;
}

export const go: Language = {
  extension: /\.go$/,
  syntax: { comments: SLASH_COMMENTS, strings: [DOUBLE_QUOTED, SINGLE_QUOTED, /`[^`]*`?/] },
  // The go tool passes over files and folders that start with an underscore or a dot.
  testPath: /^(?!(?:.*\/)?[_.]).*_test\.go$/,
  blocks,
  skipCall: /\b(?:t|tb|f|T\(\))\.Skip(?:f|Now)?\(/g,
  skipsFile,
};
