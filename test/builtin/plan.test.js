import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { planOf, sandbox, until } from "../support/sandbox.js";
import { call, KEY, mockModel, PROVIDERS, say } from "./mock-model.js";

const APPROVE = say('It does what the step asks.\n\n```json\n{"verdict": "approve"}\n```');
const FINE = '{"summary": "Nothing to change"}';
const write = (path, content, more) => call("write", { path, content }, more);

function project(settings, { files = { "feature.md": planOf([]) }, ...config } = {}) {
  const box = sandbox({ files, config: { agents: { api: settings }, ...config } });
  box.env.MODEL_PASS = KEY;
  return box;
}

describe.each(Object.keys(PROVIDERS))("through the SDK for %s", (provider) => {
  test("a whole plan is built, reviewed and merged, despite faults", async () => {
    const mock = await mockModel([
      { status: 429, headers: { "retry-after": "0" } },
      write("half.txt", `${"x".repeat(30)}@${"x".repeat(90)}`, { cutAt: "@" }),
      write("one.txt", "1\n", { finish: "stop" }),
      say("Done."),
      call("read", { path: "one.txt" }),
      APPROVE,
      write("cut.txt", "half a fi", { finish: "length" }),
      call("bash", { command: "cat one.txt one.txt > two.txt; env" }),
      say("Done."),
      say("", { finish: "content_filter" }),
      APPROVE,
      APPROVE,
      say(FINE),
    ]);
    const box = project(mock.settings(provider), { files: { "feature.md": planOf([], [1]) }, checks: ["true"] });

    const run = await box.json("run", "feature.md", "--merge");

    expect(run, run.stderr).toMatchObject({ code: 0, data: { state: "complete", merged: true } });
    expect(run.data.steps.map(({ attempts }) => attempts)).toEqual([1, 1]);
    expect(box.files("main")).toEqual(["feature.md", "one.txt", "pawl.toml", "two.txt"]);
    expect(box.read("two.txt")).toBe("1\n1\n");
    expect(run.data.usage).toMatchObject({ input_tokens: 1100, output_tokens: 110 });
    for (const { path, headers, raw } of mock.requests) {
      expect(path).toBe(PROVIDERS[provider].path);
      expect(headers[PROVIDERS[provider].header]).toContain(KEY);
      expect(raw).not.toContain(KEY);
    }
    expect(run.stderr + readFileSync(join(box.root, ".git/pawl/state.db"), "latin1")).not.toContain(KEY);
  });

  test("a refused key stops a plan, and the same command finishes it through a reset and a hang", async () => {
    const half = (fault) => write("half.txt", `${"x".repeat(30)}@${"x".repeat(90)}`, { cutAt: "@", ...fault });
    const faults = [{ status: 401 }, half({ reset: true }), half({ hang: true })];
    const mock = await mockModel([...faults, write("one.txt", "1\n"), say("Done."), APPROVE, APPROVE, say(FINE)]);
    const box = project(mock.settings(provider), { checks: ["true"], limits: { silence_minutes: 0.05 } });

    const refused = await box.json("run", "feature.md", "--merge");
    const run = await box.json("run", "feature.md", "--merge");

    expect(refused).toMatchObject({ code: 1, issues: [{ message: expect.stringContaining("MODEL_PASS") }] });
    expect(run, run.stderr).toMatchObject({ code: 0, data: { merged: true, steps: [{ attempts: 1 }] } });
    expect(box.files("main")).toEqual(["feature.md", "one.txt", "pawl.toml"]);
  });
});

test("a goal goes through every role, each with its own model, and plain replies will do", async () => {
  const mock = await mockModel([
    say("Add a part."),
    say("There is only a README."),
    say("No research is needed."),
    say(planOf([])),
    APPROVE,
    write("part.txt", "1\n"),
    say("Done."),
    APPROVE,
    APPROVE,
    say(FINE),
  ]);
  const box = project(
    { ...mock.settings(), models: { explorer: "openai-compatible:cheap" } },
    { files: { README: "" } },
  );

  const run = await box.json("do", "Add a part", "--yes", "--merge");

  expect(run, run.stderr).toMatchObject({ code: 0, data: { merged: true } });
  expect(mock.requests.slice(0, 3).map(({ body }) => body.model)).toEqual(["coder", "cheap", "coder"]);
  expect(mock.requests[3].raw).toContain("There is only a README.");
});

