import { parse, TomlError } from "smol-toml";
import * as z from "zod";
import { KINDS } from "../agents/kinds.ts";
import { type Issue, PawlError } from "../errors.ts";
import { didYouMean } from "../text/nearest.ts";
import { type ConfigFile, fileSchema } from "./schema.ts";

export const CONFIG_FILE = "pawl.toml";
type Path = readonly PropertyKey[];

export function parseConfig(text: string): ConfigFile {
  const data = parseToml(text);
  const result = fileSchema.safeParse(data);
  if (result.success) return result.data;
  const issues = result.error.issues
    .flatMap((issue) => describe(issue, data))
    .map(([path, message]) => configIssue(text, path, message));
  throw new PawlError("BAD_CONFIG", issues[0]?.message ?? "", { issues });
}

export function configError(text: string, path: Path, message: string): PawlError {
  return new PawlError("BAD_CONFIG", message, { issues: [configIssue(text, path, message)] });
}

function configIssue(text: string, path: Path, message: string): Issue {
  return { code: "BAD_CONFIG", severity: "error", message, file: CONFIG_FILE, line: lineOf(text, path) };
}

const ODD_CHARACTERS: [RegExp, string][] = [
  [/[\u2018\u2019\u201c\u201d]/, " Use straight quotes, not curly ones."],
  [/[\u00a0\u200b]/, " The line holds an invisible character or a non-breaking space: type it again."],
];

function parseToml(text: string): unknown {
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const cause = error.message.split("\n")[0]?.replace(/^Invalid TOML document: /, "");
    const line = text.split("\n")[error.line - 1] ?? "";
    const odd = ODD_CHARACTERS.find(([pattern]) => pattern.test(line))?.[1] ?? "";
    throw new PawlError("BAD_CONFIG", `This is not valid TOML: ${cause}.${odd}`, {
      file: CONFIG_FILE,
      line: error.line,
    });
  }
}

function describe(issue: z.core.$ZodIssue, data: unknown): [Path, string][] {
  const name = issue.path.filter((key) => typeof key === "string").join(".");
  switch (issue.code) {
    case "unrecognized_keys":
      return issue.keys.map((key) => [[...issue.path, key], unknownKey(key, issue.path, data)]);
    case "invalid_union":
      return [
        [
          issue.path,
          `\`${name}\` must be ${name.endsWith(".kind") ? `one of ${KINDS.map((kind) => `"${kind.name}"`).join(", ")}` : "a command in quotes"}.`,
        ],
      ];
    case "invalid_type": {
      const kinds: Record<string, string> = {
        array: 'a list, such as ["…"]',
        int: "a whole number",
        string: "text in quotes",
        object: "a table",
        record: "a table",
        boolean: "true or false",
      };
      const wanted = kinds[issue.expected] ?? `a ${issue.expected}`;
      return [
        [
          issue.path,
          valueAt(data, issue.path) === undefined
            ? `\`${name}\` is missing. It must be ${wanted}.`
            : `\`${name}\` must be ${wanted}.`,
        ],
      ];
    }
    case "too_small":
      return [
        [
          issue.path,
          issue.origin === "number"
            ? `\`${name}\` must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}.`
            : `\`${name}\` must not be empty.`,
        ],
      ];
    default:
      return [[issue.path, `\`${name}\` is not valid: ${issue.message}.`]];
  }
}

function unknownKey(key: string, table: Path, data: unknown): string {
  const where = table.length > 0 ? ` in [${table.join(".")}]` : "";
  if (table.length > 0 && key in fileSchema.shape)
    return `\`${key}\` does not belong${where}. Move it above the first table.`;
  if (/^api_?key$/i.test(key))
    return `Keys are never written in this file. Name the variable that holds it with \`api_key_env\`.`;
  if (table.length === 0 && knownKeys(["limits"], data).includes(key)) return `\`${key}\` belongs under [limits].`;
  return `Unknown key \`${key}\`${where}.${didYouMean(key, knownKeys(table, data))}`;
}

function knownKeys(table: Path, data: unknown): string[] {
  let schema: unknown = fileSchema;
  for (const [depth, key] of table.entries()) {
    const inner = schema instanceof z.ZodObject && schema.shape[String(key)];
    const kind = valueAt(data, [...table.slice(0, depth + 1), "kind"]);
    schema = narrowed(schema instanceof z.ZodRecord ? schema.valueType : inner, kind);
  }
  if (schema instanceof z.ZodObject) return Object.keys(schema.shape);
  return schema instanceof z.ZodRecord && schema.keyType instanceof z.ZodEnum ? schema.keyType.options.map(String) : [];
}

/** A schema without its wrappers. Of an agent's table, the one for its kind. */
function narrowed(schema: unknown, kind: unknown): unknown {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault)
    return narrowed(schema.unwrap(), kind);
  if (!(schema instanceof z.ZodUnion)) return schema;
  return schema.options.find((option) => option instanceof z.ZodObject && option.shape.kind.value === kind);
}

function valueAt(data: unknown, path: Path): unknown {
  return path.reduce((value, key) => (value as Record<PropertyKey, unknown> | undefined)?.[key], data);
}

/** The line that comes closest to defining `path`. The TOML parser keeps no positions. */
function lineOf(text: string, path: Path): number {
  const wanted = `${path.filter((key) => typeof key === "string").join(".")}.`;
  let best = { line: 1, length: 0 };
  let table = "";
  for (const [index, line] of text.split("\n").entries()) {
    const header = /^\s*\[+([^\]=]+)\]+\s*(?:#.*)?$/.exec(line.trimEnd())?.[1];
    const key = /^([\w."' -]+)=/.exec(line.replace(/\s/g, " "))?.[1];
    if (header) table = `${header}.`;
    const name = (key ? `${table}${key}.` : table).replace(/["' ]/g, "");
    if (name.length > best.length && wanted.startsWith(name)) best = { line: index + 1, length: name.length };
  }
  return best.line;
}
