import { once } from "node:events";
import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";
import { WIRES } from "./wires.js";

/** Gemini CLI first asks a small model how hard the job is. */
const ROUTING = { text: JSON.stringify({ complexity_reasoning: "Hard", complexity_score: 90 }) };

/**
 * A model on loopback that speaks each client's API. `script(request)` gives its reply:
 *
 * - `{text}` or `{tool, input}`. With `cut: true`, the connection drops halfway through it.
 * - `{status, headers, body}`, an HTTP error.
 * - `{fault: "hang"}` or `{fault: "reset"}`.
 *
 * A request has `wire`, `tools` (their names), `prompts` (the user's texts, oldest first), `prompt` (the last of
 * them), `results` (of the tool calls since then), `turn` (how many those are), `images`, `path` and `body`.
 * `isPrompt` tells a prompt from the texts that clients add of their own.
 */
export async function mockModel(script, isPrompt) {
  const requests = [];
  const errors = [];
  const server = createServer(async (incoming, response) => {
    const path = new URL(incoming.url, "http://mock").pathname;
    const wire = Object.keys(WIRES).find((name) => WIRES[name].path.test(path));
    if (!wire || incoming.method !== "POST") return response.writeHead(404).end("{}");
    try {
      const request = { path, ...readRequest(wire, JSON.parse(await readText(incoming)), isPrompt) };
      // Clients also ask for such things as a title. They offer no tools then.
      if (path.endsWith(":generateContent")) return response.end(JSON.stringify(WIRES.gemini.events(ROUTING)[1][0]));
      if (request.tools.length === 0) return send(response, request, { text: "Untitled" });
      requests.push(request);
      const reply = await script(request);
      if (!reply)
        throw new Error(`The script has no reply for turn ${request.turn} of: ${request.prompt.slice(0, 80)}`);
      send(response, request, reply);
    } catch (error) {
      if (!incoming.aborted) errors.push(error);
      response.writeHead(400).end(JSON.stringify({ error: { message: error.message } }));
    }
  });
  // Codex first tries a WebSocket. After a 426 it goes on over HTTP at once, and after any other refusal in a while.
  server.on("upgrade", (_, socket) => {
    socket.on("error", () => {}).end(`HTTP/1.1 ${model.webSocketStatus} No\r\ncontent-length: 0\r\n\r\n`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  const model = { url: `http://127.0.0.1:${server.address().port}`, requests, errors, close, webSocketStatus: 426 };
  return model;
}

function readRequest(wire, body, isPrompt) {
  const parts = WIRES[wire].parts(body);
  const asks = ({ text }) => text !== undefined && isPrompt(text);
  const prompts = parts.filter(asks).map(({ text }) => text);
  const results = parts.slice(parts.findLastIndex(asks) + 1).flatMap(({ result }) => result ?? []);
  const images = parts.flatMap(({ image }) => image ?? []);
  const tools = WIRES[wire].tools(body) ?? [];
  return { wire, body, tools, prompts, prompt: prompts.at(-1) ?? "", results, turn: results.length, images };
}

function send(response, { wire, body }, reply) {
  if (reply.fault === "hang") return;
  if (reply.fault === "reset") return response.socket.resetAndDestroy();
  if (reply.status) {
    response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
    return response.end(JSON.stringify(reply.body));
  }
  const [first, rest] = WIRES[wire]
    .events(reply, body)
    .map((events) =>
      events.map((event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`),
    )
    .map((events) => events.join(""));
  response.writeHead(200, { "content-type": "text/event-stream", ...reply.headers });
  if (reply.cut) return response.write(first || rest.slice(0, rest.length / 3), () => response.destroy());
  response.end(first + rest + (wire === "chat" ? "data: [DONE]\n\n" : ""));
}
