import { fromMarkdown } from "mdast-util-from-markdown";
import { inert } from "./inert.ts";

/** Zero-width characters, Unicode tags and the like. A joiner or a selector that is a part of an emoji stays. */
const INVISIBLE = /(?<!\p{Extended_Pictographic}\ufe0f?)\u200d|(?<!\p{Emoji})\ufe0f|(?!\u200d|\ufe0f)\p{DI}/gu;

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
  const hidden = new RegExp(HIDDEN, "gim");
  let isLiteral: Uint8Array | undefined;
  let [shown, from] = ["", 0];
  for (let found = hidden.exec(text); found; found = hidden.exec(text)) {
    isLiteral ??= literalParts(text);
    const start = found.index + found[0].search(/\S/);
    if (isLiteral[start]) hidden.lastIndex = isLiteral.indexOf(0, start);
    else {
      shown += text.slice(from, found.index) + standInFor(found, text);
      from = hidden.lastIndex;
    }
  }
  return (shown + text.slice(from)).trim();
}

/** Marks the characters that are shown as they are, however much they look like markup. */
function literalParts(text: string): Uint8Array {
  const isLiteral = new Uint8Array(text.length + 1);
  const root = fromMarkdown(text);
  const nodes = [...root.children];
  for (const node of nodes) {
    if ("children" in node) for (const child of node.children) nodes.push(child);
    const { start, end } = node.position ?? {};
    if (["text", "code", "inlineCode"].includes(node.type)) isLiteral.fill(1, start?.offset, end?.offset);
  }
  return isLiteral;
}

/** An image keeps its address, and so does a link's definition that is used. */
function standInFor({ 0: found, groups: { label, target = "" } = {} }: RegExpExecArray, text: string): string {
  if (label) return text.split(`[${label}]`).length > 2 && /^https?:/.test(target) ? `[${label}]: ${target}` : "";
  if (found.startsWith("![")) return "![image]";
  const source = /^<img\s[^>]*?\bsrc=["']?([^\s"'>]+)/i.exec(found)?.[1];
  return source ? `![image](${source})` : "";
}
