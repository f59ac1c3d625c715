import * as z from "zod";
import { messageOf } from "../../../errors.ts";
import type { Call, ToolSpec } from "../model/stream.ts";
import { bash } from "./bash.ts";
import type { ToolContext } from "./context.ts";
import { fetchPage } from "./fetch.ts";
import { git } from "./git.ts";
import { read } from "./read.ts";
import { glob, grep, ls } from "./search.ts";
import type { Tool, ToolResult } from "./tool.ts";
import { webSearch } from "./web-search.ts";
import { edit, write } from "./write.ts";

const TOOLS = { read, ls, glob, grep, git, write, edit, bash, fetch: fetchPage, web_search: webSearch };

export type ToolName = keyof typeof TOOLS;

export interface Toolbox {
  specs: ToolSpec[];
  /** Never throws: whatever goes wrong is a result that the model can act on. */
  run(call: Call): Promise<ToolResult>;
}

/** One list decides both what is offered and what will run. */
export function createToolbox(names: ToolName[], context: ToolContext): Toolbox {
  const tools = new Map<string, Tool>(names.map((name) => [name, TOOLS[name]]));
  const attempt = async ({ name, input, whole }: Call): Promise<ToolResult> => {
    const tool = tools.get(name);
    if (!tool) throw new Error(`${name} is not available in this job. Your tools are ${names.join(", ")}.`);
    if (!whole)
      throw new Error(
        "This call was not run: its arguments were cut off, or were not JSON. Send it again, in smaller pieces if it was long.",
      );
    const parsed = tool.input.safeParse(withoutNulls(input));
    if (!parsed.success)
      throw new Error(`This call was not run. Its arguments are wrong:\n${z.prettifyError(parsed.error)}`);
    return tool.run(parsed.data, context);
  };
  return {
    specs: [...tools].map(([name, { description, input }]) => {
      const { $schema: _, ...schema } = z.toJSONSchema(input, { io: "input" });
      return { name, description, schema };
    }),
    async run(call) {
      const result = await attempt(call).catch((error) => ({ text: messageOf(error), error: true }));
      return { ...result, text: context.hideKeys(result.text) };
    },
  };
}

/** Models often give null for an argument that they mean to leave out. */
function withoutNulls(input: unknown): unknown {
  return JSON.parse(JSON.stringify(input ?? {}), (_, value) => value ?? undefined);
}
