import type { Comment } from "../../forge/forge.ts";
import type { OwedReply } from "../../machines/following.ts";
import { clip } from "../../text/clip.ts";
import { digest } from "../../text/digest.ts";
import { oneLine } from "../../text/inert.ts";
import { fenced } from "../../text/markdown.ts";
import { plural } from "../../text/phrases.ts";
import { visible } from "../../text/visible.ts";
import { ended } from "../context.ts";
import { checksOf } from "./checks.ts";
import { asksNothing, type Conversation, conversationsOn, holdsTheMerge } from "./conversations.ts";
import { followingOf, type Look, type Next, note } from "./look.ts";
import { keyIn, REPLY_FORM } from "./replies.ts";

/** A conversation that is to be answered. `text` is all of it that a coder is shown. */
export interface Request extends OwedReply {
  text: string;
}

const MOST_IGNORED = 20;
/** Of a stranger's comment, no more than this is ever read. */
const STRANGER_CHARS = 2000;
/** Any more wait for the next round. */
const MOST_REQUESTS = 30;
const BRIEF_CHARS = 60_000;

function isTrusted({ pull, trust }: Look, comment: Comment): Promise<boolean> {
  const pushers = pull.reviews.flatMap(({ mayPush, author }) => (mayPush ? author : []));
  return trust.has(pull.home, comment, pushers);
}

/** Finds what is yet to be answered, and whether a reviewer still objects. What strangers said is only noted. */
export async function readComments(look: Look): Promise<{ requests: Request[]; hasObjection: boolean }> {
  const requests: Request[] = [];
  const strangers: Comment[] = [];
  for (const conversation of conversationsOn(look.pull)) {
    const heard: Comment[] = [];
    for (const comment of conversation.comments) {
      // Anyone can copy a reply's key, so it earns no trust.
      const isReply = isPawls(look, comment);
      if ((isReply && comment.isViewers) || (await isTrusted(look, comment))) heard.push(comment);
      else if (!isReply) strangers.push(comment);
    }
    requests.push(...requestIn(look, { ...conversation, comments: heard }));
  }
  noteStrangers(look, strangers);
  return { requests, hasObjection: await hasObjection(look) };
}

/** A request for changes stands until its author's next verdict, and a plea not to merge until their next word on the whole. */
async function hasObjection(look: Look): Promise<boolean> {
  const { reviews, comments, threads } = look.pull;
  const isPersons = (each: Comment) => !each.isBot && !isPawls(look, each);
  const standing = (words: Comment[], later: Comment[]) => {
    const lastWord = new Map<string, number>();
    for (const { author, at } of later.filter(isPersons)) lastWord.set(author, Math.max(at, lastWord.get(author) ?? 0));
    return words.filter((each) => isPersons(each) && each.at >= (lastWord.get(each.author) ?? 0));
  };
  const verdicts = reviews.filter(({ verdict }) => verdict !== "commented");
  const onTheWhole = [...reviews.filter(({ body, verdict }) => body.trim() || verdict !== "commented"), ...comments];
  const inThreads = threads.flatMap((thread) => (thread.isResolved ? [] : thread.comments));
  // The review that carries a thread is sent after it, and does not take it back.
  const words = [...standing(onTheWhole, onTheWhole), ...standing(inThreads, [...verdicts, ...comments])];
  const objections = [
    ...[...new Map(verdicts.map((each) => [each.author, each])).values()].filter(
      ({ verdict }) => verdict === "changes",
    ),
    ...words.filter(({ body }) => holdsTheMerge(body)),
  ];
  for (const objection of objections) if (await isTrusted(look, objection)) return true;
  return false;
}

/** Pawl may have replied under another account than today's, and then only the key tells. */
function isPawls(look: Look, { body, isViewers }: Comment): boolean {
  const key = keyIn(body);
  return key !== null && (isViewers || followingOf(look).settled.includes(key));
}

/** A person's comment is answered again once it is edited. */
function versionOf({ id, body }: Comment): string {
  return digest(`${id} ${visible(body)}`);
}

/**
 * A review bot answers each reply, and writes its summary anew after each push. So it is heard once in each thread, once
 * for each review that asks for changes, once for its other reviews, and once for its comments.
 */
function turnOf({ author, id }: Comment, { thread, objects, isReview }: Conversation): string {
  if (thread || objects) return digest(`${author} ${thread ?? id}`);
  return digest(`${author} ${isReview ? "review" : ""}`);
}

/** A thread or a review also uses up the turns of the bot's summaries. A comment often comes before its review. */
function turnsUsedBy(bot: Comment, conversation: Conversation): string[] {
  const summary = (isReview: boolean) => turnOf(bot, { ...conversation, thread: null, objects: false, isReview });
  const hasReviewed = conversation.thread !== null || conversation.isReview;
  return [turnOf(bot, conversation), ...(hasReviewed ? [summary(false), summary(true)] : [])];
}

function requestIn(look: Look, conversation: Conversation): Request[] {
  const { thread, place, objects } = conversation;
  const { settled } = followingOf(look);
  const comments = conversation.comments.filter((each) => isPawls(look, each) || !asksNothing(visible(each.body)));
  // While the checks run, a bot's summary only says that it has begun.
  const isEarly = !thread && !objects && checksOf(look.pull) === "pending";
  const hasHadTurn = (bot: Comment, index: number) =>
    isEarly ||
    settled.includes(turnOf(bot, conversation)) ||
    comments.slice(0, index).some((earlier) => isPawls(look, earlier));
  const open = comments.filter(
    (each, index) =>
      !isPawls(look, each) && !settled.includes(versionOf(each)) && !(each.isBot && hasHadTurn(each, index)),
  );
  const url = open.at(-1)?.url;
  if (!url) return [];
  const versions = open.map(versionOf);
  const turns = open.flatMap((each) => (each.isBot ? turnsUsedBy(each, conversation) : []));
  const said = comments.map((each) => `${isPawls(look, each) ? "You replied" : each.author}: ${visible(each.body)}`);
  const key = digest(`${look.driver.task.createdAt} ${versions}`);
  return [{ key, thread, url, settles: [...versions, ...turns], text: `${place}:\n\n${said.join("\n\n")}` }];
}

function noteStrangers(look: Look, strangers: Comment[]): void {
  const { ignored: before } = followingOf(look);
  const ignored = strangers
    .slice(-MOST_IGNORED)
    .map(({ author, url, body }) => ({ author, url, text: visible(body.slice(0, STRANGER_CHARS)) }))
    .filter(({ text }) => !asksNothing(text))
    .map((each) => ({ ...each, text: oneLine(look.redact(each.text), 300) }));
  for (const { author, text } of ignored.filter(({ url }) => !before.some((each) => each.url === url)))
    look.driver.log({
      type: "warning",
      message: `not obeyed, as ${author} has no write access and is no listed bot: ${text}`,
    });
  note(look, { ignored });
}

/** Asks for one step that deals with the open comments. Null if there are none. */
export function addressComments(look: Look, all: Request[]): Next | null {
  const requests = all.slice(0, MOST_REQUESTS);
  if (requests.length === 0) return null;
  const room = Math.floor(BRIEF_CHARS / requests.length);
  const brief = [
    "Reviewers have commented on the pull request. Make each change that they ask for, unless it would be wrong. A question needs an answer, and no change. So this step may be done with no file changed. A `suggestion` block replaces all the lines that its comment is on.",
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
