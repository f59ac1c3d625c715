import { resultSchema } from "../roles/results.ts";
import type { Role } from "../roles/roles.ts";

/** An object counts where it starts a line or follows a label. One in the middle of a sentence is being quoted. */
const OBJECT_START = /(?:^|[:.!] |```json)[ \t]*`?\{(?=\s*["}])/gm;
/** Each start may cost a scan of the whole text. */
const MOST_STARTS = 200;
const FENCED_MARKDOWN = /^(`{3,}|~{3,})(?:markdown|md)?[ \t]*\r?\n(#[\s\S]*\n)\1[ \t]*\r?$/m;

interface Found {
  value: Record<string, unknown>;
  /** Whether nothing but a closing fence follows it. */
  closes: boolean;
}

/**
 * A role's result, read from a model's last message: JSON, bare or fenced. Without JSON, a planner's text is its plan
 * and any other's is its summary. A verdict is never read from prose.
 */
export function resultFromText(role: Role, text: string): unknown {
  const fields = Object.keys(resultSchema(role).properties as object);
  const reply = text.trim();
  const found = objectsIn(reply).filter(({ value }) =>
    // A plan may well show JSON that has a field named `plan`.
    role === "planner" ? String(value.plan).includes("\n") : fields.some((field) => field in value),
  );
  const last = found.at(-1);
  if (last)
    return last.closes || found.every(({ value }) => value.verdict === last.value.verdict) ? last.value : undefined;
  if (!reply || fields.includes("verdict")) return undefined;
  return role === "planner" ? { plan: planIn(reply) } : { summary: reply };
}

function objectsIn(text: string): Found[] {
  const found: Found[] = [];
  const starts = new RegExp(OBJECT_START);
  for (let tries = 0; tries < MOST_STARTS && starts.test(text); tries++) {
    const start = starts.lastIndex - 1;
    const end = closingBrace(text, start) + 1;
    const value = parse(text.slice(start, end));
    if (!value) continue;
    starts.lastIndex = end;
    const rest = text.slice(end);
    if (/^[ \t`.]*(?:\r?\n|$)/.test(rest)) found.push({ value, closes: /^[\s`~.]*$/.test(rest) });
  }
  return found;
}

/** The index of the brace that closes the one at `start`, or -1. */
function closingBrace(text: string, start: number): number {
  let depth = 0;
  let inString = false;
  for (let at = start; at < text.length; at++) {
    const char = text[at];
    if (char === "\\") at++;
    else if (char === '"') inString = !inString;
    else if (!inString && char === "{") depth++;
    else if (!inString && char === "}" && --depth === 0) return at;
  }
  return -1;
}

function parse(json: string): Found["value"] | null {
  try {
    return JSON.parse(json);
  } catch {
    return null;
  }
}

/** Takes a plan out of the fence that a model wrapped it in. A fence that follows a heading is part of the plan. */
function planIn(reply: string): string {
  const fenced = FENCED_MARKDOWN.exec(reply);
  const isWrapped = fenced && !/^#/m.test(reply.slice(0, fenced.index));
  return (isWrapped && fenced[2]) || `${reply}\n`;
}
