import { cleanTasks } from "../../run/clean/ended-tasks.ts";
import { fileSize, plural } from "../../text/phrases.ts";
import { command } from "../command.ts";

export const clean = command({
  name: "clean",
  summary: "remove the worktrees, merged branches and refs of ended tasks",
  group: "tidy",
  examples: ["pawl clean --dry-run", "pawl clean", "pawl clean feature --all"],
  args: { task: { kind: "text" } },
  flags: {
    dryRun: { kind: "flag", help: "only list what would be removed" },
    all: { kind: "flag", help: "also remove work that never landed", forPeople: true },
  },
  tool: "Remove the worktrees, merged branches and refs of ended tasks. Work that never landed is kept.",
  async handle({ task, ...flags }, { workspace }) {
    const { hasUnlanded, ...cleaned } = await cleanTasks(workspace, task, flags);
    const { removed, kept, bytes } = cleaned;
    const [remove, keep] = flags.dryRun ? ["Would remove", "keep"] : ["Removed", "kept"];
    const said = `${remove} ${plural(removed.length, "item")} (${fileSize(bytes)}), and ${keep} ${kept.length}.`;
    return { data: { ...cleaned, dry_run: flags.dryRun === true }, said, hasUnlanded };
  },
});
