import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, type YAMLMap } from "yaml";
import { type Edit, refusal } from "../draft.ts";
import { type Document, findLine, withPlainSpaces } from "./document.ts";

const MOST_CHARS = 1_000_000;

/** A mapping in a document's YAML front matter. It knows where each value is, so that one can be changed alone. */
export class Fields {
  constructor(
    private readonly node: YAMLMap,
    private readonly source: { text: string; offset: number; lineAt(offset: number): number },
  ) {}

  get line(): number {
    return this.source.lineAt(this.node.range?.[0] ?? 0);
  }

  textOf(key: string): string {
    const value = this.node.get(key, true);
    return isScalar(value) ? String(value.value).trim() : "";
  }

  /** A single value counts as a list of one. */
  textsOf(key: string): string[] {
    const value: unknown = this.node.get(key, true);
    return (isSeq(value) ? value.items : [value]).flatMap(
      (item) => (isScalar(item) && String(item.value).trim()) || [],
    );
  }

  /** An entry that is no mapping is null. */
  recordsOf(key: string): (Fields | null)[] {
    const value: unknown = this.node.get(key, true);
    return isSeq(value) ? value.items.map((item) => (isMap(item) ? new Fields(item, this.source) : null)) : [];
  }

  /** No edit if the key has no value on its own line to replace. */
  set(key: string, text: string): Edit[] {
    const { key: name, value } = this.node.items.find((pair) => isScalar(pair.key) && pair.key.value === key) ?? {};
    if (!isScalar(name) || !isScalar(value) || !value.range || !value.value) return [];
    if (this.source.lineAt(name.range?.[0] ?? 0) !== this.source.lineAt(value.range[1])) return [];
    const [start = 0, end = 0] = value.range.map((offset) => this.source.offset + offset);
    return [{ start, end, text }];
  }

  /** As `set`, but a key that is missing is added after the others. */
  put(key: string, value: string): Edit[] {
    const [first, last] = [this.node.items[0]?.key, this.node.items.at(-1)?.value];
    if (this.node.has(key) || !isNode(first) || !isNode(last)) return this.set(key, value);
    const { text, offset } = this.source;
    const [from, to] = [offset + (first.range?.[0] ?? 0), offset + (last.range?.[1] ?? 0)];
    let end = from + text.slice(from, to).trimEnd().length;
    if (this.node.flow) return [{ start: end, end, text: `, ${key}: ${value}` }];
    let lineStart = from;
    while (/[^\r\n]/.test(text[lineStart - 1] ?? "")) lineStart--;
    while (/[^\r\n]/.test(text[end] ?? "")) end++;
    const lineEnd = text.startsWith("\r\n", end) ? "\r\n" : text[end];
    return [{ start: end, end, text: `${lineEnd}${" ".repeat(from - lineStart)}${key}: ${value}` }];
  }
}

/**
 * The front matter from line `at`, if it has all of these keys. `fault` is the first thing in it that is not valid YAML,
 * for a format that cannot do without the rest.
 */
export function frontMatterOf({ lines }: Document, text: string, at: number, keys: string[]) {
  if (lines[at]?.raw.trim() !== "---") return null;
  const end = findLine(lines, at + 1, ({ raw }) => withPlainSpaces(raw).trimEnd() === "---");
  const inside = lines.slice(at + 1, end);
  if (end === lines.length || !keys.every((key) => inside.some(({ raw }) => raw.startsWith(`${key}:`)))) return null;
  const offset = (lines[at]?.start ?? 0) + 3;
  const yaml = withPlainSpaces(text.slice(offset, lines[end]?.start)).replace(/\r(?!\n)/g, "\n");
  if (yaml.length > MOST_CHARS)
    throw refusal("E022", at + 1, "The front matter is over the limit of 1 MB.", "Split the plan.");
  const lineCounter = new LineCounter();
  const lineAt = (position: number) => at + lineCounter.linePos(position).line;
  const { contents, errors } = parseDocument(yaml, {
    schema: "failsafe",
    lineCounter,
    uniqueKeys: false,
    prettyErrors: false,
  });
  const [error] = errors;
  const fault =
    error &&
    refusal(
      "E021",
      lineAt(error.pos[0]),
      `The front matter is not valid YAML: ${error.message}.`,
      "Put a value that holds a colon or starts with a sign in quotes.",
    );
  if (!isMap(contents))
    throw fault ?? refusal("E021", at + 1, "The front matter holds no fields.", "Write each as `name: value`.");
  return { fields: new Fields(contents, { text, offset, lineAt }), end: end + 1, fault };
}
