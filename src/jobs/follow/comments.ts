import type { Comment } from "../../forge/forge.ts";
import type { OwedReply } from "../../machines/following.ts";
import { clip } from "../../text/clip.ts";
import { digest } from "../../text/digest.ts";
import { oneLine } from "../../text/inert.ts";
import { fenced } from "../../text/markdown.ts";
import { plural } from "../../text/phrases.ts";
import { visible } from "../../text/visible.ts";
import { ended } from "../context.ts";
import { followingOf, type Look, type Next, note } from "./look.ts";
import { keyIn, REPLY_FORM } from "./replies.ts";

/** A thread, a review or a comment that is to be answered. `text` is all of it that a coder is shown. */
export interface Request extends OwedReply {
  text: string;
}

const MOST_IGNORED = 20;
/** Any more wait for the next round. */
const MOST_REQUESTS = 30;
const BRIEF_CHARS = 60_000;
/** Praise, and commands to other bots, are not worth a coder's time. */
const ASKS_NOTHING =
  /^(?:(?:lgtm|looks (?:good|great)(?: to me)?|thanks?(?: you)?|nice|great|ship it|done|ok(?:ay)?|\+1|:\w+:)|[^\p{L}\p{N}?])*$|^\/[\w-]+(?: [\w-]+)?$/iu;

function versionOf({ id, body }: Comment): string {
  return digest(`${id} ${visible(body)}`);
}

/** Finds what is yet to be answered, and whether a reviewer still objects. What strangers said is only noted. */
export async function readComments(look: Look): Promise<{ requests: Request[]; hasObjection: boolean }> {
  const { driver, pull, trust, redact } = look;
  const { settled, ignored: before } = followingOf(look);
  const pushers = pull.reviews.flatMap(({ mayPush, author }) => (mayPush ? author : []));
  const isTrusted = (comment: Comment) => trust.has(pull.home, comment, pushers);
  const isPawls = ({ body, isViewers }: Comment) =>
    keyIn(body) !== null && (isViewers || settled.includes(keyIn(body) ?? ""));

  const verdicts = pull.reviews.filter(({ verdict }) => verdict !== "commented");
  const isOvertaken = ({ author }: Comment, index: number) =>
    pull.reviews.slice(index).some((later) => later.author === author && later.verdict === "approved");
  const reviews = pull.reviews.filter((review, index) => review.verdict !== "dismissed" && !isOvertaken(review, index));
  const conversations = [
    ...pull.threads.flatMap(({ id, path, line, isResolved, comments }) =>
      isResolved ? [] : { thread: id, place: `On ${oneLine(path, 300)}${line ? `, line ${line}` : ""}`, comments },
    ),
    ...[...reviews, ...pull.comments].map((each) => ({ thread: null, place: "On the whole change", comments: [each] })),
  ];

  const requests: Request[] = [];
  const strangers: Comment[] = [];
  for (const { thread, place, comments } of conversations) {
    const said: string[] = [];
    const open: Comment[] = [];
    for (const comment of comments) {
      const text = visible(comment.body);
      if (isPawls(comment)) said.push(`You replied: ${text}`);
      else if (ASKS_NOTHING.test(text)) continue;
      else if (!(await isTrusted(comment))) strangers.push(comment);
      else {
        said.push(`${comment.author}: ${text}`);
        if (!settled.includes(versionOf(comment))) open.push(comment);
      }
    }
    const settles = open.map(versionOf);
    const key = digest(`${driver.task.createdAt} ${settles}`);
    const url = open.at(-1)?.url;
    if (url) requests.push({ key, thread, url, settles, text: `${place}:\n\n${said.join("\n\n")}` });
  }

  const ignored = strangers
    .slice(-MOST_IGNORED)
    .map(({ author, url, body }) => ({ author, url, text: oneLine(redact(visible(body)), 300) }));
  for (const { author, text } of ignored.filter(({ url }) => !before.some((each) => each.url === url)))
    driver.log({
      type: "warning",
      message: `not obeyed, as ${author} has no write access and is no listed bot: ${text}`,
    });
  note(look, { ignored });

  let hasObjection = false;
  for (const review of new Map(verdicts.map((each) => [each.author, each])).values())
    hasObjection ||= review.verdict === "changes" && (await isTrusted(review));
  return { requests, hasObjection };
}

/** Asks for one step that deals with the open comments. Null if there are none. */
export function addressComments(look: Look, all: Request[]): Next | null {
  const requests = all.slice(0, MOST_REQUESTS);
  if (requests.length === 0) return null;
  const room = Math.floor(BRIEF_CHARS / requests.length);
  const brief = [
    "Reviewers have commented on the pull request. Make each change that they ask for, unless it would be wrong. A question needs an answer, and no change. So this step may be done with no file changed.",
    REPLY_FORM,
    ...requests.map(({ text }, index) => `**[${index + 1}]**\n\n${fenced(clip(text, room))}`),
  ].join("\n\n");
  const title = `Address ${plural(requests.length, "review comment")}`;
  return ended(look, {
    type: "DIVERGED",
    step: { kind: "comments", title, brief, checks: [], merge: null },
    news: { owed: requests.map(({ text: _, ...reply }) => reply) },
  });
}
