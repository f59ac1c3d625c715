import * as z from "zod";
import { invalidArgument } from "../errors.ts";
import { alike, didYouMean } from "../text/nearest.ts";
import type { Tool } from "./tool.ts";

export const slug = z.string().describe("The item's slug, as in todos/roadmap.md");
export const cursor = z.int().min(0).optional().describe("The last reply's next_cursor");

/** Only what every client's dialect of JSON Schema takes. */
export function schemaOf({ input }: Tool) {
  const { properties = {}, required = [] } = z.toJSONSchema(input, {
    io: "input",
    override({ jsonSchema }) {
      for (const key of ["propertyNames", "additionalProperties"]) delete jsonSchema[key];
      for (const key of ["minimum", "maximum"]) if (Math.abs(Number(jsonSchema[key])) > 2 ** 31) delete jsonSchema[key];
    },
  });
  return { type: "object" as const, properties: properties as Record<string, object>, required };
}

/** Reads a call's arguments. Models send null for what they leave out, and JSON as text, and both are taken as meant. */
export function readArguments(tool: Tool, given: Record<string, unknown> = {}): Record<string, unknown> {
  const { properties } = schemaOf(tool);
  const known = Object.keys(properties);
  // Some wrappers add `cwd` to every call. The server works where it was started.
  const entries = Object.entries(given).filter(([name, value]) => value !== null && name !== "cwd");
  const [unknown] = entries.find(([name]) => !known.includes(name)) ?? [];
  if (unknown !== undefined)
    throw invalidArgument(
      `${tool.name} has no argument "${unknown}".${didYouMean(unknown, alike(unknown, known))} It takes ${known.join(", ")}.`,
    );
  const meant = entries.map(([name, value]) => [name, asMeant(value, properties[name])]);
  const { data, error } = tool.input.safeParse(Object.fromEntries(meant));
  if (data) return data;
  const faults = error.issues.map(({ path, message }) => {
    const { description } = properties[String(path[0])] as { description?: string };
    return `\`${path.join(".")}\`: ${message}.${description ? ` ${description}.` : ""}`;
  });
  throw invalidArgument(faults.slice(0, 5).join("\n"));
}

function asMeant(value: unknown, schema: { type?: string } = {}): unknown {
  if (typeof value !== "string" || schema.type === "string") return value;
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}
