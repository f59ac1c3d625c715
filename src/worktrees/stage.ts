import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { absorbRepositories, editedSubmodules } from "../git/nested.ts";
import { fileAt } from "../git/objects.ts";
import { literal, type Worktree } from "../git/worktree.ts";
import { ticked } from "../plan/ticks.ts";
import { readIfPresent } from "../system/files.ts";
import { some } from "../text/phrases.ts";
import type { Committing } from "./commit-work.ts";
import type { Edit, WorkReport } from "./job-host.ts";

const DOCUMENT = /\.(?:md|mdx|markdown|rst)$|(?:^|\/)docs\//i;

interface Change {
  path: string;
  isNew: boolean;
  /** It is a pointer to a commit of another repository. */
  isLink: boolean;
}

/** Stages every change that the role has a right to. Gives the staged paths. */
export async function stage(committing: Committing): Promise<{ staged: string[]; refusal: WorkReport["refusal"] }> {
  const { lent, base, edit, warn } = committing;
  const { worktree } = lent;
  await writePlan(worktree, edit);
  const { changes, fault } = await addAll(committing);

  const within = (paths: string[], path: string) =>
    paths.some((each) => `${path}/`.startsWith(each.replace(/\/?$/, "/")));
  const own = changes.filter(
    ({ path, isNew }) => !within(lent.copied, path) && !(isNew && within(lent.slot.setup?.left ?? [], path)),
  );
  const isAllowed = ({ path }: Change) => !edit.docsOnly || DOCUMENT.test(path) || path === edit.plan?.path;
  const beyondRight = own.filter((change) => !isAllowed(change)).map(({ path }) => path);
  if (beyondRight.length > 0) warn(`left out, since they are not documents: ${some(beyondRight)}`);
  const submodules = await editedSubmodules(worktree);
  const staged = new Set(
    own.filter((change) => isAllowed(change) && !submodules.includes(change.path)).map(({ path }) => path),
  );
  const unwanted = changes.flatMap(({ path }) => (staged.has(path) ? [] : literal(path)));
  if (unwanted.length > 0) {
    const args = ["reset", "--quiet", edit.merge ?? base, "--pathspec-from-file=-", "--pathspec-file-nul"];
    await worktree.git.text(args, { input: unwanted.join("\0") });
  }

  const refuse = (summary: string, evidence: string) => ({
    staged: [...staged],
    refusal: { kind: "agent" as const, summary, evidence },
  });
  if (fault) return refuse("git cannot add the agent's files", fault);
  if (submodules.length === 0) return { staged: [...staged], refusal: null };
  return refuse(
    `the agent edited the submodule ${some(submodules)}`,
    "It is another repository, so no commit here can hold that. Leave it as it is.",
  );
}

/** Whatever the agent did to the plan, it is committed with this step's ticks and no other change. */
async function writePlan({ git, path: root }: Worktree, { plan }: Edit): Promise<void> {
  const bytes = plan && (await fileAt(git, plan.from, plan.path));
  if (!plan || !bytes) return;
  const file = join(root, plan.path);
  rmSync(file, { force: true, recursive: true });
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, ticked(bytes, plan.ticks));
}

async function addAll(committing: Committing): Promise<{ changes: Change[]; fault: string | null }> {
  const {
    lent: { worktree },
    base,
    warn,
  } = committing;
  const { git } = worktree;
  const added = await git.attempt(["add", "--all", "--ignore-errors"]);
  if (added.code !== 0 && /No space left|\.lock/.test(added.stderr)) throw git.failure(["add"], added);
  const fields = await git.list(["diff", "--cached", "--raw", "--no-renames", "--ignore-submodules=dirty", "-z", base]);
  const changes = fields.flatMap((field, index) =>
    index % 2 === 0
      ? { path: fields[index + 1] ?? "", isNew: field.endsWith(" A"), isLink: field.split(" ")[1] === "160000" }
      : [],
  );
  const declared = readIfPresent(join(worktree.path, ".gitmodules"))?.toString() ?? "";
  const nested = changes
    .filter(({ path, isNew, isLink }) => isNew && isLink && !declared.includes(path))
    .map(({ path }) => path);
  const absorbed = nested.length > 0 || added.code !== 0 ? await absorbRepositories(worktree, nested) : [];
  if (absorbed.length === 0) return { changes, fault: added.code === 0 ? null : added.stderr };
  warn(`${some(absorbed)} was a repository of its own, and is committed as plain files`);
  return addAll(committing);
}
