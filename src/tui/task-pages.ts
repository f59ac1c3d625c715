import { gardenerChange } from "../api/patches.ts";
import type { Phase } from "../machines/states.ts";
import type { TaskRecord } from "../machines/task-context.ts";
import type { Verdict } from "../machines/verdict.ts";
import type { Decision } from "../store/decisions.ts";
import { unfenced } from "../text/markdown.ts";
import { liveLines } from "./activity.ts";
import { aside, type Line, linesOf, markdownTone, paragraphs, type Span } from "./lines.ts";
import type { Page, Snapshot } from "./snapshot.ts";
import { stepList, stepPages } from "./step-pages.ts";

/** The left pane has one page. The right has several, of which the first is shown until another is picked. */
export interface Spread {
  left: Page;
  right: Page[];
}

/** Whether the steps have given way to the verdict and the gardener's results. */
export function isClosing({ phase, task: { record } }: Snapshot["progress"]): boolean {
  if (phase === "finalReviewing" || phase === "gardening") return true;
  const hasResults = Boolean(record.review || record.reviewOverridden || record.garden);
  return hasResults && (["finalizing", "following", "complete", "abandoned"] as Phase[]).includes(phase);
}

/** The panes follow the phase. `withSteps` brings the steps back after they have given way. */
export function spreadOf(snapshot: Snapshot, withSteps: boolean): Spread {
  const { progress, step, decision } = snapshot;
  if (progress.steps.length === 0) return planning(snapshot);
  const isInView = decision?.detail.trim() && (decision.step === null || decision.step === step?.anchor);
  const asked = decision && isInView ? [decisionPage(snapshot, decision)] : [];
  if (isClosing(progress) && !withSteps) {
    const gardener = progress.phase === "finalReviewing" ? [] : [gardeningPage(snapshot), gardenerDiff(snapshot)];
    const news = decision?.kind === "final-review" ? [] : asked;
    return { left: verdictPage(snapshot), right: [...news, ...gardener, activity(snapshot, "Activity")] };
  }
  const [ofStep, ofTask] = [step ? stepPages(snapshot, step) : [], activity(snapshot, "All")];
  const isBetweenSteps = snapshot.jobs.some((job) => job.step === null) && step?.status === "pending";
  return {
    left: stepList(snapshot),
    right: [...asked, ...(isBetweenSteps ? [ofTask, ...ofStep] : [...ofStep, ofTask])],
  };
}

function page({ type }: Snapshot, title: string, lines: () => Line[], more: Partial<Page> = {}): Page {
  return { title, rows: (width) => type.rows(lines(), width), ...more };
}

function activity(snapshot: Snapshot, title: string, phase?: Phase): Page {
  const events = () => snapshot.sources.activity(snapshot.progress.task.id, { phase });
  return page(snapshot, title, () => [...events(), ...liveLines(snapshot, null)], {
    follows: true,
  });
}

function decisionPage(snapshot: Snapshot, { step, kind, detail }: Decision): Page {
  const lines = () => linesOf(unfenced(detail));
  return page(snapshot, kind === "question" ? "Questions" : "Decision", lines, { subject: step ?? undefined });
}

function planning(snapshot: Snapshot): Spread {
  const { progress, decision, sources } = snapshot;
  const { task } = progress;
  const { critique, drafts = 0 } = task.record.planning ?? {};
  const left = drafts > 0 ? planPage(snapshot) : page(snapshot, "Goal", () => goalLines(task.record));
  const critiqued = critique ? verdictLines(critique) : [];
  if (decision?.kind === "plan") {
    const commands = () => linesOf(sources.outline(task), (line) => (line.startsWith("  $") ? "cyan" : null));
    const title = critique ? "Commands and critique" : "Commands";
    return {
      left,
      right: [page(snapshot, title, () => paragraphs(commands(), critiqued)), activity(snapshot, "Activity")],
    };
  }
  const right = [
    ...(decision?.detail.trim() ? [decisionPage(snapshot, decision)] : []),
    ...(critique ? [page(snapshot, "Critique", () => critiqued)] : []),
    activity(snapshot, "Activity"),
  ];
  return { left, right };
}

