import {
  CONVENTIONAL,
  defaultMessage,
  defaultSubject,
  paragraphs,
  partsOf,
  splitTrailers,
  wrapped,
} from "../git/message.ts";
import { readCommit } from "../git/objects.ts";
import { traitsOf } from "../machines/added-steps.ts";
import { listSteps, type StoredStep } from "../store/steps.ts";
import type { Task } from "../store/tasks.ts";
import { oneLine } from "../text/inert.ts";
import { bullets } from "../text/markdown.ts";
import type { JobServices } from "./context.ts";
import { publishable } from "./secrets/in-task.ts";

/** A release goes by the first of these that any of its commits has. */
const TYPES_BY_WEIGHT = ["feat", "fix", "perf"];
/** What the templates put around a plan's or an issue's title. It speaks of the document, and not of the change. */
const KIND_OF_DOCUMENT = /^(?:(?:implementation )?plan|tasks)(?:: |$)| (?:[-–—] )?implementation plan$/i;
const KIND_OF_ISSUE = /^\[[a-z ]{1,20}\]:? /i;
/** In a squash, one step's mark would turn CI off for them all. */
const SKIPS_CI = / ?\[(?:skip ci|ci skip|no ci|skip actions|actions skip)\]/gi;

/** What a commit says when neither the plan nor its coder has given a message. It claims no kind of change. */
export function messageOfLastResort(
  { driver, habits }: Pick<JobServices, "driver" | "habits">,
  { anchor, spec }: StoredStep,
): string {
  const { planning } = driver.task.record;
  const isWholeGoal = planning?.size === "small" && traitsOf(spec).isPlanned;
  // The title of a small goal, or of a revision, is only its first words.
  const text = isWholeGoal ? partsOf(planning.goal).subject : (spec.added?.firstLine ?? spec.title);
  return defaultMessage(text || anchor, spec.verifyOnly ? "test" : "chore", habits.conventional);
}

/**
 * One message for a whole task, without Pawl's trailers: for a squash, and its subject for a pull request. A task of one step
 * has that step's. For more, the task's title leads, or with `isLedByStep` the weightiest step, and the other messages
 * follow. Their footers go to the end. Given the commit that the squash goes `onto`, people's commits are among them.
 */
export async function taskMessage(
  services: JobServices,
  { onto, isLedByStep }: { onto?: string; isLedByStep?: boolean } = {},
): Promise<string> {
  const { db, taskId } = services.driver;
  const steps = listSteps(db, taskId, "completed");
  const bySteps = (await Promise.all(steps.map((step) => writtenFor(services, step)))).flat();
  const written = [...bySteps, ...(onto ? await writtenByPeople(services, onto, steps) : [])];
  const planned = bySteps.filter(({ step }) => traitsOf(step.spec).isPlanned);
  // A follow-up has no plan. It is about the revision that began it.
  const main = planned.length > 0 ? planned : bySteps.filter(({ step }) => traitsOf(step.spec).isAskedFor).slice(0, 1);
  const subjects = main.map(({ subject }) => subject);
  const isSole = main.length === 1 && planned.every(({ step }) => step.record.message ?? step.spec.commit);
  const weightiest = main.find(({ subject }) => typeOf([subject]) === typeOf(subjects));
  const leader = isSole || isLedByStep || !titleOf(services) ? weightiest : undefined;
  const lead = leader ? paragraphs(leader.subject, leader.body) : titleMessage(services, subjects);
  const rest = written.filter((each) => each.subject !== partsOf(lead).subject || !lead.includes(each.body));
  const list = rest.map(({ subject, body }) =>
    paragraphs(wrapped(bullets([subject.replace(SKIPS_CI, "")])), body.replace(/^(?=.)/gm, "  ")),
  );
  const breaking = written.map((each) => each.breaking || (each === leader ? "" : footerFor(each.subject)));
  // Gerrit's id names one commit, and its hook gives the new one its own.
  const trailers = [...new Set(written.flatMap((each) => each.trailers))]
    .filter((line) => !line.startsWith("Change-Id: "))
    .join("\n");
  const listed = list.join(rest.some(({ body }) => body) ? "\n\n" : "\n");
  const isBreaking = written.length > 1 && written.some((each) => each.breaking || footerFor(each.subject));
  const marked = isBreaking ? lead.replace(CONVENTIONAL, (start) => start.replace(/!?: $/, "!: ")) : lead;
  return publishable(services, paragraphs(marked, listed, ...breaking, trailers));
}

