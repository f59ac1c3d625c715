import type { JobNow } from "../../api/board.ts";
import type { Command, Control } from "../../api/command.ts";
import { COMMANDS } from "../../api/commands.ts";
import type { ReportData, StepReport } from "../../api/report-data.ts";
import type { DecisionView, Workspace } from "../../api/view.ts";
import { oneLine } from "../../text/inert.ts";
import { duration } from "../../text/phrases.ts";
import { badge, prose } from "../report/evidence.ts";
import { type Content, html, type Markup } from "../report/html.ts";
import { linkTo } from "../report/links.ts";
import { taskSections } from "../report/page.ts";
import { forButtons } from "./messages.ts";
import { button, form, pathOfTask, textBox } from "./page.ts";

/** A task's report, with buttons in place of commands. A part with `data-src` is fetched once it is in view. */
export function taskView(home: string, workspace: Workspace, report: ReportData): Markup {
  const { name, tip, failure, draft } = report;
  const path = pathOfTask(home, name);
  const change = html`<select id="since" aria-label="Which changes to show" hidden></select><div id="whole-change" class="change" data-src="${path}/change"></div>`;
  const offered = offeredOn(report);
  const buttons = offered
    .filter(({ control }) => !control.asks && !control.isOfferedOn)
    .map((each) => buttonOf(each, workspace, report));
  // Each has a box of its own, so that ctrl-enter can mean only one thing.
  const composers = offered.flatMap(({ name: action, control: { asks, label } }) =>
    asks ? form(`compose-${action}`, { task: name }, [textBox(asks), button(action, label(report))]) : [],
  );
  return taskSections(report, change, {
    // A merge is of the work that this page shows.
    next: form("controls", { task: name, tip }, buttons),
    settle: (decision) => [
      decision.kind === "plan" && html`<details><summary>The whole plan</summary><pre>${draft}</pre></details>`,
      decisionForm(name, decision),
    ],
    afterDecisions: [
      failure &&
        html`<section id="failure"><h2>The run stopped</h2><p class="card decision said">${prose(forButtons(failure))}</p></section>`,
      html`<div id="now" data-src="${path}/now"></div>`,
    ],
    afterFindings: composers.length > 0 && html`<section id="steer">${composers}</section>`,
    stepBody: (step) =>
      html`<div id="body-${step.anchor}" data-src="${path}/steps/${encodeURIComponent(step.anchor)}"></div>`,
  });
}

type Offered = Command<never> & { control: Control };

function offeredOn(report: ReportData): Offered[] {
  return COMMANDS.filter((command): command is Offered => command.control?.isOffered(report) === true);
}

/** The button that moves the task on stands out, unless a decision must. */
function buttonOf(
  { name, group, control }: Offered,
  workspace: Workspace,
  report: ReportData,
  step?: StepReport,
): Markup {
  const primary = group === "daily" && report.decisions.length === 0;
  return button(name, control.label(report), { primary, confirm: control.confirm?.(report, workspace, step) });
}

function decisionForm(task: string, { id, kind, options }: DecisionView): Markup {
  const usual = { answer: "Answer", approve: "Approve", retry: "Retry", words: "Any guidance" };
  const ofPlan = {
    approve: "Approve the plan",
    retry: "Send it back",
    words: "What should change, or what the agents should know",
  };
  const ofQuestion = { approve: "Go on without an answer", words: "Your answer" };
  const labels = { ...usual, ...(kind === "plan" && ofPlan), ...(options.includes("answer") && ofQuestion) };
  const buttons = options.map((option, index) => button(option, labels[option], { primary: index === 0 }));
  return form(`decision-${id}`, { task, decision: id }, [textBox(labels.words, { isRequired: false }), buttons]);
}

/** It comes with the step's body, since a browser takes seconds over a page of a thousand forms. */
export function stepControls(workspace: Workspace, report: ReportData, step: StepReport): Content {
  const buttons = offeredOn(report)
    .filter(({ control }) => control.isOfferedOn?.(step))
    .map((each) => buttonOf(each, workspace, report, step));
  // Each control is a form of its own, so that the next can be pressed while the last still waits for its answer.
  return (
    buttons.length > 0 &&
    form(`control-${step.status}-${step.anchor}`, { task: report.name, step: step.anchor }, buttons)
  );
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
