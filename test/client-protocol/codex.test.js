import { expect, onTestFinished, test, vi } from "vitest";
import { job } from "./support/job.js";

const BEGIN = [{ readAll: true }, { type: "thread.started", thread_id: "talk-1" }];
const item = (id, fields) => ({ type: "item.completed", item: { id, ...fields } });
const says = (text) => item("m", { type: "agent_message", text });
const completed = (input_tokens) => ({ type: "turn.completed", usage: { input_tokens, output_tokens: 5 } });

test("the last message is the result, warnings are no failure, and the schema has no optional field", async () => {
  const moves = [
    says('{"verdict":"approve"}'),
    { type: "error", message: "rate limit is near" },
    says('{"verdict":"revise"}'),
  ];

  const { outcome, box } = await job("codex", [[...BEGIN, ...moves, completed(10)]], { role: "reviewer" });

  expect(outcome).toMatchObject({ kind: "finished", result: { verdict: "revise" } });
  const schema = JSON.parse(box.read("result-schema.json", box.env.TMPDIR));
  expect(schema).toMatchObject({ required: Object.keys(schema.properties), additionalProperties: false });
});

test("a resumed thread reports only its new tokens", async () => {
  const { session } = (await job("codex", [[...BEGIN, completed(100)]])).outcome;

  const { usage, started } = await job("codex", [[...BEGIN, completed(130)]], { session });

  expect(started[0].args.slice(-3)).toEqual(["resume", "talk-1", "-"]);
  expect(usage).toEqual([{ inputTokens: 30, outputTokens: 0, costUsd: null, billed: false }]);
});

test("many edits of one file are no loop", async () => {
  const edit = { type: "file_change", status: "completed", changes: [{ path: "a.js" }] };
  const edits = Array.from({ length: 30 }, (_, index) => item(`item_${index}`, edit));

  const { outcome, started } = await job("codex", Array(2).fill([...BEGIN, ...edits, completed(1)]));

  expect({ kind: outcome.kind, starts: started.length }).toEqual({ kind: "finished", starts: 1 });
});

test("exit code 0 without a completed turn is a failure", async () => {
  expect((await job("codex", [[...BEGIN, says("done")]])).outcome.kind).toBe("failed");
});

const RETRY = { type: "error", message: "Reconnecting... 1/5 (last status: 429 Too Many Requests)" };

test("after one 429, a model may think for as long as it may be silent", async () => {
  // Pawl's clock runs a hundred times as fast as the client's.
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] });
  const fast = setInterval(() => vi.advanceTimersByTime(1000), 10);
  onTestFinished(() => vi.useRealTimers() && clearInterval(fast));
  const moves = [...BEGIN, RETRY, { sleepMs: 1000 }, says("done"), completed(1)];

  expect((await job("codex", [moves], { silenceMs: 1e9 })).outcome.kind).toBe("finished");
});

test("silence that follows an error is the provider's", async () => {
  const { outcome } = await job("codex", [[...BEGIN, says("so"), RETRY, { hang: true }]], { silenceMs: 4000 });

  expect(outcome.kind).toBe("unavailable");
});

test("with an API key, tokens are billed at the model's price", async () => {
  const moves = [
    ...BEGIN,
    { type: "turn.completed", usage: { input_tokens: 3e6, cached_input_tokens: 2e6, output_tokens: 1e5 } },
  ];

  const { usage } = await job("codex", [moves], { settings: { model: "gpt-5.4" }, env: { CODEX_API_KEY: "made-up" } });

  expect(usage).toMatchObject([{ costUsd: expect.closeTo(2.5 + 0.5 + 1.5), billed: true }]);
});
