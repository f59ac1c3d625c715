import { inert } from "./inert.ts";

/** Zero-width characters, Unicode tags and the like. A joiner or a selector that is a part of an emoji stays. */
const INVISIBLE = /(?<!\p{Extended_Pictographic}\ufe0f?)\u200d|(?<!\p{Emoji})\ufe0f|(?!\u200d|\ufe0f)\p{DI}/gu;

const FENCE = /^ {0,3}(?<fence>`{3,}(?=[^`\n]*$)|~{3,}(?!~)).*\n[\s\S]*?^ {0,3}\k<fence>[`~]* *$/;
const SPAN = /\\[`<]|(?<!`)(?<ticks>`+)[^`\n]+\k<ticks>(?!`)/;
/** Up to the next empty line, backticks in it make no code. */
const HTML_BLOCK = /^ {0,3}<\/?[a-z][\w-]*(?=[\s/>])(?:<!--[\s\S]*?-->|.|\n(?![ \t]*\n))*/;
const HIDDEN = [
  /<!--[\s\S]*?(?:-->|(?![\s\S]))/,
  /<\?[\s\S]*?\?>|<!\[CDATA\[[\s\S]*?\]\]>|<![a-z][^>]*>/,
  /<(?<tag>[a-z]\w*)\s(?=[^<>]*?(?:\bhidden\b|display:\s*none))[^<>]*>[\s\S]*?<\/\k<tag>>/,
  /<[a-z][\w-]*\s+[\w-]+\s*=(?:"[^"]*"|'[^']*'|[^<>"'])*>/,
  /!\[[^\]]*\](?=[([])/,
  /\s(?<=\]\([^\s()]*\s)\s*(?:"[^"]*"|'[^']*')(?=\s*\))/,
  /^ {0,3}\[(?<label>[^\]^\n][^\]\n]*)\]:\s*(?<target>\S+).*(?:\n[ \t]*["'(].*)?$/,
]
  .map(({ source }) => source)
  .join("|");

export function withoutInvisible(text: string): string {
  return inert(text).replace(INVISIBLE, "");
}

/**
 * Markdown without what its reader does not see on a web page: comments, invisible characters, attributes, the
 * descriptions of images, and the titles and unused definitions of links. Code stays as it is.
 */
export function visible(markdown: string): string {
  const text = withoutInvisible(markdown);
  const shownOf = (found: string, ...rest: unknown[]): string => {
    const { code, block, label, target } = rest.at(-1) as Record<string, string | undefined>;
    if (code) return found;
    if (block) return found.replace(new RegExp(HIDDEN, "gim"), shownOf);
    if (label)
      return text.split(`[${label}]`).length > 2 && /^https?:/.test(target ?? "") ? `[${label}]: ${target}` : "";
    if (found.startsWith("![")) return "![image]";
    const source = /^<img\s[^>]*?\bsrc=["']?([^\s"'>]+)/i.exec(found)?.[1];
    return source ? `![image](${source})` : "";
  };
  const parts = `(?<code>${FENCE.source}|${SPAN.source})|(?<block>${HTML_BLOCK.source})|${HIDDEN}`;
  return text.replace(new RegExp(parts, "gim"), shownOf).trim();
}
