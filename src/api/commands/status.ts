import { command } from "../command.ts";
import { currentView, currentViews, taskData } from "../view.ts";

export const status = command({
  name: "status",
  summary: "where a task stands, or all of them",
  group: "daily",
  examples: ["pawl status", "pawl status feature --json"],
  args: { task: { kind: "text" } },
  flags: {},
  async handle({ task }, { workspace }) {
    const view = task === undefined ? undefined : await currentView(workspace, task);
    const views = view ? [view] : await currentViews(workspace);
    return {
      view,
      views,
      // Only a face that shows JSON pays for it.
      get data() {
        return view ? taskData(view) : { tasks: views.map(taskData) };
      },
    };
  },
});