/** A goal is prose, whose first sentence is its title. What was written as a title stays whole. */
function isProse({ record: { planning } }: Task): boolean {
  return planning?.size === "small" && !planning.issue;
}

/** Empty if the plan has no title that speaks of the change. */
function titleOf({ driver: { task } }: Pick<JobServices, "driver">): string {
  const { planning } = task.record;
  if (planning && isProse(task)) return partsOf(planning.goal).subject;
  return (
    planning?.issue?.title.replace(KIND_OF_ISSUE, "") ??
    (task.title === task.name ? "" : task.title.replace(KIND_OF_DOCUMENT, ""))
  );
}

/** The task's title, after the steps' weightiest type, or after the ticket or the area with which they all begin. */
function titleMessage({ driver, habits }: JobServices, subjects: string[]): string {
  const title = titleOf({ driver }) || driver.task.name;
  const messageOf = isProse(driver.task) ? defaultMessage : defaultSubject;
  if (habits.conventional) return messageOf(title, typeOf(subjects) + scopeOf(subjects), true);
  const [word = "", ...others] = new Set(subjects.map((subject) => subject.split(" ")[0]));
  const isTag = subjects.length > 1 && others.length === 0 && /\d|[:\]]$/.test(word) && !title.includes(word);
  return messageOf(isTag ? `${word} ${title}` : title, "", false);
}

/** What a step's commit says, as the hooks left it. A revert only cancels a step, which is not listed either. */
async function writtenFor({ repository: { git } }: JobServices, step: StoredStep) {
  const { commit } = step.record.completion ?? {};
  const { merge, reverts } = traitsOf(step.spec);
  if (!commit || merge || reverts || step.spec.verifyOnly || step.record.work?.files.length === 0) return [];
  return [{ step, ...piecesOf((await readCommit(git, commit)).message) }];
}

/** The commits on the task's branch that Pawl did not make. Each other author is credited. */
async function writtenByPeople({ repository: { git }, driver }: JobServices, onto: string, steps: StoredStep[]) {
  const { base, record } = driver.task;
  const foreign = ["--no-merges", "--invert-grep", "--grep=^Pawl-Task: ", record.tip, `^${onto}`, `^${base}`];
  const commits = (await git.text(["rev-list", "--reverse", ...foreign, "--"]))
    .split("\n")
    .filter((commit) => commit && !steps.some((step) => step.record.completion?.commit === commit));
  const user = await git.ask(["var", "GIT_AUTHOR_IDENT"]);
  return Promise.all(
    commits.map(async (commit) => {
      const { message, author } = await readCommit(git, commit);
      const pieces = piecesOf(message);
      const email = `<${author?.GIT_AUTHOR_EMAIL}>`;
      if (!user?.includes(email)) pieces.trailers.push(oneLine(`Co-authored-by: ${author?.GIT_AUTHOR_NAME} ${email}`));
      return pieces;
    }),
  );
}

/** `breaking` is the message's footer of that name, and all that follows it. */
function piecesOf(message: string) {
  const { text, trailers } = splitTrailers(message);
  const { subject, body } = partsOf(text);
  const [prose = "", ...footers] = `\n${body}`.split(/\n(?=BREAKING[ -]CHANGE: )/);
  return { subject, body: prose.trim(), breaking: footers.join("\n"), trailers };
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

/** The scope that all these subjects have, in its brackets. */
function scopeOf(subjects: string[]): string {
  const [scope = "", ...others] = new Set(subjects.map((subject) => /^[a-z]+(\([^)]*\))/.exec(subject)?.[1]));
  return others.length === 0 ? scope : "";
}
