/** A word, a mark of punctuation, or all that stands between two quotes or backticks. */
export interface Token {
  text: string;
  /** The text in lower case. Empty for what is quoted, which is a name and never a verb. */
  word: string;
}

const TOKEN = /`([^`]+)`|"([^"]+)"|“([^”]+)”|(?<!\w)['‘]([^'’]+)['’](?!\w)|[^\s`"“(),:;!?]+(?:::\w+)*|[,:;!?(]/g;
const LIST_ITEM = /^(\s*)(?:[-*+]|\d+[.)])\s+(?:\[.\]\s*)?/;
const STARTS_BLOCK = /^\s*(?:$|#|\*\*|\||[-*+]\s|\d+[.)]\s)/;

/**
 * The sentences of a step's Markdown. An item of a list is read on from the line that leads into it, so that each item
 * under "Do not delete:" carries those words. Code blocks hold no requests.
 */
export function sentencesOf(markdown: string): Token[][] {
  const leads: { indent: number; tokens: Token[] }[] = [];
  return blocksOf(markdown).flatMap((block) => {
    const item = LIST_ITEM.exec(block);
    const indent = item?.[1]?.length ?? -1;
    while (leads.length > 0 && (leads.at(-1)?.indent ?? 0) >= indent) leads.pop();
    const lead = leads.at(-1)?.tokens ?? [];
    const own = split(block.slice(item?.[0].length));
    const last = own.at(-1) ?? [];
    if (last.at(-1)?.word === ":") leads.push({ indent, tokens: own.length > 1 ? last : [...lead, ...last] });
    return own.map((tokens, position) => (position === 0 ? [...lead, ...tokens] : tokens));
  });
}

/** Paragraphs, headings and list items, each on one line. */
function blocksOf(markdown: string): string[] {
  const blocks: string[] = [];
  let fence: string | undefined;
  let open = false;
  for (const line of markdown.normalize().split(/\r?\n/)) {
    const mark = /^\s*(`{3,}|~{3,})/.exec(line)?.[1];
    if (fence || mark) fence = !fence ? mark : mark?.startsWith(fence) ? undefined : fence;
    else if (open && !STARTS_BLOCK.test(line)) blocks.push(`${blocks.pop()} ${line}`);
    else if (line.trim()) blocks.push(line);
    open = !fence && !mark && /^\s*[^\s#]/.test(line);
  }
  return blocks;
}

function split(block: string): Token[][] {
  const sentences: Token[][] = [[]];
  const plain = block
    .replace(/\[([^[\]]+)\]\([^()]*\)/g, "$1")
    .replace(/\b(?:(?:along|together) with|including|with(?= its| their))\b/g, "and")
    .replace(/\bno longer (?:needed|used|relevant|valid|necessary)\b/g, "obsolete");
  for (const [raw, ...quoted] of plain.matchAll(TOKEN)) {
    const name = quoted.find(Boolean);
    const bare = raw.includes("/") && raw.includes("*") ? raw : raw.replace(/^\*+|\*+(?=\.?$)/g, "");
    const text = name ?? bare.replace(/\.$/, "");
    if (text && !/^[;!?]$/.test(raw))
      sentences.at(-1)?.push({ text, word: name ? "" : text.toLowerCase().replace("’", "'") });
    if (!name && /[.;!?]$/.test(bare)) sentences.push([]);
  }
  return sentences.filter((tokens) => tokens.length > 0);
}
