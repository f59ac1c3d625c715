import type { clean } from "../../api/commands/clean.ts";
import type { CleanData } from "../../api/shapes.ts";
import { fileSize, plural } from "../../text/phrases.ts";
import type { Given, Show } from "../define.ts";
import { indent, paint, table } from "../paint.ts";

const MOST_ROWS = 40;

export const showClean: Show<Given<typeof clean>> = {
  async reply({ perform }) {
    const { data, hasUnlanded } = await perform();
    return { data, text: () => describeCleaning(data, hasUnlanded) };
  },
};

function describeCleaning({ removed, kept, bytes, dry_run }: CleanData, hasUnlanded: boolean): string {
  const list = (heading: string, rows: string[][]) => {
    const more = rows.length > MOST_ROWS ? `\n… and ${rows.length - MOST_ROWS} more; --json lists them all` : "";
    return rows.length > 0 && `${paint("bold", heading)}\n${indent(table(rows.slice(0, MOST_ROWS)) + more)}`;
  };
  const afterGc = removed.some(({ kind }) => kind === "ref")
    ? " Git gives back the refs' share when it next prunes."
    : "";
  return [
    list(
      dry_run ? "Would remove" : "Removed",
      removed.map(({ kind, name }) => [kind, name]),
    ),
    list(
      "Kept",
      kept.map(({ kind, name, reason }) => [kind, name, paint("dim", reason)]),
    ),
    removed.length > 0
      ? `${plural(removed.length, "item")}, which ${dry_run ? "would free" : "frees"} ${fileSize(bytes)}.${afterGc}`
      : "There is nothing to remove.",
    hasUnlanded && `To remove work that never landed too, add ${paint("cyan", "--all")}.`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
