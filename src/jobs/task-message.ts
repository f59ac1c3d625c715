import { CONVENTIONAL, defaultMessage, paragraphs, partsOf, splitTrailers, wrapped } from "../git/message.ts";
import { readCommit } from "../git/objects.ts";
import { traitsOf } from "../machines/added-steps.ts";
import { listSteps, type StoredStep } from "../store/steps.ts";
import { bullets } from "../text/markdown.ts";
import type { JobServices } from "./context.ts";
import { publishable } from "./secrets/in-task.ts";

/** A release goes by the first of these that any of its commits has. */
const TYPES_BY_WEIGHT = ["feat", "fix", "perf"];

/** What a commit says when neither the plan nor its coder has given a message. It claims no kind of change. */
export function messageOfLastResort({ driver, habits }: JobServices, { anchor, spec }: StoredStep): string {
  const { planning } = driver.task.record;
  const isWholeGoal = planning?.size === "small" && traitsOf(spec).isPlanned;
  // A small goal's title is only its first words.
  const text = isWholeGoal ? partsOf(planning.goal).subject : spec.title;
  return defaultMessage(text || anchor, spec.verifyOnly ? "test" : "chore", habits.conventional);
}

/**
 * One message for a whole task, without Pawl's trailers: for a squash, and its subject for a pull request. A task of one step
 * has that step's. For more, the task's title leads, and the steps' messages follow. Their footers go to the end.
 */
export async function taskMessage(services: JobServices): Promise<string> {
  const { db, taskId, task } = services.driver;
  const steps = listSteps(db, taskId, "completed").filter(({ spec }) => !traitsOf(spec).merge && !spec.verifyOnly);
  const written = (await Promise.all(steps.map((step) => writtenFor(services, step)))).flat();
  const planned = written.filter(({ step }) => traitsOf(step.spec).isPlanned);
  const [only] = planned.length === 1 ? planned.filter(({ step }) => step.record.message ?? step.spec.commit) : [];
  const { planning } = task.record;
  const title = planning?.size === "small" ? partsOf(planning.goal).subject : (planning?.issue?.title ?? task.title);
  const type = typeOf(planned.map(({ subject }) => subject));
  const lead = only ? paragraphs(only.subject, only.body) : defaultMessage(title, type, services.habits.conventional);
  const rest = written.filter((each) => !lead.startsWith(each.subject) || !lead.includes(each.body));
  const list = rest.map(({ subject, body }) => paragraphs(wrapped(bullets([subject])), body.replace(/^(?=.)/gm, "  ")));
  const breaking = written.map((each) => each.breaking || (each === only ? "" : footerFor(each.subject)));
  const trailers = [...new Set(written.flatMap((each) => each.trailers))].join("\n");
  const listed = list.join(rest.some(({ body }) => body) ? "\n\n" : "\n");
  return publishable(services, paragraphs(lead, listed, ...breaking, trailers));
}

/** What a step's commit says, as the hooks left it. `breaking` is its footer of that name, and all that follows it. */
async function writtenFor({ repository: { git } }: JobServices, step: StoredStep) {
  const { commit } = step.record.completion ?? {};
  if (!commit || step.record.work?.files.length === 0) return [];
  const { text, trailers } = splitTrailers((await readCommit(git, commit)).message);
  const { subject, body } = partsOf(text);
  const [prose = "", ...footers] = `\n${body}`.split(/\n(?=BREAKING[ -]CHANGE: )/);
  return [{ step, subject, body: prose.trim(), breaking: footers.join("\n"), trailers }];
}

/** A subject's mark of a breaking change means nothing in a list, so it becomes a footer. */
function footerFor(subject: string): string {
  const isMarked = CONVENTIONAL.exec(subject)?.[0].endsWith("!: ");
  return isMarked ? `BREAKING CHANGE: ${subject.replace(CONVENTIONAL, "")}` : "";
}

function typeOf(subjects: string[]): string {
  const types = subjects.flatMap((subject) => CONVENTIONAL.exec(subject)?.[1] ?? []);
  return TYPES_BY_WEIGHT.find((type) => types.includes(type)) ?? types[0] ?? "chore";
}
