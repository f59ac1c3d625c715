import { status } from "../../api/commands/status.ts";
import type { TaskView } from "../../api/view.ts";
import { define, type Given, type Show } from "../define.ts";
import { table } from "../paint.ts";
import type { Program } from "../reply.ts";
import { summaryOf } from "../summary.ts";

export const showStatus: Show<Given<typeof status>> = {
  async reply({ perform, input }) {
    const result = await perform();
    const { view, views } = result;
    const all = () =>
      table(views.map(rowOf)) || 'No task has been run here. Start one with `pawl do "<what you want>"`.';
    return { data: input.json ? result.data : {}, text: () => (view ? summaryOf(view) : all()) };
  },
};

export function defineStatus(program: Program): void {
  define(program, status, showStatus);
}

function rowOf({ name, standing, phase, hasEnded, counts, caveats }: TaskView): string[] {
  const broken = caveats.find(({ kind }) => kind === "broken")?.items.length;
  const steps = `${counts.completed}/${counts.wanted} steps${broken ? `, ${broken} broken` : ""}`;
  if (hasEnded || standing === "stopped" || standing === "waiting") return [name, standing, steps];
  return [name, phase, steps, standing === "needs-you" ? `needs you: pawl status ${name}` : standing.replace("-", " ")];
}
