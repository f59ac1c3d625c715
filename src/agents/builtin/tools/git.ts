import { lstatSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { findOutside } from "../../../system/files.ts";
import type { ToolContext } from "./context.ts";
import { defineTool } from "./tool.ts";

const PLAIN = ["--no-color", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty"];
/** The model chooses no option of its own: some write files, and some run programs. */
const ACTIONS = {
  log: ["log", ...PLAIN, "--max-count=50", "--date=short", "--format=%h %ad %an: %s"],
  show: ["show", ...PLAIN, "--stat", "--patch"],
  diff: ["diff", ...PLAIN],
  blame: ["blame", "--no-textconv", "--date=short"],
};

export const git = defineTool({
  description: "Shows git history: the log, one commit, a diff against a revision, or who last changed each line.",
  input: z.object({
    action: z.enum(["log", "show", "diff", "blame"]),
    revision: z.string().optional().describe("Such as HEAD~3, main..HEAD or, for show, HEAD:path. Default: HEAD"),
    path: z.string().optional().describe("Only this file or folder. Needed for blame"),
    search: z.string().optional().describe("For log: only commits that add or remove this text"),
  }),
  async run({ action, revision, path, search }, context) {
    if (revision && /^[-/.]/.test(revision)) throw new Error(`${revision} is not a revision.`);
    if (action === "blame" && !path) throw new Error("blame needs a path.");
    const pickaxe = action === "log" && search ? [`-S${search}`] : [];
    // Git itself refuses a path outside the repository, and follows no link.
    const usual = action === "diff" ? ["."] : [];
    const paths = path ? [path] : usual;
    const collector = context.outputs.collect();
    const { code } = await context.run(
      command(context, [...ACTIONS[action], ...pickaxe, revision || "HEAD", "--", ...paths]),
      collector.add,
    );
    return { text: collector.finish().trimEnd() || "(Nothing.)", error: code !== 0 };
  },
});

/** Text that changes when a file does, unless git ignores it. */
export async function worktreeStamp(context: ToolContext): Promise<string> {
  let listing = "";
  await context.run(command(context, ["ls-files", "-z", "--modified", "--others", "--exclude-standard"]), (chunk) => {
    listing += chunk;
  });
  return listing.replace(/([^\0]*)\0/g, (_, path) => `${path} ${modifiedAt(join(context.root, path))}\n`);
}

function modifiedAt(path: string): number | null {
  try {
    return lstatSync(path).mtimeMs;
  } catch {
    return null;
  }
}

function command({ root, env }: ToolContext, args: string[]): string[] {
  const program = findOutside("git", root, env);
  if (!program) throw new Error("git was not found.");
  return [program, "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false", ...args];
}
