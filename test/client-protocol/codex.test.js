import { expect, test } from "vitest";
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

test("a 429 that the client gets over is no limit", async () => {
  const retry = { type: "error", message: "Reconnecting... 1/5 (last status: 429 Too Many Requests)" };

  expect((await job("codex", [[...BEGIN, retry, says("done"), completed(1)]])).outcome.kind).toBe("finished");
});