test("a wrong key stops the run at the first call, and names its variable", async () => {
  const mock = await mockModel([{ status: 401, error: { message: `Incorrect API key: ${KEY}` } }]);
  const run = await project(mock.settings("openai")).pawl("run", "feature.md");
  expect(run.code).toBe(1);
  expect(run.stderr).toContain("Check the API key in MODEL_PASS");
  expect(run.stdout + run.stderr).not.toContain(KEY);
});

test("a missing key is said before a task is made", async () => {
  const box = project({ kind: "builtin", model: "anthropic:claude-sonnet-4-5" });
  const run = await box.pawl("run", "feature.md");
  expect(run).toMatchObject({ code: 1, stderr: expect.stringContaining("ANTHROPIC_API_KEY is not set") });
  expect(box.refs("refs/heads")).toEqual(["refs/heads/main"]);
});

test("the cost limit pauses a task between two calls, and its work is kept", async () => {
  const mock = await mockModel([write("one.txt", "1\n", { tokens: [2_000_000, 0] })]);
  const box = project({ ...mock.settings(), price: { input: 1, output: 1 } }, { limits: { cost_usd: 1 } });
  const run = await box.json("run", "feature.md");
  expect(run, run.stderr).toMatchObject({ code: 3, data: { usage: { cost_usd: 2 } } });
  expect(box.refs("refs/pawl").flatMap((ref) => box.files(ref))).toContain("one.txt");
});

test("a coder may spend past its share while the others report what they use", async () => {
  const asked = [];
  const mock = await mockModel(async ({ raw }) => {
    const turn = `${/Step (\d)/.exec(raw)[1]} ${raw.includes("Wrote") ? "ends" : "begins"}`;
    asked.push(turn);
    if (turn === "1 begins") await until(() => asked.includes("2 ends"));
    if (turn === "2 ends") await until(() => asked.includes("1 ends"));
    if (turn.endsWith("ends")) return say("Done.", { tokens: [1, 0] });
    return write(`${turn[0]}.txt`, "1\n", { tokens: [turn === "1 begins" ? 7000 : 1, 0] });
  });
  const settings = { ...mock.settings(), price: { input: 1000, output: 0 } };
  const files = { "feature.md": planOf([], []) };
  const box = project(settings, {
    files,
    limits: { cost_usd: 10 },
    roles: { reviewer: [], "final-reviewer": [], gardener: [] },
  });

  expect((await box.pawl("run", "feature.md")).code).toBe(0);
  expect(asked.sort()).toEqual(["1 begins", "1 ends", "2 begins", "2 ends"]);
});

test("an image that a plan links to is described once, for all the jobs that need it", async () => {
  const mock = await mockModel(({ body, raw }) => {
    if (body.model === "eyes") return say("A teal button.");
    if (!raw.includes('"name":"bash"')) return APPROVE;
    return raw.includes("Wrote") ? say("Done.") : write(`${/Step (\d)/.exec(raw)[1]}.txt`, "1\n");
  });
  const step = { lines: ["![the mockup](../art/sign%20in.png)"] };
  const files = { "plans/feature.md": planOf(step, step), "art/sign in.png": Buffer.from("\x89PNG pixels", "latin1") };
  const box = project({ ...mock.settings(), vision_model: "openai-compatible:eyes" }, { files });

  const run = await box.json("run", "plans/feature.md");

  expect(run.code, run.stderr).toBe(0);
  expect(mock.requests.filter(({ raw }) => raw.includes("image/png")).map(({ body }) => body.model)).toEqual(["eyes"]);
  expect(mock.requests.filter(({ raw }) => raw.includes("A teal button."))).toHaveLength(6);
});

test("doctor says when there is no sandbox", async () => {
  const box = project({ kind: "builtin", model: "openai-compatible:coder", base_url: "http://127.0.0.1/v1" });
  const { code, stdout } = await box.pawl("doctor");
  expect(code).toBe(0);
  expect(stdout).toMatch(
    process.platform === "darwin" ? /sandbox-exec/ : /not confined, since bubblewrap is not installed.*apt install/s,
  );
});
