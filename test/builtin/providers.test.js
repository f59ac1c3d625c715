import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { runJob, useTools } from "./job.js";
import { call, say } from "./mock-model.js";

const DONE = say("Done.");
const budget = (budget_tokens) => ({ type: "enabled", budget_tokens });
const geminiThinks = (thinkingConfig) => ({ generationConfig: { thinkingConfig } });

describe("effort", () => {
  test.each([
    [
      "anthropic",
      "anthropic:claude-sonnet-5-5",
      "low",
      { thinking: { type: "adaptive" }, output_config: { effort: "low" } },
    ],
    ["anthropic", "anthropic:claude-opus-4-6", undefined, { thinking: { type: "adaptive" } }],
    ["anthropic", "anthropic:claude-haiku-4-5", "medium", { thinking: budget(8000) }],
    ["openai", "openai:gpt-5.4", undefined, { reasoning: { effort: "medium" } }],
    ["openai", "openai:gpt-5.4", "high", { reasoning: { effort: "high" } }],
    ["google", "google:gemini-3.8-flash", "low", geminiThinks({ thinkingLevel: "low" })],
    ["google", "google:gemini-2.5-pro", "high", geminiThinks({ thinkingBudget: 24_000 })],
    ["zai", "zai:glm-5.3", undefined, { thinking: { type: "enabled", clear_thinking: false }, tool_stream: true }],
    ["zai", "zai:glm-4.7", "low", { thinking: { type: "disabled" } }],
    ["compatible", "openai-compatible:coder", "high", { reasoning_effort: "high" }],
  ])("at %s, %s is asked for %s in its own words", async (provider, model, effort, fields) => {
    const { requests } = await runJob([DONE], {
      provider,
      role: "explorer",
      settings: { model, efforts: { explorer: effort } },
    });
    expect(requests[0].body).toMatchObject(fields);
  });

  test.each([
    ["openai", "openai:gpt-4.1", "high"],
    ["anthropic", "anthropic:claude-haiku-4-5", undefined],
    ["compatible", "openai-compatible:coder", undefined],
  ])("at %s, %s is sent none for %s", async (provider, model, effort) => {
    const { requests } = await runJob([DONE], { provider, role: "explorer", settings: { model, effort } });
    expect(requests[0].raw).not.toMatch(/effort|thinking/);
  });
});

describe("web search", () => {
  test.each([
    ["anthropic", { type: "web_search_20250305" }],
    ["openai", { type: "web_search" }],
    ["google", { googleSearch: {} }],
    ["zai", { type: "web_search", web_search: { enable: true } }],
  ])("at %s is the provider's own, in a call that is paid for", async (provider, tool) => {
    const script = [call("web_search", { question: "Which zod is current?" }), say("Zod 4."), DONE];
    const { requests, outputs, usage } = await runJob(script, {
      provider,
      role: "researcher",
      settings: { web_search: true },
    });
    expect(requests[1].body.tools).toMatchObject([tool]);
    expect(outputs).toEqual(["Zod 4."]);
    expect(usage[1].costUsd - usage[0].costUsd).toBeCloseTo(0.01, 5);
  });

  test("is off unless it is asked for", async () => {
    const { requests } = await runJob([DONE], { provider: "anthropic", role: "researcher" });
    expect(JSON.stringify(requests[0].body.tools)).not.toContain("web_search");
  });
});

describe("a proxy", () => {
  /** It leads every tunnel to one port of this machine. */
  async function proxyTo(port, variable) {
    const tunnels = [];
    const server = createServer().on("connect", ({ url }, client) => {
      tunnels.push(url);
      if (!port()) return client.end("HTTP/1.1 200 OK\r\n\r\n");
      const far = connect(port(), "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
      for (const socket of [client, far]) socket.on("error", () => {});
      client.pipe(far).pipe(client);
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    for (const name of Object.keys(process.env).filter((each) => /proxy/i.test(each))) vi.stubEnv(name, undefined);
    vi.stubEnv(variable, `http://127.0.0.1:${server.address().port}`);
    onTestFinished(() => void (vi.unstubAllEnvs() && server.close()));
    return tunnels;
  }

  test("that HTTPS_PROXY names carries the calls to a provider", async () => {
    const tunnels = await proxyTo(() => null, "HTTPS_PROXY");
    const stop = new AbortController();
    const settings = { base_url: "https://model.test/v1" };
    await runJob([], { settings, role: "explorer", signal: stop.signal, onActivity: () => stop.abort() });
    expect(tunnels).toContain("model.test:443");
  });

  test("carries the pages that are fetched, and no call to this machine's own model", async () => {
    const site = createServer((_, response) => response.end("Hello"));
    await once(site.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => site.close());
    const tunnels = await proxyTo(() => site.address().port, "HTTP_PROXY");
    const { outputs } = await useTools([["fetch", { url: "http://docs.test/" }]], {
      role: "researcher",
      settings: { fetch: ["docs.test"] },
    });
    expect({ outputs, tunnels }).toEqual({ outputs: ["Hello"], tunnels: ["docs.test:80"] });
  });
});
