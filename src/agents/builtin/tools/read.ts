import { closeSync, openSync, readFileSync, readSync, statSync } from "node:fs";
import * as z from "zod";
import { imageType, loadImage } from "../images.ts";
import type { ToolContext } from "./context.ts";
import { readable } from "./paths.ts";
import { defineTool, type ToolResult } from "./tool.ts";

const MOST_LINES = 2000;
const LARGEST_BYTES = 200_000_000;

export const read = defineTool({
  description: "Reads a text file, with line numbers, or looks at an image.",
  input: z.object({
    path: z.string(),
    offset: z.number().optional().describe("The first line to read, from 1"),
    limit: z.number().optional().describe("How many lines to read"),
    question: z.string().optional().describe("For an image: what you need to know from it"),
  }),
  run({ path, offset = 1, limit, question }, context) {
    const file = readable(context, path);
    const stats = statSync(file);
    if (!stats.isFile()) throw new Error(`${path} is not a regular file. For a folder, use ls.`);
    const head = headOf(file);
    if (imageType(head)) return look(file, path, question, context);
    if (head.includes(0)) throw new Error(`${path} is a binary file of ${stats.size} bytes.`);
    if (stats.size > LARGEST_BYTES) throw new Error(`${path} is too large to read. Search it with grep.`);
    const text = context.hideKeys(readFileSync(file, "utf8"));
    if (!text) return { text: "(The file is empty.)" };
    return {
      text: page(text, Math.max(Math.floor(offset), 1), Math.max(limit || MOST_LINES, 1), context.outputs.maxChars),
    };
  },
});

function page(text: string, first: number, limit: number, maxChars: number): string {
  const lines = text
    .replace(/^\ufeff/, "")
    .replace(/\r?\n$/, "")
    .split(/\r?\n/);
  if (first > lines.length) throw new Error(`The file ends at line ${lines.length}.`);
  const lineChars = Math.floor(maxChars / 2);
  const shown: string[] = [];
  let room = maxChars;
  for (const line of lines.slice(first - 1, first - 1 + limit)) {
    const rest = line.length > lineChars ? ` [… ${line.length - lineChars} more characters]` : "";
    const numbered = `${first + shown.length}\t${line.slice(0, lineChars)}${rest}`;
    room -= numbered.length + 1;
    if (room < 0 && shown.length > 0) break;
    shown.push(numbered);
  }
  const next = first + shown.length;
  return [
    ...shown,
    ...(next <= lines.length ? [`[The file has ${lines.length} lines. Read on with offset ${next}.]`] : []),
  ].join("\n");
}

async function look(
  file: string,
  path: string,
  question: string | undefined,
  { vision }: ToolContext,
): Promise<ToolResult> {
  const image = loadImage(file, path);
  if (typeof image === "string") throw new Error(image);
  const view = await vision.look([image], path, question);
  if ("kind" in view)
    throw new Error(`${path} could not be described: ${"reason" in view ? view.reason : "the budget is spent"}`);
  return view;
}

function headOf(file: string): Buffer {
  const head = Buffer.alloc(8000);
  const descriptor = openSync(file, "r");
  try {
    return head.subarray(0, readSync(descriptor, head));
  } finally {
    closeSync(descriptor);
  }
}
