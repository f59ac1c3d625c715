import { resolve } from "node:path";
import * as z from "zod";
import { mayEdit } from "../../roles/roles.ts";
import { pathWithin } from "../../system/files.ts";
import { ClippedText } from "../../text/clip.ts";
import type { Dialect } from "./acp-dialects.ts";
import { amount, flag, list, maybe, record, text } from "./fields.ts";
import { seemsToEdit } from "./seems-to-edit.ts";
import { MOST_OPEN_TOOLS, type Turn } from "./turn.ts";

/** Each report of a tool call holds only the fields that have changed. */
const toolCall = record({
  toolCallId: text,
  status: text,
  kind: text,
  title: text,
  rawInput: maybe(z.looseObject({})),
  locations: list(record({ path: text })),
  content: list(record({ path: text, newText: text, content: record({ text }) })),
});

const update = record({
  sessionUpdate: text,
  messageId: text,
  content: record({ text }),
  cost: record({ amount, currency: text }),
  _meta: record({ reset: flag }),
});

interface Call {
  kind: string;
  title: string;
  input: Record<string, unknown> | undefined;
  paths: string[];
  written: string;
}

const MESSAGE_CHARS = 2_000_000;
const LOOKING = ["read", "search", "think"];
const EDITING = ["edit", "delete", "move"];

/** Follows one prompt's updates from an agent that speaks the Agent Client Protocol, and rules on what it asks to do. */
export class AcpEvents {
  /** Whether the agent has put a price on its work. */
  priced = false;
  readonly #turn: Turn;
  readonly #dialect: Dialect;
  readonly #bypass: boolean;
  readonly #calls = new Map<string, Call>();
  #message = new ClippedText(MESSAGE_CHARS);
  #messageId = "";
  #lastMessage = "";

  constructor(turn: Turn, dialect: Dialect, bypass: boolean) {
    this.#turn = turn;
    this.#dialect = dialect;
    this.#bypass = bypass;
  }

  read(raw: unknown): void {
    const { sessionUpdate, messageId, content, cost, _meta } = update.parse(raw);
    if (sessionUpdate === "agent_message_chunk") {
      // Gemini starts a message again after a broken stream.
      if (_meta.reset || messageId !== this.#messageId) this.closeMessage();
      this.#messageId = messageId;
      this.#message.add(content.text);
      this.#turn.alive();
    } else if (sessionUpdate === "agent_thought_chunk") {
      const message = this.#dialect.retryInThought?.exec(content.text)?.[1];
      if (message) this.#turn.retrying({ message });
      else this.#turn.alive();
    } else if (sessionUpdate === "tool_call" || sessionUpdate === "tool_call_update") {
      this.closeMessage();
      this.#onToolCall(toolCall.parse(raw));
    } else if (sessionUpdate === "usage_update" && cost.currency === "USD" && cost.amount > 0) {
      this.priced = true;
      const costUsd = this.#turn.conversation.increase("costUsd", cost.amount);
      this.#turn.used({ inputTokens: 0, outputTokens: 0, costUsd, billed: true });
    }
  }

  readLog(line: string): void {
    const message = this.#dialect.retryInLog?.exec(line)?.[1];
    if (message) this.#turn.retrying({ message });
  }

  /** Ends the message that is coming in pieces. Gives the last one that had any text. */
  closeMessage(): string {
    const message = this.#message.toString();
    this.#message = new ClippedText(MESSAGE_CHARS);
    if (message.trim()) {
      this.#lastMessage = message;
      this.#turn.said(message);
    }
    return this.#lastMessage;
  }

  permits(raw: unknown): boolean {
    const report = toolCall.parse(raw);
    const isPermitted = this.#isPermitted(this.#merge(report));
    if (isPermitted) this.#turn.toolStarted(report.toolCallId);
    return isPermitted;
  }

  #isPermitted(call: Call): boolean {
    const { request, permissions } = this.#turn;
    const { kind, paths, title } = call;
    if (mayEdit(request.role)) {
      if (this.#bypass) return !EDITING.includes(kind) || paths.every((path) => permissions.mayEditUnasked(path));
      if (kind === "execute") return permissions.mayRun(commandOf(call));
      if (EDITING.includes(kind)) return paths.every((path) => permissions.mayEdit(path));
    }
    if (request.runsCommands && kind === "execute") return permissions.mayRun(commandOf(call));
    const isInside = paths.every((path) => pathWithin(request.cwd, resolve(request.cwd, path)) !== null);
    return (isInside && LOOKING.includes(kind)) || permissions.refuse("use", title || kind);
  }

  #onToolCall(report: z.infer<typeof toolCall>): void {
    const { toolCallId: id, status, content } = report;
    const call = this.#merge(report);
    // A pending call may be one that the model never finishes writing.
    if (status === "in_progress") this.#turn.toolStarted(id);
    if (status !== "completed" && status !== "failed") return;
    this.#calls.delete(id);
    const { kind, title, paths, written } = call;
    this.#turn.toolEnded(id, {
      tool: kind || "other",
      input:
        kind === "execute" ? commandOf(call) : (call.input ?? { path: paths[0], title, ...(written && { written }) }),
      output: content.map((part) => part.content.text).join("\n"),
      error: status === "failed",
      edits: EDITING.includes(kind) || (kind === "execute" && seemsToEdit(commandOf(call))),
    });
  }

  #merge({ toolCallId: id, kind, title, rawInput, locations, content }: z.infer<typeof toolCall>): Call {
    const known = this.#calls.get(id);
    const paths = [...locations, ...content].map(({ path }) => path).filter(Boolean);
    const call = {
      kind: kind || known?.kind || "",
      title: title || known?.title || "",
      input: rawInput ?? known?.input,
      paths: paths.length > 0 ? paths : (known?.paths ?? []),
      written: content.map(({ newText }) => newText).join("") || known?.written || "",
    };
    if (known || this.#calls.size < MOST_OPEN_TOOLS) this.#calls.set(id, call);
    return call;
  }
}

/** Gemini gives a command only as the call's title. */
function commandOf({ input, title }: Call): string {
  return typeof input?.command === "string" ? input.command : title;
}
