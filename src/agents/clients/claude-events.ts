import * as z from "zod";
import { claudeBilledBy } from "../billing.ts";
import { resultFromText } from "../reply.ts";
import { EDITING_TOOLS, noteRefusal, toolRequest } from "./claude-permissions.ts";
import { ClaudeUsage, type UsageOptions, usage } from "./claude-usage.ts";
import { amount, flag, list, maybe, record, text } from "./fields.ts";
import { seemsToEdit } from "./seems-to-edit.ts";
import { MOST_OPEN_TOOLS, type Turn } from "./turn.ts";

const block = record({
  type: text,
  text,
  id: text,
  name: text,
  input: maybe(z.unknown()),
  tool_use_id: text,
  is_error: flag,
  content: z.union([
    z.string(),
    list(record({ text })).transform((parts) => parts.map((part) => part.text).join("\n")),
  ]),
});

const schemas = {
  any: record({ type: text, subtype: text, session_id: text }),
  init: record({ apiKeySource: text }),
  retry: record({ attempt: amount, retry_delay_ms: amount, error_status: maybe(z.number()), error: text }),
  limit: record({ rate_limit_info: record({ status: text, resetsAt: amount, isUsingOverage: flag }) }),
  partial: record({ event: record({ type: text, usage }) }),
  command: record({ command: text }),
  message: record({
    error: text,
    isSynthetic: flag,
    parent_tool_use_id: text,
    message: record({ id: text, model: text, content: list(block), usage }),
  }),
  result: record({
    subtype: text,
    is_error: flag,
    result: text,
    errors: list(text),
    api_error_status: maybe(z.number()),
    structured_output: maybe(z.looseObject({})),
    usage,
    total_cost_usd: maybe(z.number().min(0)),
    model_usage_since_last_result: maybe(z.record(z.string(), record({ costUSD: amount }))),
    permission_denials: list(toolRequest),
  }),
};

/** Reads the event stream of one Claude Code process. */
export class ClaudeEvents {
  readonly #turn: Turn;
  readonly #calls = new Map<string, { tool: string; input: unknown }>();
  readonly #usage: ClaudeUsage;
  #limitedUntil: number | null = null;
  #messageId = "";
  #lastText = "";
  /** What the model said before the client reminded it to use its tool for the result. */
  #firstAnswer = "";

  constructor(turn: Turn, options: UsageOptions) {
    this.#turn = turn;
    this.#usage = new ClaudeUsage(turn, options);
  }

  read(event: object): void {
    const { type, subtype, session_id } = schemas.any.parse(event);
    if (session_id) this.#turn.conversation.id = session_id;
    if (type === "assistant") this.#onAssistant(schemas.message.parse(event));
    else if (type === "user") this.#onUser(schemas.message.parse(event));
    else if (type === "stream_event") this.#onPartial(schemas.partial.parse(event));
    else if (type === "result") this.#onResult(schemas.result.parse(event));
    else if (subtype === "api_retry") this.#onRetry(schemas.retry.parse(event));
    else if (type === "rate_limit_event") this.#onLimit(schemas.limit.parse(event));
    else if (subtype === "init") {
      const { apiKeySource } = schemas.init.parse(event);
      this.#usage.billed = apiKeySource !== "none" || claudeBilledBy(this.#turn.request.env) !== undefined;
    }
  }

  /** A process that gave no result gave no cost either, so Pawl prices its tokens. */
  close(): void {
    this.#usage.report();
  }

  #onAssistant({ error, message }: z.infer<typeof schemas.message>): void {
    // The client words its own errors as a message, and repeats them in its result.
    if (error || message.model === "<synthetic>") return;
    if (message.id !== this.#messageId) this.#usage.add({ ...message.usage, output: 0 });
    this.#usage.model = message.model;
    this.#messageId = message.id;
    for (const { type, text, id, name, input } of message.content) {
      if (type === "text") {
        this.#turn.said(text);
        this.#lastText = text;
      } else if (type === "tool_use" && this.#calls.size < MOST_OPEN_TOOLS) {
        this.#lastText = this.#firstAnswer = "";
        this.#calls.set(id, { tool: name, input });
        this.#turn.toolStarted(id);
      }
    }
  }

  #onUser({ message, isSynthetic, parent_tool_use_id: subagent }: z.infer<typeof schemas.message>): void {
    if (isSynthetic) this.#firstAnswer ||= this.#lastText;
    for (const { tool_use_id: id, content, is_error } of message.content) {
      const call = this.#calls.get(id);
      if (!call) continue;
      this.#calls.delete(id);
      // A command's description is free text, which would make each repeat look new.
      const { command } = schemas.command.parse(call.input);
      this.#turn.toolEnded(id, {
        // Subagents that each read the same file are in no loop.
        tool: subagent ? `${call.tool} (${subagent})` : call.tool,
        input: command || call.input,
        output: content,
        error: is_error,
        edits: EDITING_TOOLS.includes(call.tool) || seemsToEdit(command),
      });
    }
    this.#usage.checkLimit();
  }

  #onPartial({ event }: z.infer<typeof schemas.partial>): void {
    if (event.type === "content_block_delta") this.#turn.alive();
    if (event.type === "message_delta") this.#usage.add({ output: event.usage.output });
  }

  /** On paid extra usage the subscription's window is "rejected" too, and calls go through all the same. */
  #onLimit({ rate_limit_info: { status, resetsAt, isUsingOverage } }: z.infer<typeof schemas.limit>): void {
    if (isUsingOverage) this.#usage.startExtraUsage();
    this.#limitedUntil = status === "rejected" && !isUsingOverage && resetsAt > 0 ? resetsAt * 1000 : null;
  }

  #onRetry({ attempt, retry_delay_ms, error_status: status, error }: z.infer<typeof schemas.retry>): void {
    // A subscription's token is renewed after its first 401.
    if (status === 401 && !this.#usage.billed && attempt < 2) return;
    const until = (status === 429 && this.#limitedUntil) || Date.now() + retry_delay_ms;
    const message = status ? `the API answered ${status}: ${error}` : "the API could not be reached";
    this.#turn.retrying({ message, status, until });
  }

  #onResult(event: z.infer<typeof schemas.result>): void {
    const turn = this.#turn;
    if (event.subtype === "error_max_budget_usd") {
      turn.finish({ kind: "paused" });
    } else if (event.is_error || event.subtype.startsWith("error")) {
      const message = event.result || event.errors.join("\n") || event.subtype;
      const status = event.api_error_status ?? (this.#limitedUntil && 429);
      turn.fail({ message, status, until: status === 429 ? this.#limitedUntil : null });
    } else {
      const result = event.structured_output ?? resultFromText(turn.request.role, this.#answer(event.result));
      for (const denial of event.permission_denials) noteRefusal(denial, turn.permissions);
      turn.finish({ kind: "finished", result });
    }
    this.#usage.report({ tokens: event.usage, costUsd: this.#costOf(event) });
  }

  /** After the reminder, a model may only point back to what it said. */
  #answer(closing: string): string {
    const last = closing || this.#lastText;
    return last.includes("{") || last.length >= this.#firstAnswer.length ? last : this.#firstAnswer;
  }

  /** The total runs from the start of the conversation, of which earlier processes are already counted. */
  #costOf({ total_cost_usd: total, model_usage_since_last_result: own }: z.infer<typeof schemas.result>) {
    if (!total) return null;
    const increase = this.#turn.conversation.increase("costUsd", total);
    return own ? Object.values(own).reduce((sum, { costUSD }) => sum + costUSD, 0) : increase;
  }
}
