import { DOUBLE_QUOTED, SINGLE_QUOTED, SLASH_COMMENTS, type Source } from "../source.ts";
import { annotatedIn } from "./annotated.ts";
import { type Block, type Language, skipBy, TEST_FOLDER } from "./language.ts";

const TEXT_BLOCK = /"""[\s\S]*?(?:"""|$)/;
const TEST = /[@.](?:Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate)\b/;
const NEVER = /[@.](?:Disabled|Ignore)\b|\benabled *= *false/;
const SOMETIMES = /[@.](?:Disabled|Enabled)(?:If|On|For|In)/;

function blocks(source: Source): Block[] {
  return annotatedIn(source, /@[\w.]+\(?/g).flatMap(({ annotations, signature, start, body, end }): Block[] => {
    const group = /\bclass +(\S+)/.exec(signature)?.[1];
    if (!group && !TEST.test(annotations)) return [];
    const name = group ?? signature.trim().split(/\s+/).at(-1) ?? "";
    const skip = skipBy(annotations, NEVER, SOMETIMES);
    const table: Block["table"] = [start, start + annotations.length];
    return [{ kind: group ? "group" : "case", name, start, body, end, table, skip }];
  });
}

export const java: Language = {
  extension: /\.java$/,
  syntax: { comments: SLASH_COMMENTS, strings: [TEXT_BLOCK, DOUBLE_QUOTED, SINGLE_QUOTED] },
  testPath: /^(?!(?:.*\/)?src\/main\/)(?:.*\/)?(?:Test[^/]*|[^/]*(?:Tests?|TestCase|IT))\.java$/,
  mayHoldTests: TEST_FOLDER,
  blocks,
  skipCall: /\b(?:assume(?:True|False|That|NotNull)|Assumptions\.abort|new SkipException)\(/g,
};
