import type { diff } from "../../api/commands/diff.ts";
import { showInPager } from "../../api/diff.ts";
import type { Given, Show } from "../define.ts";
import { paint, render, type Style } from "../paint.ts";

const STYLES: Record<string, Style | null> = { "+": "green", "-": "red", "@": "cyan", " ": null, "\\": "dim" };

export const showDiff: Show<Given<typeof diff>> = {
  async reply({ perform, workspace, input }) {
    const result = await perform();
    const text = input.json ? "" : coloured(result.data.patch);
    const mayPage = process.stdout.isTTY && !input.json;
    if (mayPage && result.data.files.length === 0) return { ...result, text: () => "Nothing has changed." };
    const isShown = mayPage && (await showInPager(workspace, render(process.stdout, text)));
    return { ...result, text: () => (isShown ? "" : text) };
  },
};

/** A carriage return must not start a line of its own, where it could pass for a part of the patch. */
function coloured(patch: string): string {
  const lines = patch.replaceAll("\r", "").split("\n").slice(0, -1);
  const colour = (line: string) => {
    const style = /^(?:\+\+\+|---) |^[a-zA-Z]/.test(line) ? "bold" : STYLES[line[0] ?? " "];
    return style ? paint(style, line) : line;
  };
  return lines.map(colour).join("\n");
}
