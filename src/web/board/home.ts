import type { ItemData } from "../../api/roadmap.ts";
import type { TaskView } from "../../api/view.ts";
import { oneLine } from "../../text/inert.ts";
import { dollars, plural, some } from "../../text/phrases.ts";
import { badge, prose, type Tone } from "../report/evidence.ts";
import { type Content, html, type Markup } from "../report/html.ts";
import { progressBar, standingBadge } from "../report/outcome.ts";
import { forButtons } from "./messages.ts";
import { button, form, pathOfTask, textBox } from "./page.ts";

const ITEM_TONES: Record<ItemData["state"], Tone> = {
  pending: "idle",
  ready: "unproven",
  in_progress: "busy",
  done: "good",
};

function groupOf({ standing, failure, hasEnded, running }: TaskView): string {
  if (standing === "needs-you" || failure) return "Needs you";
  if (standing === "complete") return "Ready to review";
  if (hasEnded) return "Ended";
  return running || standing === "claimed" ? "Running" : "Stopped";
}

/** The repository's tasks, with what needs a person first, and then its roadmap. */
export function homeView(home: string, repository: string, views: TaskView[], items: ItemData[]): Markup {
  const latestFirst = views.toSorted((a, b) => b.updatedAt - a.updatedAt);
  const group = (heading: string) => {
    const rows = latestFirst.filter((view) => groupOf(view) === heading).map((view) => taskRow(home, view));
    return (
      rows.length > 0 &&
      html`<section id="${heading.toLowerCase().replaceAll(" ", "-")}"><h2>${heading} <small>${rows.length}</small></h2><div class="card rows">${rows}</div></section>`
    );
  };
  const start = html`${textBox("Start a task", { placeholder: "Say what you want, as in: add rate limiting to the API" })}
    <label title="A coder and a reviewer, with no plan to approve"><input type="checkbox" name="quick"> Quick</label>
    ${button("do", "Start a task", { primary: true })}`;
  return html`<section id="start"><h1>${repository}</h1>${form("new-task", {}, start)}
      ${views.length === 0 && html`<p class="muted">No task has been run here yet. Start one above, or with <code>pawl run plan.md</code>.</p>`}</section>
    ${["Needs you", "Ready to review", "Running", "Stopped"].map(group)} ${roadmapSection(items, views)} ${group("Ended")}`;
}

function taskRow(home: string, view: TaskView): Markup {
  const { name, heading, headline, failure, counts, decisions, spending } = view;
  const [first] = decisions;
  const more = decisions.length > 1 ? ` (and ${plural(decisions.length - 1, "other decision")})` : "";
  const asked = first && [first.step, first.message].filter(Boolean).join(": ");
  const note = failure ? forButtons(failure) : (asked ?? headline);
  const usd = spending.billedUsd + spending.estimatedUsd;
  return html`<a class="row" id="t-${name}" href="${pathOfTask(home, name)}">
    <span class="grows"><span class="title">${prose(heading)}</span><small>${prose(oneLine(note, 200))}${more}</small></span>
    <span class="meter">${counts.total > 0 && html`<small>${counts.completed} of ${counts.wanted}</small>${progressBar(view)}`}</span>
    <span class="cell narrow muted">${usd > 0 && dollars(usd)}</span><span class="state">${standingBadge(view)}</span></a>`;
}

function roadmapSection(items: ItemData[], views: TaskView[]): Content {
  const open = items.filter(({ state }) => state !== "done");
  const rows = open.map(({ slug, state, description, waits_for }) => {
    const mayStart =
      state === "ready" && waits_for.length === 0 && !views.some(({ running, name }) => running && name === slug);
    const waits = waits_for.length > 0 && `Waits for ${some(waits_for)}. `;
    return html`<div class="row"><span class="grows"><span class="title">${slug}</span><small>${waits}${prose(oneLine(description, 200))}</small></span>
      ${mayStart && form(`start-${slug}`, { task: slug, item: slug }, button("run", "Build and merge"))}
      <span class="state">${badge(ITEM_TONES[state], state.replace("_", " "))}</span></div>`;
  });
  return (
    items.length > 0 &&
    html`<section id="roadmap"><h2>Roadmap <small>${items.length - open.length} of ${items.length} done</small></h2>
      ${rows.length > 0 && html`<div class="card rows">${rows}</div>`}</section>`
  );
}
