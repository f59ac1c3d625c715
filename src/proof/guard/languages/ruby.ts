import { DOUBLE_QUOTED, HASH_COMMENT, HEREDOC, SINGLE_QUOTED, type Source } from "../source.ts";
import { type Block, type Language, skipBy } from "./language.ts";

const DECLARATION =
  /^([ \t]*)(?:def +(test_\w+)|class +([\w:]+)|(?:RSpec\.)?([xf]?)(it|specify|example|scenario|test|describe|context|feature)\b(?![ \t]*[=.?!])[ (]*("~*"|[A-Z][\w:]*)?)/gm;

function blocks(source: Source): Block[] {
  return [...source.code.matchAll(DECLARATION)].map((match) => {
    const { 0: head, 1: indent = "", 2: method, 3: type, 4: prefix = "", 5: word = "", 6: title, index: start } = match;
    const body = start + head.length;
    const end = source.endOfIndented(start, indent.length);
    const line = source.at(body, /.*/y)?.[0] ?? "";
    const marks = `${prefix}:${/^[^{]*/.exec(line)}`;
    const quoted = title?.startsWith('"') ? source.stringAt(body - title.length, title.length) : title;
    // A one-liner such as `it { is_expected.to be_valid }` is known by what it says.
    const name = method ?? type ?? quoted ?? source.text.slice(start, body + line.length).trim();
    return {
      kind: type || /describe|context|feature/.test(word) ? "group" : "case",
      name,
      start,
      body,
      end,
      skip: skipBy(
        marks,
        /^x|, *:skip\b|\bskip: *(?:true|")/,
        /, *:pending\b|\b(?:skip|pending|if|unless):(?! *false)/,
      ),
      focused: /^f|, *:focus\b|\bfocus: *true/.test(marks),
    };
  });
}

export const ruby: Language = {
  extension: /\.rb$/,
  syntax: {
    comments: [HASH_COMMENT, /(?<![^\n])=begin\b[\s\S]*?(?:\n=end|$)/],
    strings: [DOUBLE_QUOTED, SINGLE_QUOTED, HEREDOC],
  },
  testPath: /(?:^|\/)(?:test_(?!helper)[^/]*|[^/]*_(?:test|spec))\.rb$/,
  blocks,
  skipCall: /(?:^|[{;]|\bdo)[ \t]*(?:skip|pending|omit)(?=[ \t]*(?:$|[("};]|if\b|unless\b))/gm,
};
