import { describe, expect, test } from "vitest";
import { textEndpoint, visionEndpoint, whyUnreachable } from "../../src/agents/builtin/model/endpoint.ts";
import { priced } from "../../src/agents/prices.ts";
import { runJob } from "./job.js";
import { call, KEY, PROVIDERS, say } from "./mock-model.js";

const DONE = say("Done.");
const FINISHED = { kind: "finished", result: { summary: "Done." } };
const halfWrite = (more) => call("write", { path: "half.txt", content: `${"x".repeat(30)}@${"x".repeat(90)}` }, more);

describe.each(Object.keys(PROVIDERS))("through the SDK for %s", (provider) => {
  test("a wrong key is not tried twice", async () => {
    const { outcome } = await runJob([{ status: 401 }], { provider });
    expect(outcome).toEqual({ kind: "unusable", reason: expect.stringMatching(/401.*MODEL_PASS/) });
  });

  test("a long Retry-After makes the agent unavailable until then", async () => {
    const asked = Date.now();
    const { outcome } = await runJob([{ status: 429, headers: { "retry-after": "7200" } }], { provider });
    expect(outcome.kind).toBe("unavailable");
    expect(outcome.until).toBeGreaterThanOrEqual(asked + 7_200_000);
    expect(outcome.until).toBeLessThanOrEqual(Date.now() + 7_200_000);
  });

  test("a call that a reset cuts in half never runs", async () => {
    const { outcome, results } = await runJob([halfWrite({ cutAt: "@", reset: true }), DONE], { provider });
    expect({ outcome, results }).toEqual({ outcome: FINISHED, results: [] });
  });

  test("a hang passes the job on, before the first byte or after it", async () => {
    const replies = [{ hang: true }, halfWrite({ cutAt: "@", hang: true })];
    const { outcome, results } = await runJob(() => replies.shift(), { provider, silenceMs: 100 });
    expect(outcome).toEqual({
      kind: "unavailable",
      until: expect.any(Number),
      reason: expect.stringContaining("silent"),
    });
    expect(results).toEqual([]);
  });

  test("a filtered reply is no result, whatever it holds", async () => {
    const { outcome } = await runJob([say('{"verdict":"approve"}', { finish: "content_filter" })], {
      provider,
      role: "reviewer",
    });
    expect(outcome).toMatchObject({ kind: "failed", reason: expect.stringContaining("content filter") });
  });
});

describe("a provider's refusal", () => {
  test.each([
    ["openai", 429, { code: "insufficient_quota", message: "You exceeded your current quota" }, "unavailable"],
    ["anthropic", 400, { message: "Your credit balance is too low to access the API" }, "unavailable"],
    ["zai", 429, { code: "1113", message: "Insufficient balance or no resource package" }, "unavailable"],
    ["google", 429, { details: [{ retryDelay: "900s" }] }, "unavailable"],
    ["google", 400, { message: "API key not valid. Please pass a valid API key." }, "unusable"],
    ["compatible", 404, { message: "no such model" }, "unusable"],
    ["compatible", 400, { message: "tools are not supported" }, "unusable"],
    ["compatible", 400, { message: "request (1122 tokens) exceeds the available context size (256 tokens)" }, "failed"],
    ["anthropic", 400, { message: "prompt is too long: 250000 tokens > 200000 maximum" }, "failed"],
  ])("from %s, %i %j, is not retried", async (provider, status, error, kind) => {
    expect((await runJob([{ status, error }], { provider })).outcome.kind).toBe(kind);
  });

  test("with a short Retry-After is waited out", async () => {
    const { outcome, requests } = await runJob([{ status: 429, headers: { "retry-after": "1" } }, DONE]);
    expect(outcome).toEqual(FINISHED);
    expect(requests[1].at - requests[0].at).toBeGreaterThan(950);
  });

  const again = (count, status) => Array(count).fill({ status, headers: { "retry-after": "0" } });

  test.each([
    [529, 6],
    [500, 5],
  ])("with %i, again and again, passes a new job on", async (status, tries) => {
    expect((await runJob(again(tries, status))).outcome.kind).toBe("unavailable");
  });

  test("that lasts does not cost a job its conversation", async () => {
    const { outcome, requests } = await runJob([call("ls", {}), ...again(15, 529), DONE]);
    expect(outcome).toEqual(FINISHED);
    expect(requests.at(-1).body.messages.at(-1).role).toBe("tool");
  });

  test("of one request, by a model that has taken others, fails the job", async () => {
    expect((await runJob([call("ls", {}), { status: 400 }])).outcome.kind).toBe("failed");
  });

  test("by a reset before any reply is retried", async () => {
    expect((await runJob([{ reset: true }, DONE])).outcome).toEqual(FINISHED);
  });

  test.each([
    ["a wait", { status: 429, headers: { "retry-after": "59" } }],
    ["a hang", { hang: true }],
  ])("does not hold up an interruption during %s", async (_, reply) => {
    const stop = new AbortController();
    const script = [() => setTimeout(() => stop.abort(), 50) && reply];
    expect((await runJob(script, { signal: stop.signal })).outcome.reason).toBe("it was interrupted");
  });
});

