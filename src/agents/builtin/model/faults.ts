import { APICallError } from "ai";
import { codeOf } from "../../../errors.ts";
import { oneLine } from "../../../text/inert.ts";
import type { Endpoint } from "./endpoint.ts";

/** Why a model call gave no reply. */
export type Fault = { reason: string } & (
  | { kind: "overflow" }
  | { kind: "misconfigured" | "rejected" | "silent" | "unreachable" }
  /** `waitMs` is what the provider asked for, if anything. */
  | { kind: "quota" | "busy" | "broken"; waitMs: number | null }
);

const BAD_KEY = /API[ _]key[ _](?:not valid|invalid|expired)|authentication_error|invalid_api_key/i;
const QUOTA =
  /insufficient[_ ](?:quota|balance|credits)|credit balance is too low|usage limits?\b|limit exhausted|PerDay|billing_hard_limit/i;
const OVERFLOW =
  /context[_ ](?:length|window|size|limit)|prompt (?:is )?too long|exceeds? (?:the )?max\w* (?:length|number of tokens)|request_too_large/i;
const BUSY = /overloaded|rate[_ ]limit/i;
const NO_SERVER = ["UND_ERR_CONNECT_TIMEOUT", "ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "EHOSTUNREACH", "ENETUNREACH"];

/** Sorts an error by its status and the provider's own error body. What a model wrote is never looked at. */
export function classify(error: unknown, endpoint: Endpoint, now: number): Fault {
  const call = APICallError.isInstance(error) ? error : null;
  // A stream that breaks after its headers carries their status.
  const status = call?.statusCode && call.statusCode >= 300 ? call.statusCode : null;
  const said = oneLine(messageIn(error), 300);
  const body = `${said} ${call?.responseBody ?? (error instanceof Error ? "" : JSON.stringify(error))}`;
  const { origin } = new URL(endpoint.url);
  const reason = status ? `${origin} answered ${status}: ${said}` : `the call to ${origin} broke off: ${said}`;
  const waitMs = requestedWaitMs(call?.responseHeaders ?? {}, body, now);

  const answer = { status, body, reason, waitMs };
  const known = faultOfAccount(answer, endpoint) ?? faultOfRequest(answer);
  if (known) return known;
  const codes = causesOf(error).map((cause) => codeOf(cause) ?? "");
  if (codes.some((code) => NO_SERVER.includes(code)))
    return { kind: "unreachable", reason: `nothing answers at ${origin}` };
  return { kind: BUSY.test(body) ? "busy" : "broken", waitMs, reason };
}

function badKey(reason: string, { key, keyName }: Endpoint): Fault {
  const fix = key ? `Check the API key in ${keyName}` : "It needs an API key: name its variable with `api_key_env`";
  return { kind: "misconfigured", reason: `${reason.replace(/\.$/, "")}. ${fix}` };
}

function requestedWaitMs(headers: Record<string, string>, body: string, now: number): number | null {
  const after = headers["retry-after"] || undefined;
  const waits = [
    Number(headers["retry-after-ms"] || undefined),
    Number(after) * 1000,
    Date.parse(after ?? "") - now,
    // Google gives it in the body.
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1]) * 1000,
  ];
  const wait = waits.find(Number.isFinite);
  return wait === undefined ? null : Math.max(Math.ceil(wait), 0);
}

function causesOf(error: unknown): unknown[] {
  return error instanceof Error && error.cause ? [error, ...causesOf(error.cause)] : [error];
}

/** An error in the middle of a stream is the provider's own JSON. */
function messageIn(error: unknown): string {
  const messages = causesOf(error).map((cause) =>
    cause && typeof cause === "object" && "message" in cause ? String(cause.message) : JSON.stringify(cause),
  );
  return (
    (APICallError.isInstance(error) && error.responseBody ? messages[0] : messages.at(-1)) || "no reason was given"
  );
}

interface Refusal {
  status: number | null;
  body: string;
  reason: string;
  waitMs: number | null;
}

function faultOfAccount({ status, body, reason, waitMs }: Refusal, endpoint: Endpoint): Fault | null {
  if (status === 401 || (status !== 429 && BAD_KEY.test(body))) return badKey(reason, endpoint);
  if (status === 402 || QUOTA.test(body))
    return { kind: "quota", waitMs: waitMs && waitMs > 60_000 ? waitMs : null, reason };
  return status === 403 ? badKey(reason, endpoint) : null;
}

function faultOfRequest({ status, body, reason, waitMs }: Refusal): Fault | null {
  if (status === 404 || status === 405)
    return { kind: "misconfigured", reason: `${reason}. Check \`model\` and \`base_url\` in pawl.toml` };
  if (status === 429 || status === 503 || status === 529) return { kind: "busy", waitMs, reason };
  if (status === 413 || OVERFLOW.test(body)) return { kind: "overflow", reason };
  return status && status < 500 && status !== 408 && status !== 409 ? { kind: "rejected", reason } : null;
}
