import { type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { type Edit, refusal } from "../draft.ts";
import { asAnchor } from "../name.ts";

/** A JSON value that knows where it was written, so that one field can be changed and no other byte. */
export class Json {
  constructor(
    private readonly node: Node,
    private readonly source: { offset: number; lineAt(offset: number): number },
  ) {}

  get line(): number {
    return this.source.lineAt(this.node.offset);
  }

  get isObject(): boolean {
    return this.node.type === "object";
  }

  /** A string, number or boolean as text. Anything else is empty. */
  get text(): string {
    return this.node.value === undefined || this.node.value === null ? "" : String(this.node.value).trim();
  }

  get items(): Json[] {
    return this.node.type === "array" ? (this.node.children ?? []).map((node) => new Json(node, this.source)) : [];
  }

  get keys(): string[] {
    return this.isObject ? (this.node.children ?? []).map((property) => String(property.children?.[0]?.value)) : [];
  }

  get(key: string): Json | null {
    const properties = this.isObject ? this.node.children : [];
    const value = properties?.findLast(({ children }) => children?.[0]?.value === key)?.children?.[1];
    return value ? new Json(value, this.source) : null;
  }

  textOf(key: string): string {
    return this.get(key)?.text ?? "";
  }

  /** A field that should be a list. A single value counts as a list of one, so that it is not lost. */
  listOf(key: string): Json[] {
    const value = this.get(key);
    const isGiven = (entry: Json) => entry.text !== "" || entry.isObject || entry.items.length > 0;
    return value?.text || value?.isObject ? [value] : (value?.items.filter(isGiven) ?? []);
  }

  set(key: string, value: string | boolean): Edit {
    const node = this.get(key)?.node;
    const start = this.source.offset + (node?.offset ?? this.node.offset + 1);
    const json = JSON.stringify(value);
    if (node) return { start, end: start + node.length, text: json };
    return { start, end: start, text: `"${key}": ${json}${this.keys.length > 0 ? ", " : ""}` };
  }
}

/** Parses text that begins at `offset`, on line `firstLine`, of a plan. Comments and trailing commas are allowed. */
export function parseJson(text: string, offset = 0, firstLine = 1): Json {
  const lineAt = lineFinder(text, firstLine);
  const errors: ParseError[] = [];
  const fix = "Mend the JSON there. A merge conflict or a cut-off file is the usual cause.";
  let root: Node | undefined;
  try {
    root = parseTree(text.replace(/[\u00a0\ufeff]/g, " "), errors, { allowTrailingComma: true });
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw refusal("E021", firstLine, "The JSON is nested too deeply to be a plan.", fix);
  }
  const [error] = errors;
  if (root && !error) return new Json(root, { offset, lineAt });
  const cause = error ? printParseErrorCode(error.error).replace(/(?<=.)[A-Z]/g, " $&") : "no value";
  const line = lineAt(error?.offset ?? 0);
  throw refusal("E021", line, `Line ${line} is not valid JSON: ${cause.toLowerCase()}.`, fix);
}

function lineFinder(text: string, firstLine: number): (offset: number) => number {
  const ends = Array.from(text.matchAll(/\r\n?|\n/g), ({ index }) => index);
  return (offset) => {
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((ends[middle] ?? 0) < offset) low = middle + 1;
      else high = middle;
    }
    return firstLine + low;
  };
}

/** A record's id as an anchor: `step-3` for a number, and otherwise the id itself. */
export function anchorOfId(id: string): string {
  return /^\d[\d.]*$/.test(id) ? `step-${id.replaceAll(".", "-")}` : asAnchor(id);
}

/** Every entry of a list of steps must be an object: to skip one would be to drop a step without a word. */
export function requireRecords(entries: Json[], noun: string): Json[] {
  const odd = entries.find((entry) => !entry.isObject || entry.keys.length === 0);
  if (odd) throw refusal("E021", odd.line, `This entry is not a ${noun}.`, "Make it an object with an id and a title.");
  return entries;
}

/** Those fields of a record that have text, as Markdown. Its status is never among them. */
export function describe(record: Json, labels: Record<string, string>): string[] {
  return Object.entries(labels).flatMap(([key, label]) => {
    const text = record.textOf(key);
    if (!text) return [];
    return label ? `**${label}:** ${text}` : text;
  });
}

/** JSON text as it would be had no progress been recorded in it. A tombstone removes a step, so it stays. */
export function withoutStatuses(text: string): string {
  return text.replace(
    /"(?:status|passes)"\s{0,9}:\s{0,9}(?:"(?!tombstone)[^"\n]{0,99}"|true|false|null|\d+)(?:, ?)?/g,
    "",
  );
}
