import type { Comment, PullRequest, Thread } from "../../forge/forge.ts";
import { oneLine } from "../../text/inert.ts";

/** A thread, a review or a comment: what gets one reply. */
export interface Conversation {
  thread: string | null;
  /** Where it points, for the coder. */
  place: string;
  comments: Comment[];
  isReview: boolean;
  /** It is a review that asks for changes. */
  objects: boolean;
}

const CONTEXT_LINES = 3;
const HUNK_CHARS = 3000;

/** Those that are not resolved, dismissed, or overtaken by their author's later approval. */
export function conversationsOn({ threads, reviews, comments }: PullRequest): Conversation[] {
  const standing = reviews.filter(
    ({ author, verdict }, index) =>
      verdict !== "dismissed" &&
      !reviews.slice(index + 1).some((later) => later.author === author && later.verdict === "approved"),
  );
  const plain = { thread: null, place: "On the whole change", isReview: false, objects: false };
  return [
    ...threads.flatMap((each) =>
      each.isResolved ? [] : { ...plain, thread: each.id, place: placeOf(each), comments: each.comments },
    ),
    ...standing.map((each) => ({ ...plain, comments: [each], isReview: true, objects: each.verdict === "changes" })),
    ...comments.map((each) => ({ ...plain, comments: [each] })),
  ];
}

const VERSIONS = {
  head: "",
  outdated: " of an earlier commit. That code has changed since, so find it by its text, and see what still applies",
  base: " of the base branch, before this change",
};

function placeOf({ path, lines, version, hunk }: Thread): string {
  if (!lines) return `On the file ${oneLine(path, 300)}`;
  const { first, last } = lines;
  const span = first === last ? `line ${last}` : `lines ${first} to ${last}`;
  // The hunk also has the lines of the other side, which do not count.
  const otherSide = version === "base" ? "+" : "-";
  const all = hunk.split("\n");
  const own = all.flatMap((line, index) => (line.startsWith(otherSide) ? [] : index));
  const shown = all.slice(own.at(first - last - 1 - CONTEXT_LINES) ?? 0).join("\n");
  const code =
    shown && `. The diff that the reviewer saw, down to line ${last}:\n\n${shown.slice(-HUNK_CHARS)}\n\nOn that`;
  return `On ${oneLine(path, 300)}, ${span}${VERSIONS[version]}${code}`;
}

const PRAISE = new Set([
  ..."lgtm thank thanks nice great done ok okay".split(" "),
  ..."+1 :+1: :thumbsup: :ok: :ok_hand: :clap: :tada: :rocket: :heart: :pray: :100: :shipit:".split(" "),
  ..."👍👌👏🙌🙏🎉🚀✨✅💯❤🙂😊",
]);

/**
 * Praise, and commands to other bots, are not worth a coder's time. Only what is known to be praise counts, since a
 * lone sign, such as 👎 or `!==`, can ask for a change.
 */
export function asksNothing(text: string): boolean {
  if (/^\/[\w-]+(?: [\w-]+)?$/.test(text)) return true;
  const rest = text
    .toLowerCase()
    .replace(/\b(?:looks (?:good|great)(?: to me)?|thank you|ship it)\b|\s--?\s|[–—]/g, " ");
  const tokens = rest.match(/:[\w+]+:|\+1|[\p{L}\p{N}]+|[^\s.,!:()*\p{M}]/gu) ?? [];
  return tokens.every((token) => PRAISE.has(token) || /\p{Emoji_Modifier}/u.test(token));
}

const PLEAS = [
  /(?<!why )(?:\bnot|cannot|n['’]t|\b(?:do|ca|wo|must|[a-z]{1,2}ould)nt) (?:merge\b|be merged)/i,
  /\bhold (?:off|the merge|this PR)\b|\bhold (?:this|it)\b(?! (?!until|till|for)\w)/i,
  /(?<!no longer |not )\bon hold\b/i,
];

/** Whether a comment may ask not to merge. Waiting by mistake costs less than merging by mistake. */
export function holdsTheMerge(text: string): boolean {
  const plain = text.replace(/[*_\s]+/g, " ");
  return PLEAS.some((plea) => plea.test(plain));
}
