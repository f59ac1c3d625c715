import { PassThrough, Readable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import * as z from "zod";
import type { Agent } from "../agent.ts";
import { resultFromText } from "../reply.ts";
import type { AcpSettings } from "../settings.ts";
import { type Dialect, dialectOf } from "./acp-dialects.ts";
import { AcpEvents } from "./acp-events.ts";
import { clientErrorOf, response, usageIn } from "./acp-responses.ts";
import { openSession } from "./acp-session.ts";
import { clientAgent } from "./client.ts";
import { withConfinedShell } from "./confined-shell.ts";
import { maybe, record, text } from "./fields.ts";
import { imagesOf } from "./images.ts";
import type { Ending, Turn } from "./turn.ts";

const notification = record({ method: text, params: record({ update: maybe(z.unknown()) }) });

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
    const { takesShell = false } = this.#dialect;
    const incoming = new PassThrough({ objectMode: true });
    const { stdin, ending } = turn.start({
      command: [...command, ...prepared.args, ...args],
      env: { ...(takesShell ? withConfinedShell(turn.request) : turn.request.env), ...prepared.env },
      confinesCommands: takesShell,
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
      .catch((error) => turn.fail(clientErrorOf(error, !this.#prompted && !turn.conversation.id)))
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
    const sessionId = await openSession(agent, can, turn, this.#settings);
    if (sessionId === null) return;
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
    const billed = this.#dialect.billedBy?.(turn.request.env) !== undefined;
    turn.used(usageIn(answer, { ...this.#settings, billed, hasOwnCost: this.#events.priced }, turn.request));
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
