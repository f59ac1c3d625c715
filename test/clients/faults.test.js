import { describe, expect, test } from "vitest";
import { processesOf } from "./support/harness.js";
import { build, NAMES, oneStep, warningsOf } from "./support/scenario.js";

const HOUR_MS = 3_600_000;
const error = (status, fields, headers) => ({ status, headers, body: { type: "error", error: fields } });

const SUBSCRIPTION = { ANTHROPIC_API_KEY: "", CLAUDE_CODE_OAUTH_TOKEN: "made-up-token" };

const WRONG_KEY = {
  claude: error(401, { type: "authentication_error", message: "invalid x-api-key" }),
  codex: error(401, { code: "invalid_api_key", message: "Incorrect API key provided" }),
  gemini: error(400, {
    code: 400,
    status: "INVALID_ARGUMENT",
    message: "API key not valid. Please pass a valid API key.",
  }),
  opencode: error(401, { code: "invalid_api_key", message: "Incorrect API key provided" }),
};

/** Each provider's answer to a subscription that is used up until `at`, in seconds, which is two hours away. */
const USED_UP = {
  claude: (at) =>
    error(
      429,
      { type: "rate_limit_error", message: "Error" },
      {
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
        "anthropic-ratelimit-unified-reset": String(at),
      },
    ),
  codex: (at) => error(429, { type: "usage_limit_reached", plan_type: "plus", resets_at: at }),
  gemini: () =>
    error(429, {
      code: 429,
      status: "RESOURCE_EXHAUSTED",
      message: "You have exhausted your capacity on this model. Your quota will reset after 2h0m0s.",
      details: [{ "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: "7200s" }],
    }),
  opencode: () => error(429, { message: "Usage limit reached. It will reset in 2 hours." }, { "retry-after": "7200" }),
};

/** The client is the first choice, and a stand-in the second. */
async function withFallback(name, replies, config) {
  const box = await oneStep(name, replies, config);
  box.configure({ agents: { spare: box.agent({}, "spare") }, roles: { ...box.config.roles, coder: [name, "spare"] } });
  return box;
}

async function expectFallback(box) {
  const run = await box.json("run", "feature.md");
  expect(run, run.stderr).toMatchObject({ code: 0, data: { steps: [{ attempts: 1 }] } });
  expect(box.calls("coder")).toHaveLength(1);
  const [warning] = await warningsOf(box);
  return Date.parse(/unavailable until (\S+Z)/.exec(warning)?.[1]);
}

/** Left alone, a client retries for minutes. */
function fewRetries(box, name) {
  box.env.CLAUDE_CODE_MAX_RETRIES = "0";
  if (name !== "gemini") return;
  const settings = JSON.parse(box.read(".gemini/settings.json", box.env.HOME));
  settings.general.maxAttempts = 1;
  box.write({ ".gemini/settings.json": JSON.stringify(settings) }, box.env.HOME);
}

describe.each(NAMES)("%s", (name) => {
  test("a usage limit passes the job on until the time that it names, and spends no attempt", async () => {
    const lifts = Date.now() + 2 * HOUR_MS;
    const box = await withFallback(name, () => [USED_UP[name](Math.round(lifts / 1000))]);
    if (name === "claude") Object.assign(box.env, SUBSCRIPTION);

    expect(Math.abs((await expectFallback(box)) - lifts)).toBeLessThan(HOUR_MS / 10);
  });

  test("an outage in the middle of a job passes it on, with the work so far, and spends no attempt", async () => {
    const down = error(500, { code: 500, type: "api_error", message: "Internal server error" }, { "retry-after": "0" });
    const box = await withFallback(name, (client) => [client.write("part.txt", "built\n"), down]);
    fewRetries(box, name);

    expect(await expectFallback(box)).toBeGreaterThan(0);
    expect(box.files("pawl/feature")).toContain("part.txt");
  });

  test("a wrong key is named, without a round of retries", async () => {
    const box = await oneStep(name, () => [WRONG_KEY[name]]);

    const run = await box.json("run", "feature.md");

    expect(run.code, run.stderr).toBe(1);
    expect(run.issues[0].message).toContain("its login or API key was refused");
    expect(box.model.requests.length).toBeLessThan(5);
  });

  test("a reset and half a tool call are got over, and the half is never run", async () => {
    const faults = [];
    const box = await oneStep(name, (client) => {
      faults.push([{ fault: "reset" }, { ...client.write("half.txt", "half\n"), cut: true }][faults.length]);
      return faults.at(-1) ? [faults.at(-1)] : [...build(client), client.result({})];
    });

    const run = await box.json("run", "feature.md");

    expect(run.code, run.stderr).toBe(0);
    expect(box.files("pawl/feature")).toEqual(["feature.md", "part.txt", "pawl.toml"]);
  });

  test("an interruption in the middle of a command leaves no process", async () => {
    const box = await oneStep(name, (client) => [client.shell("serve")], { allow: ["serve"] });
    box.script("serve", `setsid sleep 600 & echo up > "${box.out}/up"; sleep 600`);
    // Codex's sandbox lets a command write only to its worktree and the temporary folder.
    box.env.TMPDIR = box.out;

    const { child, done } = box.start(["run", "feature.md"]);
    await box.signal("up");
    child.kill("SIGINT");

    expect((await done).code).toBe(130);
    expect(processesOf(box)).toEqual([]);
  });
});

test("a model that hangs passes the job on", async () => {
  const box = await withFallback("claude", () => [{ fault: "hang" }], { limits: { silence_minutes: 0.1 } });

  await expectFallback(box);

  expect((await warningsOf(box))[0]).toContain("no sign of life");
});

test.each([
  ["server_is_overloaded", "at capacity"],
  ["usage_limit_reached", "spend cap"],
])("codex spends no attempt on %s", async (code, words) => {
  const headers = { "x-codex-rate-limit-reached-type": "workspace_member_usage_limit_reached" };
  const reply = code === "usage_limit_reached" ? error(429, { type: code }, headers) : error(503, { code });
  const box = await withFallback("codex", (client) => [client.write("part.txt", "built\n"), reply]);

  await expectFallback(box);

  expect((await warningsOf(box))[0]).toContain(words);
});

test("codex is left to go on over HTTP when a gateway refuses its WebSocket", async () => {
  const box = await oneStep("codex", build);
  box.model.webSocketStatus = 403;

  const run = await box.json("run", "feature.md");

  expect(run, run.stderr).toMatchObject({ code: 0, data: { steps: [{ attempts: 1 }] } });
  expect(await warningsOf(box)).toEqual([]);
});

describe("claude, on paid extra usage", () => {
  const headers = {
    "anthropic-ratelimit-unified-status": "rejected",
    "anthropic-ratelimit-unified-representative-claim": "seven_day",
    "anthropic-ratelimit-unified-reset": String(Math.round((Date.now() + 72 * HOUR_MS) / 1000)),
    "anthropic-ratelimit-unified-overage-status": "allowed",
  };

  test("is billed, and stopped by the cost limit within the job", async () => {
    const spend = (client) =>
      Array.from({ length: 100 }, (_, index) => ({ ...client.shell(`echo ${index}`), headers }));
    const box = await oneStep("claude", spend, { limits: { cost_usd: 0.02 } });
    Object.assign(box.env, SUBSCRIPTION);

    const run = await box.json("run", "feature.md");

    expect(run.code, run.stderr).toBe(3);
    expect(run.data.decisions[0].message).toContain("limits.cost_usd");
    expect(box.model.requests.length).toBeLessThan(50);
  });

  test("gets over a 529", async () => {
    const faults = [error(529, { type: "overloaded_error", message: "Overloaded" })];
    const box = await oneStep("claude", (client, { turn }) => {
      const [write, result] = build(client);
      return [{ ...write, headers }, (turn === 1 && faults.pop()) || { ...result, headers }];
    });
    Object.assign(box.env, SUBSCRIPTION);

    const run = await box.json("run", "feature.md");

    expect(run.code, run.stderr).toBe(0);
    expect(await warningsOf(box)).toEqual([expect.stringContaining("extra usage")]);
  });
});
