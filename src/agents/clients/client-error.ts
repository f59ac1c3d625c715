import { oneLine } from "../../text/inert.ts";
import { type AgentOutcome, outage } from "../agent.ts";
import { resetTime } from "./reset-time.ts";

/** What a client said on its error channel. What a model or a tool wrote must never be passed as one. */
export interface ClientError {
  message: string;
  /** The HTTP status, where the client gives it apart from the message. */
  status?: number | null | undefined;
  /** When to try again, where the client gives it apart from the message. */
  until?: number | null | undefined;
}

export type Cause = "login" | "settings" | "usage" | "outage";

/**
 * How long a client may retry before the next agent gets the job: one named wait, and all of its retries together.
 * Once the model has done something it gets longer, since passing the job on loses the conversation.
 */
const RETRY_LIMITS = {
  atFirst: { waitMs: 65_000, totalMs: 20_000 },
  later: { waitMs: 600_000, totalMs: 600_000 },
};

const STATUS = /\b(?:status|error|HTTP|code)\W{1,4}(4\d\d|5\d\d)\b/i;
const USAGE_LIMIT =
  /(?:hit|reached) your [\w -]{0,30}(?:limit|cap)\b|(?:usage|weekly|session|daily|monthly|hour|opus|sonnet)[ _]limits?[ _](?:has been |is )?(?:reached|exceeded)|out of (?:extra usage|credits)|exhausted your (?:capacity|daily quota)|exceeded your current quota|quota exceeded|insufficient[ _](?:quota|balance|credits)|credit balance is too low/i;
const OUTAGE =
  /rate[ _-]limit|too many requests|resource[ _]exhausted|overloaded|at capacity|high demand|server[ _]error|stream disconnected|connection (?:\w+ )?(?:error|failed|reset|refused|closed|lost)|(?:unable to|cannot) connect|fetch failed|error sending request|timed out|\bE(?:CONN\w+|NOTFOUND|AI_AGAIN|TIMEDOUT|NETUNREACH)\b/i;
const OVERFLOW = /prompt is too long|context[ _](?:length|window)/i;
const LOGIN =
  /(?:invalid|incorrect|missing) (?:x-)?api[ _-]key|api[ _]key (?:is )?(?:not valid|invalid|missing|expired)|not logged in|run \/login|authentication[ _](?:required|failed|error)|unauthorized|token (?:has |is )?(?:expired|been revoked)|(?:log|sign) in again|missing environment variable/i;
const SETTINGS =
  /unknown (?:option|arguments?)|unexpected argument|cannot be used with root|issue with the selected model|model[ _]not[ _]found|model .{1,80} (?:does not exist|is not supported)|error loading config/i;

export function causeOf({ message, status }: ClientError): Cause | null {
  const code = status ?? Number(STATUS.exec(message)?.[1]);
  if (code === 401) return "login";
  if (code === 402 || USAGE_LIMIT.test(message)) return "usage";
  if (code === 408 || code === 429 || code >= 500 || OUTAGE.test(message)) return "outage";
  if (code === 403 || LOGIN.test(message)) return "login";
  return code === 404 || SETTINGS.test(message) ? "settings" : null;
}

/** Whether to let a client go on retrying, when its first error came `retriedMs` ago. */
export function isWorthRetrying(error: ClientError, retriedMs: number, hasProgressed: boolean): boolean {
  const [cause, now] = [causeOf(error), Date.now()];
  const until = error.until ?? resetTime(error.message, now) ?? (cause === "usage" ? Infinity : now);
  const { waitMs, totalMs } = hasProgressed ? RETRY_LIMITS.later : RETRY_LIMITS.atFirst;
  return cause !== "login" && cause !== "settings" && until - now <= waitMs && retriedMs <= totalMs;
}

/** A prompt that does not fit will not fit later either. */
export function isOverflow(message: string): boolean {
  return OVERFLOW.test(message);
}

/** `login` says how a user signs this client in. */
export function outcomeOf(error: ClientError, login: string, now: number): AgentOutcome {
  const reason = oneLine(error.message, 300).replace(/\.$/, "");
  const until = error.until ?? resetTime(error.message, now);
  switch (causeOf(error)) {
    case "login":
      return { kind: "unusable", reason: `its login or API key was refused (${reason}). ${login}` };
    case "settings":
      return { kind: "unusable", reason: `${reason}. Update the client, or check its table in pawl.toml` };
    case "usage":
      return { kind: "unavailable", until, reason };
    case "outage":
      return outage(reason, until ?? now);
    default:
      return { kind: "failed", reason, detail: error.message };
  }
}
