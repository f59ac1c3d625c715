import type { ModelMessage, ToolResultPart, UserContent } from "ai";
import { clip } from "../../text/clip.ts";
import { oneLine } from "../../text/inert.ts";
import type { ModelInfo } from "./model/catalog.ts";
import type { Call, Prompt, Reply, ToolSpec } from "./model/stream.ts";
import { CHARS_PER_TOKEN, estimateTokens } from "./model/tokens.ts";

export type Parts = Exclude<UserContent, string>;

/** One reply, and all that was sent back in answer to it. */
export interface Turn {
  reply: Reply;
  results: { call: Call; text: string; error: boolean }[];
  /** Images that tools read, and any nudge. */
  followUp: Parts;
}

/** Shares of the context window. Compacting goes far below where it starts, so that the cache is seldom broken. */
const SHARE = { full: 0.75, recent: 0.25, notes: 0.1 };
/** Only Anthropic needs these. The others cache any prefix that stays the same. */
const BREAKPOINT = { anthropic: { cacheControl: { type: "ephemeral" } } };

interface Opening {
  system: string;
  tools: ToolSpec[];
  task: Parts;
}

/** A job's messages. They are only ever added to, except by compaction, which never touches the opening. */
export class Conversation {
  readonly #opening: Opening;
  readonly #outputTokens: number;
  /** Saves text where the model can read it, and gives the path. */
  readonly #keep: (text: string) => string;
  #windowTokens: number;
  #turns: Turn[] = [];
  #notes = "";
  /** The provider's count of tokens for each one of ours. */
  #scale = 1;

  constructor(opening: Opening, info: ModelInfo, keep: (text: string) => string) {
    this.#opening = opening;
    this.#windowTokens = info.contextTokens;
    this.#outputTokens = info.maxOutputTokens ?? 0;
    this.#keep = keep;
  }

  get prompt(): Prompt {
    const { system, tools, task } = this.#opening;
    const notes = `Your earlier turns were shortened to these notes, to save room. Carry on from them.\n\n${this.#notes}`;
    const messages: ModelMessage[] = [
      { role: "user", content: this.#notes ? [...task, { type: "text", text: notes }] : task },
      ...this.#turns.flatMap(messagesOf),
    ];
    // The last breakpoint writes the cache. The one before it is where the last call wrote.
    const marked = [messages.length - 1, messages.findLastIndex(({ role }) => role === "assistant") - 1];
    return {
      system: { role: "system", content: system, providerOptions: BREAKPOINT },
      tools,
      messages: messages.map((message, at) =>
        marked.includes(at) ? { ...message, providerOptions: BREAKPOINT } : message,
      ),
    };
  }

  add(turn: Turn): void {
    const counted = turn.reply.usage.inputTokens ?? 0;
    this.#scale = Math.min(Math.max(counted / estimateTokens(this.prompt), 1), 3);
    this.#turns.push(turn);
  }

  /** Compacts if the next call might not fit, and says whether it did. */
  makeRoom(): boolean {
    const window = this.#windowTokens;
    const limit = Math.min(window * SHARE.full, Math.max(window - this.#outputTokens, window / 2));
    return this.#tokens(this.prompt) > limit && this.#compact();
  }

  /** For when the provider says that the prompt does not fit. False if it cannot be made smaller. */
  shrink(): boolean {
    this.#windowTokens = Math.min(this.#windowTokens, this.#tokens(this.prompt) * SHARE.full);
    return this.#compact();
  }

  #compact(): boolean {
    const before = this.#tokens(this.prompt);
    let room = this.#windowTokens * SHARE.recent;
    const cut = this.#turns.findLastIndex((turn) => {
      room -= this.#tokens(messagesOf(turn));
      return room < 0;
    });
    if (cut < 0) return false;
    // The last turn stays whatever its size, since the model has yet to see its results.
    const old = this.#turns.splice(0, Math.min(cut + 1, this.#turns.length - 1));
    if (cut === old.length) this.#turns = this.#turns.map((turn) => this.#shortened(turn));
    this.#turns = this.#turns.map(withoutBoundThinking);
    if (old.length > 0) {
      const saved = `(Those turns in full: ${this.#keep(old.map(transcriptOf).join("\n\n"))})`;
      this.#notes = clip([this.#notes, ...old.flatMap(notesOf), saved].join("\n").trim(), this.#chars(SHARE.notes));
    }
    return this.#tokens(this.prompt) < before * 0.95;
  }

  #shortened(turn: Turn): Turn {
    const chars = Math.max(Math.floor(this.#chars(SHARE.recent) / turn.results.length), 400);
    const shorten = (text: string) =>
      text.length > chars ? `${clip(text, chars)}\n[The full text is in ${this.#keep(text)}]` : text;
    return { ...turn, results: turn.results.map((result) => ({ ...result, text: shorten(result.text) })) };
  }

  #tokens(part: unknown): number {
    return estimateTokens(part) * this.#scale;
  }

  #chars(share: number): number {
    return Math.floor((this.#windowTokens * share * CHARS_PER_TOKEN) / this.#scale);
  }
}

/** Claude binds each thinking block to all that came before it, and refuses the block once that has been rewritten. */
function withoutBoundThinking(turn: Turn): Turn {
  const { message } = turn.reply;
  if (!message || typeof message.content === "string") return turn;
  const content = message.content.filter((part) => !(part.type === "reasoning" && part.providerOptions?.anthropic));
  return { ...turn, reply: { ...turn.reply, message: { ...message, content } } };
}

function messagesOf({ reply, results, followUp }: Turn): ModelMessage[] {
  const answers = results.map(
    ({ call, text, error }): ToolResultPart => ({
      type: "tool-result",
      toolCallId: call.id,
      toolName: call.name,
      output: { type: error ? "error-text" : "text", value: text },
    }),
  );
  // Providers refuse a message that is empty or holds only reasoning, and some want the roles to alternate.
  const said = reply.text.trim() || answers.length > 0 ? reply.message : null;
  return [
    said ?? { role: "assistant", content: "(no reply)" },
    ...(answers.length > 0 ? [{ role: "tool" as const, content: answers }] : []),
    ...(followUp.length > 0 ? [{ role: "user" as const, content: followUp }] : []),
  ];
}

function notesOf({ reply, results }: Turn): string[] {
  const calls = results.map(
    ({ call, text, error }) =>
      `- ${call.name} ${oneLine(JSON.stringify(call.input), 160)} ${error ? "failed" : "gave"}: ${oneLine(text, 100)}`,
  );
  return reply.text.trim() ? [`You said: ${oneLine(reply.text, 600)}`, ...calls] : calls;
}

function transcriptOf({ reply, results }: Turn): string {
  return [reply.text, ...results.map(({ call, text }) => `> ${call.name} ${JSON.stringify(call.input)}\n${text}`)].join(
    "\n",
  );
}
