import type { Glance, JobNow } from "../../api/board.ts";
import type { ReportData, StepReport } from "../../api/report-data.ts";
import type { Decision } from "../../store/decisions.ts";
import { oneLine } from "../../text/inert.ts";
import { duration } from "../../text/phrases.ts";
import { badge, prose } from "../report/evidence.ts";
import { type Content, html, type Markup } from "../report/html.ts";
import { taskSections } from "../report/page.ts";
import { linkTo } from "../report/steps.ts";
import { button, form, pathOfTask, textBox } from "./page.ts";

/** A task's report, with buttons in place of commands. A part with `data-src` is fetched once it is in view. */
export function taskView(home: string, report: ReportData, glance: Glance): Markup {
  const { task } = report.progress;
  const path = pathOfTask(home, task.name);
  const whole = html`<section id="diff"><details class="card"><summary><b>The whole diff</b>
    <small>Click a line's number to comment on it</small></summary><div id="whole-diff" data-src="${path}/diff"></div></details></section>`;
  return taskSections(
    { ...report, running: glance.running },
    {
      next: controlsOf(glance),
      settle: (decision) => [
        decision.kind === "plan" &&
          html`<details><summary>The whole plan</summary><pre>${glance.draft}</pre></details>`,
        decisionForm(task.name, decision),
      ],
      afterDecisions: [
        glance.failure &&
          html`<section id="failure"><h2>The run stopped</h2><p class="card decision said">${prose(glance.failure)}</p></section>`,
        html`<div id="now" data-src="${path}/now"></div>`,
        composerOf(glance),
      ],
      beforeSteps: task.record.tip !== task.base && whole,
      stepBody: (step) =>
        html`<div id="body-${step.anchor}" data-src="${path}/steps/${encodeURIComponent(step.anchor)}"></div>`,
    },
  );
}

function controlsOf({ progress: { task, phase, hasEnded, decisions }, running }: Glance): Content {
  const mayMerge = phase === "complete" && !task.record.merged && !task.record.pullRequest;
  const buttons = [
    mayMerge &&
      !running &&
      button("merge", `Merge into ${task.target}`, {
        primary: true,
        confirm: `Merge ${task.branch} into ${task.target}?`,
      }),
    !hasEnded && (running ? button("stop", "Stop") : button("run", "Carry on", { primary: decisions.length === 0 })),
    !hasEnded &&
      button("abandon", "Abandon", { confirm: `Abandon ${task.name}? Its work is kept on its branch and on refs.` }),
  ];
  return form("controls", { task: task.name }, buttons);
}

function decisionForm(task: string, { id, kind, options }: Decision): Markup {
  const isPlan = kind === "plan";
  const isQuestion = options.includes("answer");
  const labels = {
    answer: "Answer",
    approve: isPlan ? "Approve the plan" : isQuestion ? "Go on without an answer" : "Approve",
    retry: isPlan ? "Send it back" : "Retry",
  };
  const words = isQuestion ? "Your answer" : isPlan ? "What should change, if you send it back" : "Any guidance";
  const buttons = options.map((option, index) => button(option, labels[option], { primary: index === 0 }));
  return form(`decision-${id}`, { task, decision: id }, [textBox(words), buttons]);
}

function composerOf({ progress: { task, phase, steps, hasEnded } }: Glance): Content {
  if (phase === "abandoned") return null;
  const mayRevise = steps.length > 0;
  const words = hasEnded
    ? "Ask for a change"
    : mayRevise
      ? "Ask for a change, or tell the agents something"
      : "Tell the agents something";
  const buttons = [
    mayRevise && button("revise", task.record.merged ? "Start a follow-up" : "Add as a step"),
    !hasEnded && button("tell", "Tell the agents"),
  ];
  return html`<section id="steer">${form("composer", { task: task.name }, [textBox(words), buttons])}</section>`;
}

/** It comes with the step's body, since a browser takes seconds over a page of a thousand forms. */
export function stepControls(
  { progress: { task, phase } }: ReportData,
  { anchor, status, commit }: StepReport,
): Content {
  const control =
    status === "skipped"
      ? button("retry", "Build this step after all")
      : commit &&
        button("undo", "Undo this step", {
          confirm: `Take ${anchor}, and the steps that depend on it, off the branch?`,
        });
  const isOpen = !task.record.merged && phase !== "abandoned";
  // Each control is a form of its own, so that the next can be pressed while the last still waits for its answer.
  return isOpen && control && form(`control-${status}-${anchor}`, { task: task.name, step: anchor }, control);
}

/** What each running job is doing. */
export function nowView(jobs: JobNow[], now: number): Content {
  const cards = jobs.map(({ id, step, title, kind, agent, place, startedAt, events, live }) => {
    const lines = events.map(({ type, message }) => `${type === "tool" ? "▸ " : ""}${message}`);
    const output = live ? [live.output.trimEnd()] : lines;
    const seconds = Math.max(0, Math.floor((now - (startedAt ?? now)) / 1000));
    return html`<div class="card job-now" id="job-${id}"><p>${step ? linkTo(step) : "The task"} <span class="title grows">${prose(title)}</span>
      ${live && html`<code class="muted">${oneLine(live.label, 60)}</code>`}
      <small>${[agent, place].map((name) => name && `${name} · `)}${seconds < 10 ? `${seconds}s` : duration(seconds * 1000)}</small> ${badge("busy", kind)}</p>
      <div class="output" tabindex="0"><pre>${output.join("\n") || "No output yet."}</pre></div></div>`;
  });
  return jobs.length > 0 && html`<section><h2>Now</h2><div class="columns">${cards}</div></section>`;
}
