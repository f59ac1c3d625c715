import type { Git } from "../git/git.ts";
import { lineTest } from "../git/lines.ts";
import { diff } from "../git/objects.ts";
import { wordsOfRevision } from "../machines/added-steps.ts";
import type { Setback } from "../machines/setback.ts";
import type { Work } from "../machines/step-context.ts";
import { listAddedSteps, type StoredStep } from "../store/steps.ts";
import { filesOfStep, type Undone, undoneSteps } from "../store/undone.ts";
import { clip } from "../text/clip.ts";
import { bullets } from "../text/markdown.ts";
import { type FileChange, type Run, readPatch } from "../text/patch.ts";
import { some } from "../text/phrases.ts";
import type { JobServices } from "./context.ts";

/** What every agent is told of the steps that a person has undone. */
export function describeUndone({ driver }: Pick<JobServices, "driver">): string[] {
  return undoneSteps(driver.db, driver.taskId).map(({ step }) => {
    const { anchor, spec } = step;
    const files = filesOfStep(step);
    const where = files.length > 0 ? `, which changed ${some(files, 8)}` : "";
    return `I undid ${anchor}, "${spec.title}"${where}. Do not make that change again, whatever the plan or a conflict has of it.`;
  });
}

/** What the agents of a step that is built again are told of the revisions after it, which its old change may go against. */
export function describeRevisions({ driver }: Pick<JobServices, "driver">, anchor: string | null): string[] {
  if (anchor === null) return [];
  const revisions = listAddedSteps(driver.db, driver.taskId, "revise");
  const position = revisions.findIndex((each) => each.anchor === anchor);
  if (position < 0 && !driver.step(anchor).record.undone) return [];
  const lead = "It must still hold once this step is back, unless I changed my mind in a later revision";
  return revisions
    .slice(position + 1)
    .filter(({ state }) => state === "completed")
    .map(({ spec }) => `I asked for this in ${spec.anchor}. ${lead}: ${clip(wordsOfRevision(spec), 2000)}`);
}

/** Holds a change that brings back most of the lines that an undone step added, or deletes a file that it deleted. */
export async function undoneCodeIn(services: JobServices, step: StoredStep, work: Work): Promise<Setback | null> {
  const { db, taskId } = services.driver;
  const found: Undone[] = [];
  for (const undone of undoneSteps(db, taskId)) {
    const isRevert = undone.revert?.anchor === step.anchor;
    if (undone.commit && (await repeats(services, undone.commit, work, isRevert))) found.push(undone);
  }
  if (found.length === 0) return null;
  const anchors = found.map((undone) => undone.step.anchor);
  return {
    kind: "guard",
    summary: `the change repeats ${some(anchors)}, which a person undid`,
    evidence: `Take back what these commits did, and make the rest work without it:\n\n${bullets(found.map(({ commit }) => `\`git show ${commit}\``))}`,
  };
}

/** A revert must also take out the lines that the commit added or, if it only removed some, put something back. */
async function repeats({ repository: { git }, driver }: JobServices, commit: string, work: Work, isRevert: boolean) {
  const { path: plan } = driver.task.plan;
  const hasAdded = await lineTest(git, `${commit}^`, commit, plan);
  if (hasAdded && (await hasAdded(work.commit)) && (isRevert || !(await hasAdded(work.base)))) return true;
  const onlyRemoved = isRevert && !hasAdded && (await lineTest(git, commit, `${commit}^`, plan));
  if (onlyRemoved) return !(await onlyRemoved(work.commit)) && !(await putsBack(git, commit, work));
  const deleted = await deletedIn(git, `${commit}^`, commit);
  return deleted.length > 0 && (await deletedIn(git, work.base, work.commit)).some((path) => deleted.includes(path));
}

async function deletedIn(git: Git, from: string, to: string): Promise<string[]> {
  const names = await diff(git, from, to, [], ["--name-only", "-z", "--find-renames", "--diff-filter=D"]).catch(
    () => "",
  );
  return names.split("\0").filter(Boolean);
}

/** Whether work adds a line to a file that a commit cut, under its present name, or adds a line that it cut anywhere. */
async function putsBack(git: Git, commit: string, work: Work): Promise<boolean> {
  const changes = async (from: string, to: string) =>
    readPatch(await diff(git, from, to, [], ["-U0", "--find-renames"]));
  const linesOf = ({ runs }: FileChange, wanted: Run["kind"]) =>
    runs.flatMap(({ kind, lines }) => (kind === wanted ? lines.flatMap((line) => /\w.*\S/.exec(line)?.[0] ?? []) : []));
  const cut = (await changes(`${commit}^`, commit)).filter(({ removed, added }) => removed > added);
  const [paths, lines] = [
    new Set(cut.map(({ path }) => path)),
    new Set(cut.flatMap((file) => linesOf(file, "removed"))),
  ];
  for (const { path, oldPath } of await changes(commit, work.base)) if (paths.has(oldPath)) paths.add(path);
  return (await changes(work.base, work.commit)).some((file) =>
    linesOf(file, "added").some((line) => paths.has(file.path) || lines.has(line)),
  );
}
