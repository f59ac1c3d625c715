import { isUtf8 } from "node:buffer";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import * as z from "zod";
import { messageOf } from "../../../errors.ts";
import { readIfPresent } from "../../../system/files.ts";
import { plural } from "../../../text/phrases.ts";
import { writable } from "./paths.ts";
import { lineEndAt, replace } from "./replace.ts";
import { defineTool } from "./tool.ts";

// Files are written in place. A temporary one beside them would have a name that a planted link could take.

export const write = defineTool({
  description: "Writes a whole file, and makes the folders that it needs.",
  input: z.object({ path: z.string().min(1), content: z.string() }),
  run({ path, content }, context) {
    const file = writable(context, path);
    const old = readIfPresent(file)?.toString();
    // `read` shows no carriage returns, so a model cannot know to keep them.
    const text = old && !content.includes("\r") ? content.replaceAll("\n", lineEndAt(old, 0)) : content;
    if (text === old) return { text: `${path} already holds exactly that.` };
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
    return { text: `Wrote ${path}.`, edits: true };
  },
});

export const edit = defineTool({
  description: "Replaces text in a file. The edits are made in order, and either all are made or none is.",
  input: z.object({
    path: z.string().min(1),
    edits: z
      .array(
        z.object({
          old_string: z.string().describe("Text that is in the file exactly once, without line numbers"),
          new_string: z.string(),
          replace_all: z.boolean().optional().describe("Replace every match"),
        }),
      )
      .min(1),
  }),
  run({ path, edits }, context) {
    const file = writable(context, path);
    const bytes = readIfPresent(file);
    if (!bytes) throw new Error(`${path} does not exist. To make it, use write.`);
    if (!isUtf8(bytes)) throw new Error(`${path} is not UTF-8, and an edit would damage it.`);
    const text = edits.reduce((content, next, index) => {
      try {
        return replace(content, next);
      } catch (error) {
        throw new Error(`Edit ${index + 1} of ${edits.length}: ${messageOf(error)} ${path} was not changed.`);
      }
    }, bytes.toString());
    writeFileSync(file, text);
    return { text: `Made ${plural(edits.length, "edit")} to ${path}.`, edits: true };
  },
});
