import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { type Issue, messageOf, PawlError } from "../errors.ts";
import { clip } from "../text/clip.ts";
import { inert } from "../text/inert.ts";
import { mapStrings, type Redact } from "../text/redact.ts";
import type { Answer } from "./tool.ts";

const MESSAGE_CHARS = 8000;
const MOST_WARNINGS = 5;

const AFTER_ERROR: Record<string, string> = {
  ITEM_NOT_READY: "Call next_prepare with that slug.",
  NOT_PREPARED: "Call next_prepare. If the item is not on the roadmap, call add_item first.",
  NO_READY_ITEMS: "Call next_prepare if an item is pending. Otherwise there is nothing left to do.",
  DEPS_UNSATISFIED: "Prepare and finish what it waits for, or call set_dependencies.",
  NO_ROADMAP: "Call add_item.",
  SLUG_NOT_FOUND: "Call list_roadmap, or add_item.",
  DEP_NOT_FOUND: "Call list_roadmap, or add_item.",
  WHICH_DECISION: "Call decide again, with the id from get_status as decision.",
  STALE_JOB: "Call next_work for a fresh job.",
  NO_AGENT: "To do the jobs yourself, call next_work, or start_run with by_caller.",
};

/** Some clients show a model only the text, and some only the structured content, so each says it all. */
export function replyOf(answer: Answer | { error: unknown }, issues: Issue[], redact: Redact): CallToolResult {
  const { opener, status, code, message, next, data, attachment } =
    "error" in answer ? failed(answer.error) : { ...answer, opener: `${answer.status}: `, code: undefined };
  const warnings = issues.slice(0, MOST_WARNINGS).map(describe);
  const said = clip(message, MESSAGE_CHARS);
  const text = [opener + said, ...warnings.map((warning) => `WARNING: ${warning}`), next && `NEXT: ${next}`];
  const reply: CallToolResult = {
    content: [text.filter(Boolean).join("\n\n"), ...(attachment ? [attachment] : [])].map((each) => ({
      type: "text",
      text: each,
    })),
    structuredContent: { status, code, message: said, next, warnings, ...data },
    isError: status === "ERROR",
  };
  // A job's prompt reaches the agent as it was written.
  return mapStrings(reply, (each) => (each === attachment ? inert(each) : redact(inert(each))));
}

function failed(error: unknown) {
  const { code, issues } = error instanceof PawlError ? error : new PawlError("INTERNAL", messageOf(error));
  const message = issues.slice(0, 10).map(describe).join("\n");
  const next = AFTER_ERROR[code];
  return { opener: `ERROR: ${code}\n`, status: "ERROR", code, message, next, data: {}, attachment: undefined };
}

function describe({ file, line, message }: Issue): string {
  return `${file ? `${file}${line ? `:${line}` : ""}: ` : ""}${message}`;
}
