import type { Glance } from "../../api/board.ts";
import type { ItemData } from "../../api/roadmap.ts";
import { oneLine } from "../../text/inert.ts";
import { dollars, plural, some } from "../../text/phrases.ts";
import { headline } from "../../text/progress.ts";
import { badge, prose, type Tone } from "../report/evidence.ts";
import { type Content, html, type Markup } from "../report/html.ts";
import { headingOf, progressBar, stateOf } from "../report/outcome.ts";
import { button, form, pathOfTask, textBox } from "./page.ts";

const ITEM_TONES: Record<ItemData["state"], Tone> = {
  pending: "idle",
  ready: "unproven",
  in_progress: "busy",
  done: "good",
};

function groupOf({ progress: { task, phase, decisions, hasEnded }, running, failure }: Glance): string {
  if (!hasEnded && (decisions.length > 0 || failure)) return "Needs you";
  if (phase === "complete" && !task.record.merged) return "Ready to review";
  return hasEnded ? "Ended" : running ? "Running" : "Stopped";
}

/** The repository's tasks, with what needs a person first, and then its roadmap. */
export function homeView(home: string, repository: string, glances: Glance[], items: ItemData[]): Markup {
  const latestFirst = glances.toSorted((a, b) => b.progress.task.updatedAt - a.progress.task.updatedAt);
  const group = (heading: string) => {
    const rows = latestFirst.filter((glance) => groupOf(glance) === heading).map((glance) => taskRow(home, glance));
    return (
      rows.length > 0 &&
      html`<section id="${heading.toLowerCase().replaceAll(" ", "-")}"><h2>${heading} <small>${rows.length}</small></h2><div class="card rows">${rows}</div></section>`
    );
  };
  const start = html`${textBox("Start a task", "Say what you want, as in: add rate limiting to the API")}
    <label title="A coder and a reviewer, with no plan to approve"><input type="checkbox" name="quick"> Quick</label>
    ${button("do", "Start a task", { primary: true })}`;
  return html`<section id="start"><h1>${repository}</h1>${form("new-task", {}, start)}
      ${glances.length === 0 && html`<p class="muted">No task has been run here yet. Start one above, or with <code>pawl run plan.md</code>.</p>`}</section>
    ${["Needs you", "Ready to review", "Running", "Stopped"].map(group)} ${roadmapSection(items, glances)} ${group("Ended")}`;
}

function taskRow(home: string, glance: Glance): Markup {
  const { progress, failure } = glance;
  const { task, counts, decisions, spending } = progress;
  const [first] = decisions;
  const more = decisions.length > 1 ? ` (and ${plural(decisions.length - 1, "other decision")})` : "";
  const note = failure ?? (first ? `${first.step ? `${first.step}: ` : ""}${first.message}` : headline(progress));
  const usd = spending.billedUsd + spending.estimatedUsd;
  return html`<a class="row" id="t-${task.name}" href="${pathOfTask(home, task.name)}">
    <span class="grows"><span class="title">${prose(headingOf(progress))}</span><small>${prose(oneLine(note, 200))}${more}</small></span>
    <span class="meter">${counts.total > 0 && html`<small>${counts.completed} of ${counts.total - counts.skipped}</small>${progressBar(progress)}`}</span>
    <span class="cell narrow muted">${usd > 0 && dollars(usd)}</span><span class="state">${badge(...stateOf(glance))}</span></a>`;
}

function roadmapSection(items: ItemData[], glances: Glance[]): Content {
  const open = items.filter(({ state }) => state !== "done");
  const rows = open.map(({ slug, state, description, waits_for }) => {
    const mayStart =
      state === "ready" &&
      waits_for.length === 0 &&
      !glances.some(({ running, progress }) => running && progress.task.name === slug);
    const waits = waits_for.length > 0 && `Waits for ${some(waits_for)}. `;
    return html`<div class="row"><span class="grows"><span class="title">${slug}</span><small>${waits}${prose(oneLine(description, 200))}</small></span>
      ${mayStart && form(`start-${slug}`, { task: slug }, button("start", "Build and merge"))}
      <span class="state">${badge(ITEM_TONES[state], state.replace("_", " "))}</span></div>`;
  });
  return (
    items.length > 0 &&
    html`<section id="roadmap"><h2>Roadmap <small>${items.length - open.length} of ${items.length} done</small></h2>
      ${rows.length > 0 && html`<div class="card rows">${rows}</div>`}</section>`
  );
}
