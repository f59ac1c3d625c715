import { moveTarget } from "../../engine/target-gate.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { PawlError } from "../../errors.ts";
import { type Moved, moveBranch, undoHalfMove } from "../../git/branches.ts";
import { commitTree, fileAt, withFile } from "../../git/objects.ts";
import { chooseTarget, readHabits, requireIdentity } from "../../git/repository.ts";
import { type RoadmapMove, roadmapMove, setRoadmapMove } from "../../store/roadmap.ts";
import { refuseSecrets } from "../secrets.ts";
import { passHooks } from "./hooks.ts";
import type { Target } from "./roadmap.ts";

const MAX_ROUNDS = 5;

/** Moves the target on by a commit of one file, with the user's hooks and signing. It needs no check. */
export async function commitToTarget(
  { workspace, branch }: Target,
  path: string,
  subject: string,
  edited: (bytes: Buffer | null) => Buffer | null,
): Promise<void> {
  const { repository } = workspace;
  const { git } = repository;
  const [habits] = await Promise.all([readHabits(repository), requireIdentity(git)]);
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const { base: from } = await chooseTarget(git, branch);
    const before = await fileAt(git, from, path);
    const after = edited(before);
    if (after && before ? after.equals(before) : after === before) return;
    const draft = { tree: await withFile(git, from, path, after), message: `${subject}\n` };
    const passed = await passHooks(workspace, habits, from, draft, path);
    const to = await commitTree(git, { ...passed, parents: [from], sign: habits.sign });
    await refuseSecrets(workspace, to, [from], "Take it out before you commit the file.");
    const move = () => storeAndMove(workspace, { path, branch, from, to });
    const result = await moveTarget(repository, { target: branch, from, to, move });
    if (!result || result.moved) return;
    if ("obstacle" in result) throw new PawlError("BRANCH_BLOCKED", `${branch} cannot move: ${result.obstacle}.`);
  }
  throw new PawlError("BRANCH_BLOCKED", `${branch} moved ${MAX_ROUNDS} times while the commit was being made.`);
}

/** Stores a move that is no task's while it is made, so that `undoCutMoves` finds it after a crash. */
export async function storeAndMove(
  { repository, db, clock }: Workspace,
  move: Omit<RoadmapMove, "at">,
): Promise<Moved> {
  setRoadmapMove(db, { ...move, at: clock.now() });
  const result = await moveBranch(repository, move.branch, move.from, move.to);
  setRoadmapMove(db, null);
  return result;
}

/**
 * Clears up after a crash in the middle of moving a target, which can be done only until it moves again. The caller
 * holds the target's lock, so a move that is still stored is one that was cut short.
 */
export async function undoCutMoves(workspace: Workspace): Promise<void> {
  const { repository, db } = workspace;
  for (const { move, target } of workspace.tasks()) if (move?.branch === target) await undoHalfMove(repository, move);
  const own = roadmapMove(db);
  if (!own) return;
  await undoHalfMove(repository, own);
  setRoadmapMove(db, null);
}
