import { traitsOf } from "../../machines/added-steps.ts";
import { listSteps, type StoredStep } from "../../store/steps.ts";
import { oneLine } from "../../text/inert.ts";
import { literal } from "../../text/markdown.ts";
import { publishable } from "../secrets/in-task.ts";
import { followingOf, type Look, note } from "./look.ts";

const REPLY_CHARS = 1200;

export const REPLY_FORM =
  'The coder\'s `summary` is posted as the replies. It has a short paragraph for each comment, which starts with its number, as in "[1] Renamed it to `total`." Where nothing was changed for a comment, it gives the answer or the reason, as in "[2] No change: the list is never empty."';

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
  const parts = summaries.map(numberedParts);
  const isNumbered = parts.some(({ size }) => size > 0);
  const said = isNumbered ? parts.map((each) => each.get(number)).findLast(Boolean) : summaries.at(-1);
  const words = literal(oneLine(await publishable(look, said ?? ""), REPLY_CHARS));
  if (/^no change/i.test(words)) return words;
  if (!completion?.commit) return `No change: ${words || "the coder found nothing to change, and gave no reason."}`;
  if (isNumbered && !words) return `The coder said nothing of this one. Its change is in ${completion.commit}.`;
  return `Changed in ${completion.commit}. ${words}`.trim();
}

/** What a summary says after each "[n]". */
function numberedParts(summary: string): Map<number, string> {
  const [, ...parts] = summary.split(/(?:^|\s)\*{0,2}\[(\d{1,4})\]\*{0,2}:?(?=\s)/);
  const pairs = parts.flatMap((part, index) => (index % 2 ? [] : [[Number(part), parts[index + 1] ?? ""] as const]));
  return new Map(pairs.reverse());
}