function goalLines({ planning }: TaskRecord): Line[] {
  const section = (heading: string, text = ""): Line[] =>
    text ? [{ text: heading, tone: "bold" }, ...linesOf(text)] : [];
  return paragraphs(
    linesOf(planning?.goal ?? ""),
    section("In more detail", planning?.refined),
    section("Your answer", planning?.answer),
    section("The explorer found", planning?.analysis),
    section("The researcher found", planning?.research),
  );
}

export function planPage(snapshot: Snapshot): Page {
  return page(snapshot, "Plan", () => {
    const lines = linesOf(snapshot.sources.plan(snapshot.progress.task), markdownTone);
    return lines.length > 0 ? lines : [aside("There is no plan yet.")];
  });
}

const VERDICT_SYMBOLS: Record<Verdict["verdict"], Span> = {
  approve: ["✓ ", "green"],
  "already-done": ["✓ ", "green"],
  revise: ["✗ ", "yellow"],
  "needs-human": ["! ", "yellow"],
};

function verdictLines({ verdict, agent, summary, findings }: Verdict): Line[] {
  const symbol = VERDICT_SYMBOLS[verdict];
  return paragraphs(
    [{ lead: [symbol], text: `${agent}'s verdict is ${verdict}`, tone: symbol[1] }, ...linesOf(summary)],
    findings.map((text) => ({ lead: [["- ", "dim"]], text })),
  );
}

export function verdictPage(snapshot: Snapshot): Page {
  const { record, state, rules } = snapshot.progress.task;
  const absent = rules.off.includes("final-reviewer")
    ? "The final review is turned off."
    : state === "finalReviewing.reviewing"
      ? "The final reviewer is reading the whole change…"
      : `There is no verdict${record.reviewFault && `: ${record.reviewFault}`}.`;
  return page(snapshot, "Final review", () =>
    paragraphs(
      record.reviewOverridden && [{ lead: [["✓ ", "yellow"]], text: "Approved by a person", tone: "yellow" }],
      record.review ? verdictLines(record.review) : [aside(absent)],
    ),
  );
}

const GARDEN_OUTCOMES: Record<NonNullable<TaskRecord["garden"]>["outcome"], [symbol: Span, text: string]> = {
  landed: [["✓ ", "green"], "The gardener's commit landed"],
  unchanged: [["· ", null], "The gardener changed no document"],
  dropped: [["✗ ", "yellow"], "The gardener's commit was dropped"],
  failed: [["✗ ", "yellow"], "The gardener failed, which blocks nothing"],
};

export function gardeningPage(snapshot: Snapshot): Page {
  const { record, state, rules } = snapshot.progress.task;
  if (state === "gardening.writing") return activity(snapshot, "Gardening", "gardening");
  return page(snapshot, "Gardening", () => {
    if (!record.garden)
      return [aside(`The gardener ${rules.off.includes("gardener") ? "is turned off" : "did not run"}.`)];
    const { outcome, summary, work } = record.garden;
    const [symbol, text] =
      state === "gardening.landing"
        ? [["▸ ", "cyan"] as const, "The gardener's commit is being checked"]
        : GARDEN_OUTCOMES[outcome];
    return paragraphs(
      [{ lead: [symbol], text, tone: symbol[1] }, ...linesOf(summary)],
      work?.files.map((file) => ({ lead: [["- ", "dim"]], text: file })),
    );
  });
}

function gardenerDiff(snapshot: Snapshot): Page {
  const { task } = snapshot.progress;
  const change = gardenerChange(task);
  return page(snapshot, "Diff", () =>
    change ? snapshot.sources.diff(task, change) : [aside("No document has changed.")],
  );
}
