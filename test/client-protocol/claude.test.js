import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { isAlive } from "../support/sandbox.js";
import { job } from "./support/job.js";

const begin = (apiKeySource = "ANTHROPIC_API_KEY") => [
  { readAll: true },
  { type: "system", subtype: "init", session_id: "talk-1", apiKeySource },
];
const result = (fields) => ({
  type: "result",
  subtype: "success",
  result: "done",
  usage: { input_tokens: 10, cache_read_input_tokens: 90, output_tokens: 5 },
  total_cost_usd: 0.25,
  ...fields,
});
const says = (id, block) => ({
  type: "assistant",
  message: { id, model: "claude-sonnet-4-5", content: [block], usage: { input_tokens: 7 } },
});
const call = (id, command) => says(id, { type: "tool_use", id, name: "Bash", input: { command, description: id } });
const answer = (id) => ({
  type: "user",
  message: { content: [{ type: "tool_result", tool_use_id: id, content: "no" }] },
});
const loop = Array.from({ length: 5 }, (_, index) => [call(`t${index}`, "make"), answer(`t${index}`)]).flat();
const HANG = { hang: true };

test("the prompt goes in on stdin, and a coder that only says done has finished", async () => {
  const { outcome, usage, started } = await job("claude", [[...begin(), result()]], { env: { CLAUDECODE: "1" } });

  expect(outcome).toMatchObject({ kind: "finished", result: { summary: "done" } });
  expect(usage).toEqual([{ inputTokens: 100, outputTokens: 5, costUsd: 0.25, billed: true }]);
  expect(started[0].input[0]).toBe("Build it");
  expect(started[0].args.join(" ")).not.toMatch(/Build it|bypass|dangerously/);
  expect(started[0].env.CLAUDECODE).toBeUndefined();
});

test("a verdict given as text survives the client's reminder to use its tool", async () => {
  const moves = [
    ...begin(),
    says("m1", { type: "text", text: '{"verdict":"revise"}' }),
    { type: "user", isSynthetic: true, message: { content: [{ type: "text", text: "Call the tool" }] } },
    result({ result: "As I said." }),
  ];

  expect((await job("claude", [moves], { role: "reviewer" })).outcome.result).toEqual({ verdict: "revise" });
});

test("a resumed conversation reports only its new cost, which a subscription does not bill", async () => {
  const { session } = (await job("claude", [[...begin("none"), result()]])).outcome;

  const { usage, started } = await job("claude", [[...begin("none"), result({ total_cost_usd: 1 })]], { session });

  expect(started[0].args.join(" ")).toContain("--resume talk-1");
  expect(started[0].input.join("\n")).toContain("Your worktree is now");
  expect(usage).toEqual([{ inputTokens: 100, outputTokens: 5, costUsd: 0.75, billed: false }]);
});

test("what a job cost before it was put off is not counted again", async () => {
  const { session } = (await job("claude", [[...begin(), result()]])).outcome;
  const later = result({ total_cost_usd: 9, model_usage_since_last_result: { a: { costUSD: 1 }, b: { costUSD: 2 } } });

  expect((await job("claude", [[...begin(), later]], { session })).usage).toMatchObject([{ costUsd: 3 }]);
});

test("edits made through the shell between runs of a quiet check are no loop", async () => {
  const commands = Array.from({ length: 12 }, (_, index) => [`sed -i s/a/b/ file${index}.js`, "make"]).flat();
  const moves = commands.flatMap((command, index) => [call(`t${index}`, command), answer(`t${index}`)]);

  const { outcome, started } = await job("claude", Array(2).fill([...begin(), ...moves, result()]));

  expect({ kind: outcome.kind, starts: started.length }).toEqual({ kind: "finished", starts: 1 });
});

test("a conversation that is gone is begun afresh, in the same attempt", async () => {
  const { session } = (await job("claude", [[...begin(), result()]])).outcome;
  const gone = { type: "result", subtype: "error_during_execution", is_error: true, errors: ["No conversation found"] };

  const { outcome, usage, started } = await job(
    "claude",
    [
      [gone, { exit: 1 }],
      [...begin(), result()],
    ],
    { session },
  );

  expect(outcome.kind).toBe("finished");
  expect(started[1].args).not.toContain("--resume");
  expect(usage.map(({ costUsd }) => costUsd)).toEqual([0.25]);
});

test("a limit is read from an error, and never from work that speaks of one", async () => {
  const text = "Claude AI usage limit reached|1900000000";
  const [limited, working] = await Promise.all([
    job("claude", [[...begin(), result({ is_error: true, result: text }), { exit: 1 }]]),
    job("claude", [[...begin(), says("m1", { type: "text", text }), { stderr: "HTTP 429" }, result({ result: text })]]),
  ]);

  expect(limited.outcome).toMatchObject({ kind: "unavailable", until: 1_900_000_000_000 });
  expect(working.outcome.kind).toBe("finished");
});

test("a client that gives its result and never exits is ended with its children, and its work counts", async () => {
  const { outcome, started } = await job("claude", [[...begin(), result(), HANG]]);

  expect(outcome.kind).toBe("finished");
  expect(started[0].pids.filter(isAlive)).toEqual([]);
});

