import { diffOfTask, showInPager } from "../../api/diff.ts";
import { here } from "../here.ts";
import { paint, render, type Style } from "../paint.ts";
import type { Program } from "../reply.ts";
import { examples, replying } from "../reply.ts";

const STYLES: Record<string, Style | null> = { "+": "green", "-": "red", "@": "cyan", " ": null, "\\": "dim" };

export function defineDiff(program: Program): void {
  program
    .command("diff")
    .description("show the code that a task changed")
    .argument("<task>")
    .option("--step <step>", "only this step's")
    .addHelpText("after", examples("pawl diff feature", "pawl diff feature --step step-3"))
    .action(
      replying(async (task, { step }, command) => {
        const workspace = here();
        const data = await diffOfTask(workspace, task, step);
        const text = coloured(data.patch);
        const mayPage = process.stdout.isTTY && !command.optsWithGlobals().json;
        const isShown = mayPage && text !== "" && (await showInPager(workspace, render(process.stdout, text)));
        if (mayPage && !text) return { data, text: () => "Nothing has changed." };
        return { data, text: () => (isShown ? "" : text) };
      }),
    );
}

/** A carriage return must not start a line of its own, where it could pass for a part of the patch. */
function coloured(patch: string): string {
  const lines = patch.replaceAll("\r", "").split("\n").slice(0, -1);
  const colour = (line: string) => {
    const style = /^(?:\+\+\+|---) |^[a-zA-Z]/.test(line) ? "bold" : STYLES[line[0] ?? " "];
    return style ? paint(style, line) : line;
  };
  return lines.map(colour).join("\n");
}
