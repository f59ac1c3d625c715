import { clean } from "../../api/clean.ts";
import type { CleanData } from "../../api/shapes.ts";
import { fileSize, plural } from "../../text/phrases.ts";
import { here } from "../here.ts";
import { indent, paint, table } from "../paint.ts";
import type { Program } from "../reply.ts";
import { examples, replying } from "../reply.ts";

const MOST_ROWS = 40;

export function defineClean(program: Program): void {
  program
    .command("clean")
    .description("remove the worktrees, merged branches and refs of ended tasks")
    .argument("[task]")
    .option("--dry-run", "only list what would be removed")
    .option("--all", "also remove work that never landed")
    .addHelpText("after", examples("pawl clean --dry-run", "pawl clean", "pawl clean feature --all"))
    .action(
      replying(async (task, flags) => {
        const data = await clean(here(), task, flags);
        return { data, text: () => describeCleaning(data) };
      }),
    );
}

function describeCleaning({ removed, kept, bytes, dry_run }: CleanData): string {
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
    kept.some(({ reason }) => reason.includes("never landed")) &&
      `To remove work that never landed too, add ${paint("cyan", "--all")}.`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
