import { decide, editPlan, tell } from "../../api/decisions.ts";
import type { TaskData } from "../../api/shapes.ts";
import { hasRunner, progressOfTask } from "../../api/status.ts";
import type { Workspace } from "../../engine/workspace.ts";
import type { Option } from "../../machines/effects.ts";
import { carryOnCommand, mergeCommand } from "../../text/commands.ts";
import { plural } from "../../text/phrases.ts";
import { here } from "../here.ts";
import { paint } from "../paint.ts";
import type { Program, Reply } from "../reply.ts";
import { examples, replying } from "../reply.ts";

const DONE: Record<Option, string> = { approve: "Approved", retry: "To be tried again", answer: "Answered" };

export function defineDecisions(program: Program): void {
  const withWords = (name: string, description: string, step = "which step, if several are waiting") =>
    program
      .command(name)
      .description(description)
      .argument("<task>")
      .argument("[text...]")
      .option("--step <step>", step);
  withWords("approve", "accept a plan, or override a review or the guard on tests")
    .option("--edit", "open the plan in $EDITOR first")
    .addHelpText("after", examples("pawl approve feature", "pawl approve feature --step step-3"))
    .action(replying((task, words, flags) => settle("approve", task, words, flags)));
  withWords("retry", "try again with renewed limits, or send a plan back")
    .addHelpText("after", examples('pawl retry feature --step step-3 "the fixture is in test/data"'))
    .action(replying((task, words, flags) => settle("retry", task, words, flags)));
  withWords("answer", "answer an agent's question")
    .addHelpText("after", examples('pawl answer feature "per API key, 100 a minute"'))
    .action(replying((task, words, flags) => settle("answer", task, words, flags)));
  withWords("tell", "instruct every agent that starts from now on", "tell only this step's agents")
    .addHelpText("after", examples('pawl tell feature "do not add dependencies"'))
    .action(
      replying((task, words, { step }) => {
        const workspace = here();
        const data = tell(workspace, task, words.join(" "), step);
        return replyWith(
          workspace,
          data,
          `Every agent that starts${step ? " on that step" : ""} from now on will be told.`,
        );
      }),
    );
}

function settle(option: Option, task: string, words: string[], { step, edit }: { step?: string; edit?: true }): Reply {
  const workspace = here();
  if (edit) editPlan(workspace, task);
  const { decision, data } = decide(workspace, task, { option, text: words.join(" "), step });
  if (!decision) return replyWith(workspace, data, `To be built after all: ${step}.`);
  return replyWith(
    workspace,
    data,
    `${DONE[option]}: ${decision.step ?? (decision.kind === "plan" ? "the plan" : data.name)}.`,
  );
}

export function replyWith(workspace: Workspace, data: TaskData, said: string): Reply {
  const { task } = progressOfTask(workspace, data.name);
  const more = data.decisions.length > 0 ? ` Still open: ${plural(data.decisions.length, "decision")}.` : "";
  const next = () =>
    task.state === "complete"
      ? `To merge it: ${paint("cyan", mergeCommand(task))}`
      : hasRunner(workspace, task.id)
        ? "The run carries on."
        : `To carry on: ${paint("cyan", carryOnCommand(task))}`;
  return { data, text: () => `${said}${more} ${next()}`.replace("\n ", "\n") };
}
