import { planText } from "../api/plans.ts";
import type { Caveat, DecisionView, Gardening, Phase, TaskView, Verdict } from "../api/view.ts";
import { bullets, unfenced } from "../text/markdown.ts";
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
export function isClosing({ phase, review, gardening }: TaskView): boolean {
  if (phase === "finalReviewing" || phase === "gardening") return true;
  const hasResults = Boolean(review.verdict || review.isOverridden) || !["off", "none"].includes(gardening.state);
  return hasResults && (["finalizing", "following", "complete", "abandoned"] as Phase[]).includes(phase);
}

/** The panes follow the phase. `withSteps` brings the steps back after they have given way. */
export function spreadOf(snapshot: Snapshot, withSteps: boolean): Spread {
  const { view, step, decision } = snapshot;
  if (view.steps.length === 0) return planning(snapshot);
  const isInView = decision?.detail.trim() && (decision.step === null || decision.step === step?.anchor);
  const asked = decision && isInView ? [decisionPage(snapshot, decision)] : [];
  const caveats = view.caveats.length > 0 ? [caveatsPage(snapshot)] : [];
  if (isClosing(view) && !withSteps) {
    const gardener = view.phase === "finalReviewing" ? [] : [gardeningPage(snapshot), gardenerDiff(snapshot)];
    const news = decision?.kind === "final-review" ? [] : asked;
    return { left: verdictPage(snapshot), right: [...news, ...gardener, activity(snapshot, "Activity"), ...caveats] };
  }
  const [ofStep, ofTask] = [step ? stepPages(snapshot, step) : [], activity(snapshot, "All")];
  const isBetweenSteps = view.jobs.some((job) => job.step === null) && step?.status === "pending";
  return {
    left: stepList(snapshot),
    right: [...asked, ...(isBetweenSteps ? [ofTask, ...ofStep] : [...ofStep, ofTask]), ...caveats],
  };
}

function page({ type }: Snapshot, title: string, lines: () => Line[], more: Partial<Page> = {}): Page {
  return { title, rows: (width) => type.rows(lines(), width), ...more };
}

function activity(snapshot: Snapshot, title: string, phase?: Phase): Page {
  const events = () => snapshot.sources.activity(snapshot.view.id, { phase });
  return page(snapshot, title, () => [...events(), ...liveLines(snapshot, null)], {
    follows: true,
  });
}

function caveatsPage(snapshot: Snapshot): Page {
  const linesFor = ({ title, meaning, items }: Caveat): Line[] => [
    { text: `${title}: ${meaning}`, tone: "yellow" },
    ...linesOf(bullets(items.map(({ step, text }) => (step ? `${step}: ${text}` : text)))),
  ];
  return page(snapshot, "Caveats", () => paragraphs(...snapshot.view.caveats.map(linesFor)));
}

function decisionPage(snapshot: Snapshot, { step, kind, detail }: DecisionView): Page {
  const lines = () => linesOf(unfenced(detail));
  return page(snapshot, kind === "question" ? "Questions" : "Decision", lines, { subject: step ?? undefined });
}

function planning(snapshot: Snapshot): Spread {
  const { view, decision } = snapshot;
  const { critique, drafts = 0 } = view.planning ?? {};
  const left = drafts > 0 ? planPage(snapshot) : page(snapshot, "Goal", () => goalLines(view));
  const critiqued = critique ? verdictLines(critique) : [];
  if (decision?.kind === "plan") {
    const commands = () => linesOf(decision.detail, (line) => (line.startsWith("  $") ? "cyan" : null));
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

function goalLines({ planning }: TaskView): Line[] {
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
    const lines = linesOf(planText(snapshot.workspace, snapshot.view.id), markdownTone);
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
  const { verdict, isOverridden, absence } = snapshot.view.review;
  return page(snapshot, "Final review", () =>
    paragraphs(
      isOverridden && [{ lead: [["✓ ", "yellow"]], text: "Approved by a person", tone: "yellow" }],
      verdict ? verdictLines(verdict) : [aside(absence)],
    ),
  );
}

const GARDENING: Record<Exclude<Gardening["state"], "writing">, [symbol: Span, text: string]> = {
  off: [["", "dim"], "The gardener is turned off."],
  none: [["", "dim"], "The gardener did not run."],
  landing: [["▸ ", "cyan"], "The gardener's commit is being checked"],
  landed: [["✓ ", "green"], "The gardener's commit landed"],
  unchanged: [["· ", null], "The gardener changed no document"],
  dropped: [["✗ ", "yellow"], "The gardener's commit was dropped"],
  failed: [["✗ ", "yellow"], "The gardener failed, which blocks nothing"],
};

export function gardeningPage(snapshot: Snapshot): Page {
  const { state, summary, files } = snapshot.view.gardening;
  if (state === "writing") return activity(snapshot, "Gardening", "gardening");
  const [symbol, text] = GARDENING[state];
  return page(snapshot, "Gardening", () =>
    paragraphs(
      [{ lead: [symbol], text, tone: symbol[1] }, ...linesOf(summary)],
      files.map((file) => ({ lead: [["- ", "dim"]], text: file })),
    ),
  );
}

function gardenerDiff(snapshot: Snapshot): Page {
  return page(
    snapshot,
    "Diff",
    () => snapshot.sources.diff(snapshot.view.id, null) ?? [aside("No document has changed.")],
  );
}
