import { traitsOf } from "../../machines/added-steps.ts";
import { listSteps, type StoredStep } from "../../store/steps.ts";
import { ANSWER_FORM, answerTo } from "../../text/comments.ts";
import { oneLine } from "../../text/inert.ts";
import { literal } from "../../text/markdown.ts";
import { publishable } from "../secrets/in-task.ts";
import { followingOf, type Look, note } from "./look.ts";

const REPLY_CHARS = 1200;

export const REPLY_FORM = `The coder's \`summary\` is posted as the replies. ${ANSWER_FORM}`;

/** The key of a comment that Pawl wrote. Pawl posts as the user, so the author does not tell. */
export function keyIn(body: string): string | null {
  return /<!-- pawl:reply (\w+) -->\s*$/.exec(body)?.[1] ?? null;
}

/** Posts each reply that is due and is not there yet. The commit that they name has been pushed. */
export async function postReplies(look: Look): Promise<void> {
  const { driver, forge, pull } = look;
  const { owed, settled } = followingOf(look);
  if (owed.length === 0) return;
  const step = listSteps(driver.db, driver.taskId).findLast(({ spec }) => traitsOf(spec).kind === "comments");
  for (const [index, { key, thread, url }] of owed.entries()) {
    const comments = thread ? pull.threads.find(({ id }) => id === thread)?.comments : [];
    if (!comments || [...comments, ...pull.comments].some(({ body }) => keyIn(body) === key)) continue;
    const place = pull.hasDraftReview ? null : thread;
    const text = `${place ? "" : `In reply to ${url}\n\n`}${await replyOf(look, step, index + 1)}`;
    await forge.reply(pull, place, `${text}\n\n<!-- pawl:reply ${key} -->`);
  }
  note(look, { owed: [], settled: [...settled, ...owed.flatMap(({ key, settles }) => [key, ...settles])] });
}

/** The coder's words for one comment. Whether there is a commit is Pawl's own word. */
async function replyOf(look: Look, step: StoredStep | undefined, number: number): Promise<string> {
  if (step?.state !== "completed") return "No change: the person who runs Pawl chose to skip this.";
  const { summaries = [], completion } = step.record;
  const words = literal(oneLine(await publishable(look, answerTo(number, summaries)), REPLY_CHARS));
  if (/^no change/i.test(words)) return words;
  if (!completion?.commit) return `No change: ${words || "the coder found nothing to change, and gave no reason."}`;
  if (!words && summaries.some(Boolean))
    return `The coder said nothing of this one. Its change is in ${completion.commit}.`;
  return `Changed in ${completion.commit}. ${words}`.trim();
}
