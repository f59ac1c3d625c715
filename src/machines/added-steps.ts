import type { Step } from "../plan/plan.ts";
import { oneLine } from "../text/inert.ts";
import { bullets } from "../text/markdown.ts";
import type { AddedStep } from "./effects.ts";

/** What is stored of why Pawl added a step. `criteria` are the labels of the plan's commands that it must make pass. */
export type Added = Pick<AddedStep, "reverts" | "kind" | "merge" | "reproductions" | "firstLine" | "comments"> & {
  criteria?: string[];
};

interface Traits {
  /** It comes from the plan, which has boxes for it. */
  isPlanned: boolean;
  /** Its words are a person's, or carry out what a person asked for. */
  isAskedFor: boolean;
  /** It may complete with no file changed, since its result is judged again afterwards. */
  mayBeEmpty: boolean;
  /** It may mend what fails only in a new worktree, so it is checked in one. */
  needsNewWorktree: boolean;
  /** What its coder says is posted as a reply, and so is reviewed too. */
  replies: boolean;
}

/** How each kind of step differs from the others. */
const KINDS: Record<AddedStep["kind"] | "planned", Partial<Traits>> = {
  planned: { isPlanned: true },
  repair: { needsNewWorktree: true },
  review: {},
  sync: {},
  proof: { mayBeEmpty: true },
  revise: { isAskedFor: true },
  revert: { isAskedFor: true, mayBeEmpty: true },
  ci: {},
  comments: { mayBeEmpty: true, replies: true },
};

export function traitsOf({ added }: { added?: Added }) {
  const { kind = "planned", merge = null, reverts, criteria = [] } = added ?? {};
  const { isPlanned = false, isAskedFor = false, needsNewWorktree = false, replies = false } = KINDS[kind];
  const mayBeEmpty = Boolean(KINDS[kind].mayBeEmpty || merge || criteria.length > 0 || added?.comments);
  return { kind, merge, reverts, criteria, isPlanned, isAskedFor, mayBeEmpty, needsNewWorktree, replies };
}

/** What a person asks for. If it is made of `comments`, `text` holds them too. */
export type Revision = Pick<AddedStep, "comments"> & { text: string };

const REVISION_INTRO = "A person has looked at the work and asks for this change. It outranks the plan.";

/** What the person said, from the text of the step that it became. */
export function wordsOfRevision({ body }: Pick<Step, "body">): string {
  return body.split(REVISION_INTRO).at(-1)?.trim() ?? "";
}

/** The step that `pawl revise` adds. */
export function revisionStep({ text: words, comments }: Revision): AddedStep {
  const [firstLine = ""] = words.split("\n");
  return {
    kind: "revise",
    title: oneLine(firstLine, 72),
    brief: `${REVISION_INTRO}\n\n${words}`,
    firstLine,
    comments,
    checks: [],
    merge: null,
  };
}

/** The step that undoes another where history must stay. A coder reads it only if git's own revert cannot land. */
export function revertStep({ anchor, title, tag, boxes }: Step, commit: string, files: string[]): AddedStep {
  const brief = [
    `A person has undone ${anchor}, "${title}". The opposite of its commit, ${commit}, is in your worktree. Make the rest of the branch work without that step, and do not build it again.`,
    `**May weaken:**\n${bullets(files.map((file) => `\`${file}\``))}`,
  ].join("\n\n");
  return {
    kind: "revert",
    title: `Undo ${title || anchor}`,
    brief,
    checks: [],
    merge: null,
    reverts: { anchor, title, tag, boxes, commit },
  };
}
