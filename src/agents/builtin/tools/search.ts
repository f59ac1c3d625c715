import { readdirSync } from "node:fs";
import picomatch from "picomatch";
import * as z from "zod";
import { fromRoot, readable } from "./paths.ts";
import { defineTool } from "./tool.ts";

const folder = z.string().optional().describe("Default: the repository's root");

export const ls = defineTool({
  description: "Lists a folder. Folders end in /, and symbolic links in @.",
  input: z.object({ path: folder }),
  run({ path = "." }, context) {
    const names = readdirSync(readable(context, path), { withFileTypes: true })
      .filter(({ name }) => name !== ".git")
      .map((entry) => `${entry.name}${entry.isDirectory() ? "/" : ""}${entry.isSymbolicLink() ? "@" : ""}`);
    return { text: context.outputs.cut(names.sort().join("\n")) || "(The folder is empty.)" };
  },
});

export const glob = defineTool({
  description: "Finds files by name, leaving out those that git ignores.",
  input: z.object({
    pattern: z.string().min(1).describe("Such as src/**/*.ts. Without a slash, it matches names at any depth"),
    path: folder,
  }),
  async run({ pattern, path = "." }, context) {
    const start = fromRoot(context, readable(context, path));
    let listing = "";
    await context.run(
      await ripgrep(["--files", "--null", "--no-messages"], start),
      (chunk) => {
        listing += chunk;
      },
      { isPawls: true },
    );
    const matches = picomatch(pattern, { dot: true, basename: !pattern.includes("/") });
    const found = listing
      .split("\0")
      .slice(0, -1)
      .map(tidy)
      .filter((file) => matches(file) || (start !== "." && matches(file.slice(start.length + 1))));
    return { text: context.outputs.cut(found.join("\n")) || "No file matches." };
  },
});

export const grep = defineTool({
  description: "Searches the text of files with ripgrep, leaving out those that git ignores.",
  input: z.object({
    pattern: z.string().describe("A regular expression"),
    path: z.string().optional().describe("A file or a folder. Default: the repository's root"),
    glob: z.string().optional().describe("Only files that match this, such as *.ts"),
    ignore_case: z.boolean().optional(),
    context: z.number().optional().describe("Lines to show around each match"),
  }),
  async run({ pattern, path = ".", glob, ignore_case, context: around }, context) {
    const flags = [
      ...["--line-number", "--with-filename", "--max-columns=500", "--max-columns-preview", `--regexp=${pattern}`],
      ...(glob ? [`--glob=${glob}`] : []),
      ...(ignore_case ? ["--ignore-case"] : []),
      ...(around ? [`--context=${Math.round(around)}`] : []),
    ];
    const collector = context.outputs.collect();
    const { code, ended } = await context.run(
      await ripgrep(flags, fromRoot(context, readable(context, path))),
      collector.add,
      { isPawls: true },
    );
    const text = tidy(collector.finish()).trimEnd();
    if (ended) return { text: `${text}\n[The search took too long. Narrow it.]`, error: true };
    return code === 1 ? { text: "Nothing matches." } : { text, error: code !== 0 };
  },
});

/** It follows no links, and no settings file can tell it to. Without a path it would search its input. */
async function ripgrep(flags: string[], path: string): Promise<string[]> {
  const { rgPath } = await import("@vscode/ripgrep");
  return [rgPath, "--no-config", "--hidden", "--sort=path", ...flags, "--glob=!.git", "--", path];
}

function tidy(lines: string): string {
  return lines.replace(/^\.\//gm, "");
}