describe("usage", () => {
  test.each([
    ["anthropic", {}, { costUsd: expect.closeTo(0.45), billed: true }],
    ["anthropic", { model: "anthropic:claude-sonnet-5-5" }, { costUsd: expect.closeTo(0.3), billed: true }],
    ["zai coding", { model: "zai:glm-5.3" }, { costUsd: expect.closeTo(0.184), billed: false }],
    [
      "compatible",
      { model: "openai-compatible:gpt-5", price: undefined },
      { costUsd: expect.closeTo(0.225), billed: true },
    ],
    ["compatible", { api_key_env: undefined, price: undefined }, { costUsd: null, billed: false }],
    ["openai", { price: { input: 2, output: 10 } }, { costUsd: 0.3, billed: true }],
  ])("on %s with %j is priced", async (provider, settings, expected) => {
    const { usage } = await runJob([say("Done.", { tokens: [1e5, 1e4] })], { provider, settings });
    expect(usage).toEqual([{ inputTokens: 1e5, outputTokens: 1e4, ...expected }]);
  });

  test("counts cached tokens at their own price", () => {
    const tokens = { input: 150_000, output: 0, cacheRead: 50_000, cacheWrite: 50_000 };
    const billing = { model: "claude-sonnet-4-5-20250929", provider: "anthropic", billed: true };
    expect(priced(tokens, billing, {}).costUsd).toBeCloseTo((3 + 0.3 + 3.75) / 20);
  });

  test("of a billed model that only looks familiar is counted at the high price, which is said once", async () => {
    const script = [call("ls", {}, { tokens: [1e5, 1e4] }), DONE];
    const { usage, warnings } = await runJob(script, {
      provider: "anthropic",
      role: "explorer",
      settings: { model: "anthropic:claude-sonnet-4-99" },
    });
    expect(usage[0]).toMatchObject({ costUsd: 2.25, billed: true });
    expect(warnings).toEqual([expect.stringMatching(/claude-sonnet-4-99 is unknown.*\$15 in and \$75 out/)]);
  });

  test("past the budget pauses a job that has more to do, and not one that is done", async () => {
    const onUsage = () => false;
    expect((await runJob([call("ls", {})], { onUsage })).outcome).toEqual({ kind: "paused" });
    expect((await runJob([DONE], { onUsage })).outcome).toEqual(FINISHED);
  });
});

describe("an endpoint", () => {
  const urlOf = (settings, env) => textEndpoint(settings, settings.model, { ZAI_API_KEY: KEY, ...env }).url;

  test("of Z.ai's is chosen by base_url, then the environment, then `endpoint`", () => {
    const coding = { model: "zai:glm-4.7", endpoint: "coding" };
    expect(urlOf({ model: "zai:glm-4.7" })).toBe("https://api.z.ai/api/paas/v4");
    expect(urlOf(coding)).toBe("https://api.z.ai/api/coding/paas/v4");
    expect(urlOf(coding, { ZAI_BASE_URL: "http://a.test/v4" })).toBe("http://a.test/v4");
    expect(urlOf({ ...coding, base_url: "http://b.test/" }, { ZAI_BASE_URL: "http://a.test" })).toBe("http://b.test");
    expect(urlOf({ model: "anthropic:x", base_url: "http://a.test/proxy" })).toBe("http://a.test/proxy/v1");
  });

  test("never gets the key of another", () => {
    const settings = { model: "openai-compatible:a:7b", base_url: "http://a.test", api_key_env: "A" };
    const env = { A: "a", ZAI_API_KEY: "z", OPENAI_API_KEY: "o" };
    const vision = (name, more) => visionEndpoint({ ...settings, ...more }, name, env);
    expect(textEndpoint(settings, settings.model, env)).toMatchObject({ id: "a:7b", key: "a" });
    expect(vision("zai:glm-4.6v")).toMatchObject({ url: "https://api.z.ai/api/paas/v4", key: "z" });
    expect(vision("openai-compatible:v", { vision_base_url: "http://b.test" }).key).toBeUndefined();
  });

  test.each([
    [{ model: "gpt-5" }, "<provider>:<model>"],
    [{ model: "antropic:claude" }, "Did you mean"],
    [{ model: "openai-compatible:coder" }, "needs a `base_url`"],
    [{ model: "openai-compatible:a", base_url: "http://a.test", web_search: true }, "has none"],
    [{ model: "openai:gpt-5", base_url: "localhost:8080" }, "not an http"],
    [{ model: "openai:gpt-5", base_url: "http://a.test", api_key_env: "MINE" }, "MINE is not set"],
    [{ model: "openai:gpt-5", base_url: "http://a.test", models: { coder: "google:g" } }, "GEMINI_API_KEY is not set"],
  ])("of %j cannot be used", (settings, why) => {
    expect(whyUnreachable(settings, {})).toContain(why);
  });

  test.each(Object.keys(PROVIDERS))("of %s needs no key at a URL of the user's own", async (provider) => {
    const { outcome, requests } = await runJob([DONE], { provider, settings: { api_key_env: undefined } });
    expect(outcome).toEqual(FINISHED);
    expect(JSON.stringify(requests[0].headers)).not.toContain(KEY);
  });
});
