import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { PawlError } from "../../errors.ts";
import { raiseFailure } from "../../modes/pull/ensure-runner.ts";
import { preflightOf } from "../../modes/pull/preflight.ts";
import { isUnderWay } from "../../modes/pull/start.ts";
import { markPrepared, missingDocuments, needsDocuments } from "../../modes/roadmap/prepare.ts";
import { type Board, type Entry, itemData, requireEntry, requireRoadmap, toPrepare } from "../../roadmap/board.ts";
import { planPath, requireSlug } from "../../roadmap/layout.ts";
import { taskOf } from "../../tasks/roadmap/item-task.ts";
import type { Roadmap } from "../../tasks/roadmap/roadmap.ts";
import { clip } from "../../text/clip.ts";
import { some } from "../../text/phrases.ts";
import { slug } from "../arguments.ts";
import { type Answer, type Call, tool } from "../tool.ts";
import { completed, handedOut, waiting } from "./work.ts";

const PATIENCE_MS = 12_000;

const REQUIREMENTS_ADVICE =
  "Say what is to be true afterwards, what is out of scope, and how one would tell that it works.";
const PLAN_ADVICE = `Split the work into steps that can each pass the checks, in this form:

## Step 1: Add the module
- [ ] Export \`greet(name)\` from \`greet.js\`

## Step 2: Add the command
**Depends on:** #step-1
**Tasks:**
- [ ] Print the greeting
**RestorePoint:**
- [ ] \`node cli.js Ada\` succeeds`;

export const nextPrepare = tool({
  name: "next_prepare",
  description:
    "Get a roadmap item ready. It needs requirements.md and implementation-plan.md in todos/<slug>/. Once both exist, this marks it ready and answers PREPARED.",
  input: z.object({
    slug: slug.optional(),
    hitl: z
      .boolean()
      .default(true)
      .describe("True: you write what is missing, with the user. False: the refiner and the planner do"),
  }),
  async run({ slug, hitl }, call) {
    const { roadmap } = call;
    if (slug !== undefined) requireSlug(slug);
    const board = await roadmap.read();
    const isListed = board.entries.some((entry) => entry.slug === slug);
    if (slug !== undefined && !isListed && board.finished.has(slug)) return completed(roadmap, board, slug);
    if (slug !== undefined) requireRoadmap(board);
    const entry = slug === undefined ? !hitl && toPrepare(board) : requireEntry(board, slug);
    if (!entry) return choosing(board);
    if (entry.state === "done") return completed(roadmap, board, entry.slug);
    const unfinished = needsDocuments(roadmap, entry) && (hitl ? guiding(roadmap, entry) : await drafting(call, entry));
    if (unfinished) return unfinished;
    const prepared = await markPrepared(roadmap, entry.slug);
    const waits = prepared.unmet.length > 0 ? ` It waits for ${some(prepared.unmet)}.` : "";
    return {
      status: "PREPARED",
      message: `${entry.slug} is ${prepared.state.replace("_", " ")}.${waits}`,
      next: "Call next_work, or next_prepare for another item.",
      data: { item: itemData(prepared) },
    };
  },
});

function choosing({ entries }: Board): Answer {
  const pending = entries.flatMap(({ slug, state }) => (state === "pending" ? slug : [])).slice(0, 50);
  if (pending.length === 0)
    return { status: "OK", message: "No item is pending.", next: "Call next_work, or add_item.", data: { pending } };
  const message = `Choose with the user which item to prepare. Pending: ${pending.join(", ")}.`;
  return { status: "OK", message, next: "Call next_prepare with its slug.", data: { pending } };
}

function guiding(roadmap: Roadmap, entry: Entry): Answer {
  const { slug, description } = entry;
  const missing = missingDocuments(roadmap, slug);
  const [path = ""] = missing;
  const advice = path === planPath(slug) ? PLAN_ADVICE : REQUIREMENTS_ADVICE;
  const note = description && `\n\nThe roadmap says: ${clip(description, 2000)}`;
  return {
    status: "OK",
    message: `Write ${path} with the user. ${advice}${note}`,
    next: `Call next_prepare again with slug "${slug}".`,
    data: { item: itemData(entry), write: join(roadmap.root, path), missing },
  };
}

/** Pawl's own agents draft the documents. Where it has none, the jobs go to the caller. Null once they are written. */
async function drafting({ roadmap, caller: callerOf, signal }: Call, { slug }: Entry): Promise<Answer | null> {
  const caller = callerOf();
  const { workspace } = roadmap.requireTarget();
  raiseFailure(workspace, slug);
  const pulled = await preflightOf(workspace, { pulled: false }).then(
    () => false,
    (error: unknown) => (error instanceof PawlError && error.code === "NO_AGENT") || Promise.reject(error),
  );
  caller.send(slug, { do: "prepare", pulled });
  for (const until = workspace.clock.now() + PATIENCE_MS; isUnderWay(workspace, slug); ) {
    signal.throwIfAborted();
    const pulled = caller.take([slug]);
    if (pulled) return handedOut(caller, pulled);
    const isHeld = caller.held().some(({ task }) => task === slug);
    if (isHeld || workspace.clock.now() > until) break;
    await sleep(50, undefined, { signal });
  }
  raiseFailure(workspace, slug);
  const isBusy = isUnderWay(workspace, slug, taskOf(roadmap, slug)?.id);
  if (!isBusy && missingDocuments(roadmap, slug).length === 0) return null;
  const again = `Call next_prepare again with slug "${slug}" and hitl false.`;
  return waiting(caller, [[slug, isBusy ? "working" : "stuck"]], again);
}
