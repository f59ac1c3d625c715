import { DOUBLE_QUOTED, HEREDOC, type Source } from "../source.ts";
import { type Block, type Language, TEST_FOLDER } from "./language.ts";

/** A Bats test, or a function as shUnit2 names them. */
const DECLARATION = /^(?:@test +("~*")|(?:function +)?(test\w+) *\(\))\s*\{/gm;

/** A line that cannot fail says no more than a comment does. */
const IDLE_LINE = /(?<![^\n])[ \t]*(?:(?:echo|printf|set)\b[^\n|;&>`(<]*|true|:)(?![^\n])/;

function blocks(source: Source): Block[] {
  return [...source.code.matchAll(DECLARATION)].map(({ 0: head, 1: title = "", 2: name, index: start }) => {
    const body = start + head.length - 1;
    // Brackets need not balance in a shell script, so the layout says where a function ends.
    const end =
      source.at(body, /.*\}[ \t]*$|[\s\S]*?(?:^\}|^(?=@?test\w* ?[("]|function )|(?![\s\S]))/my)?.[0].length ?? 0;
    return {
      kind: "case",
      name: name ?? source.stringAt(start + head.indexOf('"'), title.length),
      start,
      body,
      end: body + end,
    };
  });
}

export const shell: Language = {
  extension: /\.(?:sh|bash|bats)$/,
  syntax: { comments: [/(?<!\S)#.*/, IDLE_LINE], strings: [DOUBLE_QUOTED, /'[^']*'?/, HEREDOC] },
  testPath: /\.bats$|(?:^|\/)(?:tests?|test[_-][^/]*|[^/]*[._-]test)\.\w+$/,
  mayHoldTests: TEST_FOLDER,
  blocks,
  skipCall: /(?:^|[{;&|])[ \t]*(?:skip|startSkipping)\b(?!=)/gm,
  // An unconditional exit with more to come. Automake reads 77 as "skipped".
  skipsFile: ({ code }) => (/^exit(?: +(?:0|77))?[ \t]*[;\n]\s*\S/m.test(code) ? "outright" : undefined),
};
