import { SLASH_COMMENTS, type Source } from "../source.ts";
import { annotatedIn } from "./annotated.ts";
import { type Block, type Language, skipBy } from "./language.ts";

const RAW_STRING = /\bb?r(?<hashes>#*)"[\s\S]*?(?:"\k<hashes>|$)/;
const STRING = /"[^"\\]*(?:\\[\s\S][^"\\]*)*"?/;
/** One character, and so never a lifetime. */
const CHARACTER = /'(?:[^'\\\n]|\\[^\n][^'\n]{0,8})'/;

const TEST = /#\[(?:\w+::)*(?:test|rstest|test_case|quickcheck|wasm_bindgen_test)\b/;
const NEVER = /#!?\[(?:ignore\]|cfg\((?:any\(\)|false|FALSE|not\(test\))\))/;
const SOMETIMES = /\bignore\b|#\[cfg\((?!test\))/;

function blocks(source: Source): Block[] {
  return annotatedIn(source, /#\[/g).flatMap(({ annotations, signature, start, body, end }): Block[] => {
    const [, keyword, name = ""] = /\b(fn|mod) +([\p{L}\p{N}_]+)/u.exec(signature) ?? [];
    if (!keyword || (keyword === "fn" && !TEST.test(annotations))) return [];
    const skip = skipBy(annotations, NEVER, SOMETIMES);
    if (source.code[body] === ";" && annotations.includes("cfg(test)")) {
      return [{ kind: "case", name: `mod ${name}`, start, body, end, skip, loads: name }];
    }
    const table: Block["table"] = [start, start + annotations.length];
    return [{ kind: keyword === "fn" ? "case" : "group", name, start, body, end, table, skip }];
  });
}

export const rust: Language = {
  extension: /\.rs$/,
  syntax: { comments: SLASH_COMMENTS, strings: [RAW_STRING, STRING, CHARACTER] },
  // Cargo builds each file directly under tests/. A file that moves into src/ as a module is still seen.
  testPath: /(?:^|\/)(?:tests\/[^/]+|src\/.*\btests?(?:\/[^/]+)?)\.rs$/,
  mayHoldTests: /\.rs$/,
  blocks,
  skipsFile: ({ code }) => skipBy(code.match(/^#!\[cfg\(.*/m)?.[0] ?? "", NEVER, /cfg\((?!test\))/),
};
