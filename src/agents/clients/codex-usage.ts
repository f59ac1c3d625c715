import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { readIfPresent } from "../../system/files.ts";
import { codexBilledBy, codexHome } from "../billing.ts";
import { priced, shortCalls } from "../prices.ts";
import type { ClientSettings } from "../settings.ts";
import { amount, record, text } from "./fields.ts";
import type { Turn } from "./turn.ts";

/** Codex counts these from the start of the conversation. */
export const totals = record({ input_tokens: amount, cached_input_tokens: amount, output_tokens: amount });

const entry = record({ payload: record({ model: text, info: record({ total_token_usage: totals }) }) });

/**
 * Counts what Codex uses. Its events name no model, and give tokens only for a turn that completes. Its session file
 * has both all along, so that is read where it can be found.
 */
export class CodexUsage {
  readonly #turn: Turn;
  readonly #settings: ClientSettings;
  #file: string | undefined;
  #isComplete = false;

  constructor(turn: Turn, settings: ClientSettings) {
    this.#turn = turn;
    this.#settings = settings;
  }

  /** Before the process starts. A job that was put off added to the conversation, and that is already counted. */
  begin(): void {
    this.#increase(this.#read().used);
  }

  /** `given` is the count of a completed turn, which is the last word. */
  report(given?: ReturnType<typeof totals.parse>): void {
    if (this.#isComplete) return;
    this.#isComplete = given !== undefined;
    const { request } = this.#turn;
    const { model, used } = this.#read();
    const tokens = this.#increase(given ?? used);
    if (!tokens.input && !tokens.output) return;
    const { price, model: named } = this.#settings;
    const billing = { model: named ?? model, price, billed: codexBilledBy(request.env) !== undefined };
    this.#turn.used(priced(tokens, billing, request, shortCalls(tokens)));
  }

  #increase(now: ReturnType<typeof totals.parse>) {
    const { conversation } = this.#turn;
    return {
      input: conversation.increase("inputTokens", now.input_tokens),
      output: conversation.increase("outputTokens", now.output_tokens),
      cacheRead: conversation.increase("cachedTokens", now.cached_input_tokens),
      cacheWrite: 0,
    };
  }

  #read() {
    const { conversation, request } = this.#turn;
    const folder = join(codexHome(request.env), "sessions");
    if (conversation.id && existsSync(folder))
      this.#file ??= readdirSync(folder, { recursive: true, encoding: "utf8" }).find((name) =>
        name.endsWith(`${conversation.id}.jsonl`),
      );
    // The last line may be half written.
    const lines = (this.#file && readIfPresent(join(folder, this.#file))?.toString().split("\n").slice(0, -1)) || [];
    const last = (mark: string) =>
      entry.parse(JSON.parse(lines.findLast((line) => line.includes(mark)) ?? "{}")).payload;
    return { model: last('"type":"turn_context"').model, used: last('"total_token_usage":{').info.total_token_usage };
  }
}
