import { createServer } from "node:http";
import { text as bodyOf } from "node:stream/consumers";
import { LLMock } from "@copilotkit/aimock";
import { expect, onTestFinished } from "vitest";

export const KEY = "made-up-key-0123456789";

/** Each provider's settings, the path of its calls, and the header that carries its key. */
export const PROVIDERS = {
  anthropic: { model: "anthropic:claude-sonnet-4-5", base: "/v1", path: "/v1/messages", header: "x-api-key" },
  openai: { model: "openai:gpt-5", base: "/v1", path: "/v1/responses", header: "authorization" },
  google: {
    model: "google:gemini-2.5-pro",
    base: "/v1beta",
    path: "/v1beta/models/gemini-2.5-pro:streamGenerateContent?alt=sse",
    header: "x-goog-api-key",
  },
  zai: { model: "zai:glm-4.7", base: "/api/paas/v4", path: "/api/paas/v4/chat/completions", header: "authorization" },
  "zai coding": {
    model: "zai:glm-4.7",
    base: "/api/coding/paas/v4",
    path: "/api/coding/paas/v4/chat/completions",
    header: "authorization",
  },
  compatible: { model: "openai-compatible:coder", base: "/v1", path: "/v1/chat/completions", header: "authorization" },
};

export const say = (text, more) => ({ text, ...more });
export const call = (name, input, more) => ({ calls: [[name, input]], ...more });

/**
 * A model on loopback. `script` is a list of replies, or a function from a request to one. A request with no reply,
 * or a reply that is never asked for, fails the test. aimock writes each provider's wire format, and this server
 * stands in front of it to record requests and to break connections. A reply is one of:
 *
 * - `{text, calls, reasoning, finish, tokens}`, with `cutAt` to end the stream after the event that holds that text, by a reset
 *   if `reset` is set, or to leave it open if `hang` is
 * - `{status, headers, error}`, `{hang: true}` or `{reset: true}`
 */
export async function mockModel(script) {
  const requests = [];
  const unscripted = [];
  const left = Array.isArray(script) ? [...script] : [];
  const wire = new LLMock({ port: 0, host: "127.0.0.1", chunkSize: 20 });
  const replyTo = (request) => {
    const next = Array.isArray(script) ? left.shift() : script;
    return typeof next === "function" ? next(request) : next;
  };
  const answer = async (incoming, response) => {
    const raw = await bodyOf(incoming);
    const request = { path: incoming.url, headers: incoming.headers, raw, body: JSON.parse(raw), at: Date.now() };
    const context = String(requests.push(request));
    const reply = await replyTo(request);
    if (!reply) unscripted.push(raw.slice(-500));
    if (!reply || reply.status) return refuse(response, reply ?? { status: 400 });
    if (reply.text === undefined && !reply.calls) return reply.reset && incoming.socket.resetAndDestroy();
    wire.addFixture({ match: { context }, response: fixtureOf(reply, request.path) });
    const path = request.path.endsWith("/chat/completions") ? "/v1/chat/completions" : request.path;
    const headers = { "content-type": "application/json", "x-aimock-context": context };
    send(response, await (await fetch(wire.url + path, { method: "POST", headers, body: raw })).text(), reply);
  };
  // A caller that has given up may leave at any point.
  const server = createServer((incoming, response) => answer(incoming, response).catch(() => response.destroy()));
  await Promise.all([wire.start(), new Promise((resolve) => server.listen(0, "127.0.0.1", resolve))]);
  onTestFinished(async () => {
    server.closeAllConnections();
    await Promise.all([new Promise((resolve) => server.close(resolve)), wire.stop()]);
    expect({ unscripted, left }).toEqual({ unscripted: [], left: [] });
  });
  const url = `http://127.0.0.1:${server.address().port}`;
  const settings = (provider = "compatible") => {
    const { model, base } = PROVIDERS[provider];
    const price = provider === "compatible" && { price: { input: 1, output: 1 } };
    return { kind: "builtin", model, base_url: url + base, api_key_env: "MODEL_PASS", ...price };
  };
  return { url, requests, settings };
}

function refuse(response, { status, headers, error }) {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  const body = { type: "error", code: status, status: "ERROR", message: "Refused", ...error };
  response.end(JSON.stringify({ type: "error", error: body }));
}

function fixtureOf({ text, calls, reasoning, finish, tokens: [input, output] = [100, 10] }, path) {
  const isGoogle = path.includes("GenerateContent");
  const toolCalls = calls?.map(([name, given]) => ({
    name,
    arguments: typeof given === "string" ? given : JSON.stringify(given),
  }));
  const ownWord = { "/v1/messages": "refusal", "/v1/responses": "length" }[path];
  const usage = isGoogle
    ? { promptTokenCount: input, candidatesTokenCount: output }
    : { prompt_tokens: input, completion_tokens: output, input_tokens: input, output_tokens: output };
  return {
    ...(text !== undefined && { content: text }),
    ...(toolCalls && { toolCalls }),
    ...(reasoning && { reasoning }),
    finishReason: (finish === "content_filter" && ownWord) || finish || (isGoogle ? "stop" : undefined),
    usage,
  };
}

function send(response, stream, { finish, cutAt, reset, hang }) {
  // aimock marks a response of OpenAI's as incomplete, but does not say why.
  const details = JSON.stringify({ reason: finish === "length" ? "max_output_tokens" : finish });
  const whole = stream.replaceAll('"status":"incomplete"', `$&,"incomplete_details":${details}`);
  response.writeHead(200, { "content-type": "text/event-stream" });
  if (!cutAt) return response.end(whole);
  // Google sends a call in one event, so there the cut falls inside it.
  const at = whole.indexOf(cutAt);
  const half = whole.slice(0, whole.includes('"candidates"') ? at : whole.indexOf("\n\n", at) + 2);
  response.write(half, () => hang || (reset ? response.socket.resetAndDestroy() : response.end()));
}
