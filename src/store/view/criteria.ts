import { type Item, labelOf } from "../../plan/plan.ts";
import type { Task } from "../tasks.ts";
import { type DemoView, namedBy } from "./demos.ts";
import type { StepFacts } from "./steps.ts";

/** A test, a checkpoint or an acceptance item, and what became of it. */
export interface Criterion {
  text: string;
  /** Null for the plan's own. */
  step: string | null;
  command: string | null;
  status: "proven" | "judged" | "manual" | "disputed" | "open" | "broken";
  /** What a reviewer's command for a judged one printed, without the change and with it. */
  demo?: Record<"command" | "before" | "after", string>;
}

/** What is known of one step's items, or of the plan's own. */
interface Known {
  step: string | null;
  passed: string[];
  broken: string[];
  isApproved: boolean;
}

/** The plan's own criteria, and then each step's. */
export function criteriaOf({ record }: Task, own: Item[], steps: StepFacts[], demos: DemoView[]): Criterion[] {
  const final = record.final?.tip === record.tip ? record.final : { passed: [], failed: [] };
  const disputed = new Set(steps.flatMap(({ view }) => view.disputed));
  const statusOf = (item: Item, { passed, broken, isApproved }: Known): Criterion["status"] => {
    if (item.manual) return "manual";
    if (!item.command) return isApproved ? "judged" : "open";
    const label = labelOf(item.command);
    if (passed.includes(label)) return "proven";
    if (broken.includes(label)) return "broken";
    return disputed.has(label) ? "disputed" : "open";
  };
  const criteria: Criterion[] = [];
  const add = (items: Item[], known: Known) => {
    for (const item of items.filter(({ optional }) => !optional))
      criteria.push({
        text: item.text,
        step: known.step,
        command: item.command?.run ?? null,
        status: statusOf(item, known),
      });
  };
  add(own, {
    step: null,
    passed: final.passed,
    broken: final.failed,
    isApproved: record.review?.verdict === "approve",
  });
  for (const { view, criteria: items } of steps) {
    const { anchor, passed, broken, verdict, status } = view;
    const isApproved =
      status === "completed" && (verdict?.verdict === "approve" || verdict?.verdict === "already-done");
    add(items, { step: anchor, passed, broken, isApproved });
  }
  const judged = criteria.filter(({ status }) => status === "judged");
  for (const demo of demos) {
    const own = judged.filter(({ step }) => demo.step === null || step === demo.step);
    const text = namedBy(
      demo,
      own.map((each) => each.text),
    );
    const criterion = own.find((each) => each.text === text);
    if (criterion) criterion.demo ??= { command: demo.command, before: demo.before.output, after: demo.after.output };
  }
  return criteria;
}
