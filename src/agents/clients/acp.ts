import { PassThrough, Readable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import * as z from "zod";
import type { Usage } from "../../store/spending.ts";
import type { Agent } from "../agent.ts";
import { priced, shortCalls, tokensOf } from "../prices.ts";
import { resultFromText } from "../reply.ts";
import { type AcpSettings, effortFor } from "../settings.ts";
import { type Dialect, dialectOf } from "./acp-dialects.ts";
import { AcpEvents } from "./acp-events.ts";
import { clientAgent } from "./client.ts";
import type { ClientError } from "./client-error.ts";
import { amount, list, maybe, record, text } from "./fields.ts";
import { imagesOf } from "./images.ts";
import type { Ending, Turn } from "./turn.ts";

const notification = record({ method: text, params: record({ update: maybe(z.unknown()) }) });
const response = record({
  stopReason: text,
  usage: record({ inputTokens: amount, outputTokens: amount, cachedReadTokens: amount }),
  // Gemini names here the models that it chose.
  _meta: record({
    quota: record({ model_usage: list(record({ model: text, token_count: record({ input_tokens: amount }) })) }),
  }),
});
const errorData = record({ details: text, message: text });

const AUTH_REQUIRED = -32000;
const UNFINISHED: Record<string, string> = {
  max_tokens: "it ran out of tokens",
  max_turn_requests: "it reached its own limit of turns",
  refusal: "its model refused",
  cancelled: "it was cancelled",
};

/** Any agent that speaks the Agent Client Protocol on stdio. */
export function create(settings: AcpSettings): Agent {
  const dialect = dialectOf(settings.command);
  return clientAgent({
    login: dialect.login,
    // Agents tie a session to its folder.
    movable: false,
    listsCommands: !settings.bypass_permissions,
    run: (turn) => new AcpTurn(settings, dialect, turn).run(),
  });
}

class AcpTurn {
  readonly #settings: AcpSettings;
  readonly #dialect: Dialect;
  readonly #turn: Turn;
  readonly #events: AcpEvents;
  /** Updates that come before the prompt replay an earlier conversation. */
  #prompted = false;

  constructor(settings: AcpSettings, dialect: Dialect, turn: Turn) {
    this.#dialect = dialect;
    this.#settings = settings;
    this.#turn = turn;
    this.#events = new AcpEvents(turn, dialect, settings.bypass_permissions ?? false);
  }

  async run(): Promise<Ending> {
    const turn = this.#turn;
    const { command, args = [], bypass_permissions = false } = this.#settings;
    const prepared = this.#dialect.prepare(turn.request, bypass_permissions);
    const incoming = new PassThrough({ objectMode: true });
    const { stdin, ending } = turn.start({
      command: [...command, ...prepared.args, ...args],
      env: { ...turn.request.env, ...prepared.env },
      onEvent: (message) => {
        // Updates are read here, in order, so that none can be overtaken by the prompt's response.
        const { method, params } = notification.parse(message);
        if (method === acp.methods.client.session.update) this.#prompted && this.#events.read(params.update);
        else if ("id" in message && stdin.writable) incoming.write(message);
      },
      onLog: (line) => this.#events.readLog(line),
    });
    const writable = new WritableStream({ write: (message) => void stdin.write(`${JSON.stringify(message)}\n`) });
    const connection = acp
      .client({ name: "pawl" })
      .onRequest(acp.methods.client.session.requestPermission, ({ params }) => this.#answer(params))
      .connect({ readable: Readable.toWeb(incoming) as acp.Stream["readable"], writable });
    const talk = this.#talk(connection.agent)
      .catch((error) => turn.fail(clientErrorOf(error, !this.#prompted)))
      .finally(() => stdin.end());
    const ended = await ending;
    connection.close();
    await talk;
    return ended;
  }

  async #talk(agent: acp.ClientContext): Promise<void> {
    const turn = this.#turn;
    const { agentCapabilities: can = {} } = await agent.request("initialize", {
      protocolVersion: acp.PROTOCOL_VERSION,
      clientCapabilities: {},
    });
    const { sessionId, configOptions } = await this.#open(agent, can);
    const options = await this.#chooseModel(agent, sessionId, configOptions ?? []);
    if (!options) return;
    await this.#chooseEffort(agent, sessionId, options);
    this.#prompted = true;
    const prompt = promptFor(turn, can.promptCapabilities?.image ?? false);
    const answer = response.parse(await agent.request("session/prompt", { sessionId, prompt }));
    const { stopReason } = answer;
    turn.alive();
    const result = resultFromText(turn.request.role, this.#events.closeMessage());
    turn.finish(
      stopReason === "end_turn"
        ? { kind: "finished", result }
        : { kind: "failed", reason: UNFINISHED[stopReason] ?? `it stopped for the reason "${stopReason}"` },
    );
    turn.used(this.#usageIn(answer));
  }

  #usageIn({ usage: { inputTokens, outputTokens, cachedReadTokens }, _meta }: z.infer<typeof response>): Usage {
    if (this.#events.priced) return { inputTokens, outputTokens, costUsd: 0, billed: true };
    const { request } = this.#turn;
    const [main] = _meta.quota.model_usage.toSorted((a, b) => b.token_count.input_tokens - a.token_count.input_tokens);
    const { model = "", price } = this.#settings;
    const billed = price !== undefined || this.#dialect.billedBy?.(request.env) !== undefined;
    const tokens = tokensOf({ input: inputTokens, output: outputTokens, cacheRead: cachedReadTokens });
    return priced(tokens, { model: main?.model || model, price, billed }, request, shortCalls(tokens));
  }

  async #open(agent: acp.ClientContext, can: acp.AgentCapabilities): Promise<acp.NewSessionResponse> {
    const { request, conversation } = this.#turn;
    const place: acp.NewSessionRequest = { cwd: request.cwd, mcpServers: [] };
    const sessionId = conversation.id;
    if (sessionId) {
      const method = can.sessionCapabilities?.resume ? "session/resume" : "session/load";
      return { ...(await agent.request(method, { sessionId, ...place })), sessionId };
    }
    const session = await agent.request("session/new", place);
    if (can.loadSession || can.sessionCapabilities?.resume) conversation.id = session.sessionId;
    return session;
  }

  /** Gives the options that the model has, or null if it is refused. Older agents have a method for it, and newer ones an option. */
  async #chooseModel(
    agent: acp.ClientContext,
    sessionId: string,
    options: acp.SessionConfigOption[],
  ): Promise<acp.SessionConfigOption[] | null> {
    const { model } = this.#settings;
    const configId = options.find(({ category }) => category === "model")?.id;
    try {
      if (model && configId)
        return (
          (await agent.request("session/set_config_option", { sessionId, configId, value: model }))?.configOptions ?? []
        );
      if (model) await agent.request("session/set_model", { sessionId, modelId: model });
      return options;
    } catch (error) {
      const reason = `it refused the model "${model}" (${clientErrorOf(error).message}). Check \`model\` in pawl.toml`;
      this.#turn.finish({ kind: "unusable", reason });
      return null;
    }
  }

  /** An agent or a model that offers no such level keeps its own. */
  async #chooseEffort(agent: acp.ClientContext, sessionId: string, options: acp.SessionConfigOption[]): Promise<void> {
    const value = effortFor(this.#settings, this.#turn.request.role);
    const configId = options.find(({ category }) => category === "thought_level")?.id;
    if (value && configId)
      await agent.request("session/set_config_option", { sessionId, configId, value }).catch(() => {});
  }

  /** Permission is given one call at a time, since an agent may store "always" in the user's settings. */
  #answer({ toolCall, options }: acp.RequestPermissionRequest): acp.RequestPermissionResponse {
    const wanted = this.#events.permits(toolCall) ? "allow_once" : "reject_once";
    const optionId = options.find(({ kind }) => kind === wanted)?.optionId;
    return { outcome: optionId === undefined ? { outcome: "cancelled" } : { outcome: "selected", optionId } };
  }
}

function promptFor({ request, prompt }: Turn, seesImages: boolean): acp.ContentBlock[] {
  const text = `${prompt}\n\nWhen you have finished, end your last message with your result, as JSON.\n`;
  if (!seesImages && request.images.length > 0)
    request.onActivity({ type: "warning", text: "this agent takes no images, so they were left out" });
  const images = seesImages ? imagesOf(request) : [];
  return [
    { type: "text", text },
    ...images.map(({ mediaType, data }) => ({ type: "image" as const, mimeType: mediaType, data })),
  ];
}

/** Gemini gives an HTTP status as the error's code. The code for a missing login also serves for other errors of a prompt. */
function clientErrorOf(error: unknown, isOpening = true): ClientError {
  if (!(error instanceof acp.RequestError)) return { message: String(error) };
  const { details, message } = errorData.parse(error.data);
  const status =
    error.code === AUTH_REQUIRED && (isOpening || /auth/i.test(error.message))
      ? 401
      : error.code > 0
        ? error.code
        : null;
  return { message: [error.message, details || message].filter(Boolean).join(": "), status };
}
