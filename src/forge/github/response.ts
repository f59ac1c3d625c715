import * as z from "zod";
import { oneLine } from "../../text/inert.ts";
import { type Fault, ForgeError } from "../forge.ts";

/** What `gh api --include` prints. `status` is null if no server answered. */
export interface Response {
  status: number | null;
  headers: Map<string, string>;
  body: Buffer;
}

export function responseOf(output: Buffer): Response {
  const head = /^HTTP\/[\d.]+ (\d{3}).*\r?\n((?:.+\r?\n)*)\r?\n/.exec(output.subarray(0, 64_000).toString("latin1"));
  const lines = head?.[2]?.matchAll(/^([\w-]+): (.*)/gm) ?? [];
  return {
    status: head ? Number(head[1]) : null,
    headers: new Map([...lines].map(([, name = "", value = ""]) => [name.toLowerCase(), value])),
    body: output.subarray(head?.[0].length),
  };
}

const complaint = z.object({
  type: z.string().optional(),
  message: z.string().default(""),
  path: z.array(z.union([z.string(), z.number()])).default([]),
});

const complaints = z.object({ message: z.string().default(""), errors: z.array(complaint).catch([]) });

export function complaintsIn({ body }: Response): z.infer<typeof complaints> {
  try {
    return complaints.parse(JSON.parse(body.toString()));
  } catch {
    return { message: "", errors: [] };
  }
}

const BY_STATUS: Record<number, Fault> = { 403: "forbidden", 404: "missing", 429: "limited" };

/** GraphQL answers 200, and gives each error a type. */
const BY_TYPE: Record<string, Fault> = {
  RATE_LIMIT: "limited",
  RATE_LIMITED: "limited",
  FORBIDDEN: "forbidden",
  INSUFFICIENT_SCOPES: "forbidden",
  NOT_FOUND: "missing",
  INTERNAL: "down",
  SERVICE_UNAVAILABLE: "down",
};

/** Only how GitHub's own message begins tells these apart. No name or text of a user's can stand there. */
const BY_OPENING: [RegExp, Fault][] = [
  [/^(?:You have exceeded a secondary rate limit|API rate limit|was submitted too quickly)/, "limited"],
  [/^Something went wrong while executing your query/, "down"],
];

function faultOf(response: Response): Fault {
  const { status, headers } = response;
  if (status === null || status >= 500) return "down";
  if (status === 403 && (headers.has("retry-after") || headers.get("x-ratelimit-remaining") === "0")) return "limited";
  const { message, errors } = complaintsIn(response);
  const [first] = errors;
  const [, opening] = BY_OPENING.find(([pattern]) => pattern.test(message || (first?.message ?? ""))) ?? [];
  return opening ?? BY_STATUS[status] ?? BY_TYPE[first?.type ?? ""] ?? "refused";
}

function retryAfterMsOf({ headers }: Response): number | undefined {
  const [after, reset] = [Number(headers.get("retry-after")), Number(headers.get("x-ratelimit-reset"))];
  if (after > 0) return after * 1000;
  if (headers.get("x-ratelimit-remaining") !== "0" || !reset) return undefined;
  return Math.max(1000, reset * 1000 - (Date.parse(headers.get("date") ?? "") || Date.now()));
}

export function errorOf(response: Response, message: string): ForgeError {
  return new ForgeError(faultOf(response), message, { retryAfterMs: retryAfterMsOf(response) });
}

export function parsed<Data>(printed: Buffer, shape: z.ZodType<Data>): Data {
  try {
    return shaped(JSON.parse(printed.toString()), shape);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new ForgeError("refused", `gh did not print JSON: ${oneLine(printed.subarray(0, 400).toString(), 100)}`);
  }
}

export function shaped<Data>(value: unknown, shape: z.ZodType<Data>): Data {
  const { data, error } = shape.safeParse(value);
  if (error) throw new ForgeError("refused", `GitHub's answer cannot be read: ${oneLine(z.prettifyError(error), 300)}`);
  return data;
}