test("silence ends a client, but not while a tool runs", async () => {
  const moves = [...begin(), call("t1", "make test"), { sleepMs: 4500 }, answer("t1"), HANG];

  const { outcome, activity, usage } = await job("claude", [moves], { silenceMs: 4000 });

  expect(activity).toMatchObject([{ type: "tool", tool: "Bash", input: "make test" }]);
  expect(outcome).toMatchObject({ kind: "failed", reason: expect.stringContaining("limits.silence_minutes") });
  expect(usage).toMatchObject([{ inputTokens: 7, costUsd: expect.closeTo(21e-6, 8) }]);
});

test("a loop gets one nudge, and then a stop", async () => {
  const { outcome, started } = await job("claude", Array(3).fill([...begin(), ...loop, HANG]));

  expect(outcome).toMatchObject({ kind: "failed", reason: expect.stringContaining("stuck in a loop") });
  expect(started.map(({ input }) => input[0].slice(0, 17))).toEqual(["Build it", "You are in a loop"]);
});

test("a subscription that spends the task's tokens is paused, unless it has finished", async () => {
  const run = (...moves) => job("claude", [[...begin("none"), ...moves]], { withinBudget: false });

  expect((await run(call("t1", "make"), answer("t1"), HANG)).outcome).toEqual({ kind: "paused" });
  expect((await run(result())).outcome.kind).toBe("finished");
});

test("a flood and garbled events are passed over", async () => {
  const noise = [{ raw: "x".repeat(1 << 20), times: 40 }, { raw: '\n{"type":\n' }, { type: "assistant", message: 7 }];

  expect((await job("claude", [[...begin(), ...noise, result()]])).outcome.kind).toBe("finished");
});

test("a crash fails with the client's output, and a client that is missing or too old is unusable", async () => {
  const [crashed, old, missing] = await Promise.all([
    job("claude", [[...begin(), call("t1", "make"), { stderr: "out of memory" }, { exit: 9 }]]),
    job("claude", [[{ stderr: "error: unknown option '--json-schema'" }, { exit: 1 }]]),
    job("claude", [], { settings: { command: ["no-such-client"] } }),
  ]);

  expect(crashed.outcome).toMatchObject({ kind: "failed", detail: "out of memory\n" });
  expect(old.outcome).toMatchObject({ kind: "unusable", reason: expect.stringContaining("Update the client") });
  expect(missing.outcome).toMatchObject({ kind: "unusable", reason: expect.stringContaining("Install it") });
});

test("a sandbox's placeholders are removed, and real files of those names stay", async () => {
  const files = [
    { file: ".bashrc", content: "" },
    { file: ".gitignore", content: "dist\n" },
  ];

  const { box } = await job("claude", [[...begin(), ...files, result()]]);

  expect(readdirSync(box.root)).toEqual([".gitignore"]);
});

test.each([
  [
    "in words that Pawl has never seen",
    [...begin(), result({ is_error: true, result: "Gremlins" }), { exit: 1 }],
    "Gremlins",
  ],
  ["by a crash", [{ stderr: "Segmentation fault" }, { exit: 139 }], "Segmentation fault"],
])("a client that fails before the model has done anything, %s, is only unavailable", async (_, moves, words) => {
  expect((await job("claude", [moves])).outcome).toMatchObject({
    kind: "unavailable",
    reason: expect.stringContaining(words),
  });
});

test("a prompt that is too long is not waited out", async () => {
  const moves = [...begin(), result({ is_error: true, result: "Prompt is too long" }), { exit: 1 }];

  expect((await job("claude", [moves])).outcome.kind).toBe("failed");
});

test("a wait of minutes is sat out only where there is a conversation to lose", async () => {
  const retry = { type: "system", subtype: "api_retry", retry_delay_ms: 120_000, error_status: 529 };
  const [fresh, begun] = await Promise.all([
    job("claude", [[...begin(), retry, HANG]]),
    job("claude", [[...begin(), call("t1", "make"), answer("t1"), retry, result()]]),
  ]);

  expect({ fresh: fresh.outcome.kind, begun: begun.outcome.kind }).toEqual({ fresh: "unavailable", begun: "finished" });
});

test("the user's own --settings are kept beside Pawl's, and what their rules refuse is reported", async () => {
  const args = ["--settings", '{"model":"haiku","permissions":{"deny":["Edit(.env)"]}}'];
  const permission_denials = [{ tool_name: "Edit", tool_input: { file_path: ".env" } }];

  const { outcome, started, box } = await job("claude", [[...begin(), result({ permission_denials })]], {
    settings: { args },
    allow: ["just"],
  });

  expect(JSON.parse(box.read(started[0].args[started[0].args.lastIndexOf("--settings") + 1], "/"))).toMatchObject({
    model: "haiku",
    permissions: { deny: ["Edit(.env)"], allow: ["Bash(just)", "Bash(just *)"] },
  });
  expect(outcome).toMatchObject({ refused: ["edit `.env`"], denied: [] });
});
