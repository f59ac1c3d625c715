import { expect, test } from "vitest";
import { job } from "./support/job.js";

const reply = (method, result) => [{ expect: method }, { respond: { result } }];
const hello = (agentCapabilities = {}) => reply("initialize", { protocolVersion: 1, agentCapabilities });
const begin = (can) => [...hello(can), ...reply("session/new", { sessionId: "talk-1" }), { expect: "session/prompt" }];
const update = (fields) => ({
  jsonrpc: "2.0",
  method: "session/update",
  params: { sessionId: "talk-1", update: fields },
});
const says = (text) => update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
const end = (stopReason = "end_turn") => ({ respond: { result: { stopReason } } });
const OPTIONS = ["allow_always", "allow_once", "reject_once"].map((kind) => ({ kind, optionId: kind, name: kind }));

const ASKS = {
  read: { kind: "read", locations: [{ path: "a.js" }] },
  edit: { kind: "edit", locations: [{ path: "a.js" }] },
  outside: { kind: "edit", locations: [{ path: "../a.js" }] },
  check: { kind: "execute", title: "Run the tests", rawInput: { command: "npm test 2>&1 | tail" } },
  other: { kind: "execute", title: "npm test && terraform apply -auto-approve" },
  mode: { kind: "switch_mode" },
};

test.each([
  [
    "coder",
    false,
    ["read", "edit", "check"],
    {
      denied: ["terraform apply"],
      refused: ["edit `../a.js`", "run `npm test && terraform apply -auto-approve`", "use `switch_mode`"],
    },
  ],
  ["coder", true, Object.keys(ASKS), { denied: [], refused: [] }],
  ["reviewer", true, ["read"], {}],
])("a %s with bypass_permissions = %s may do %j", async (role, bypass_permissions, permitted, refusals) => {
  const asks = Object.entries(ASKS).flatMap(([id, call]) => {
    const params = { sessionId: "talk-1", toolCall: { toolCallId: id, ...call }, options: OPTIONS };
    return [{ jsonrpc: "2.0", id, method: "session/request_permission", params }, { expect: "response" }];
  });

  const request = { role, allow: ["npm test"], settings: { bypass_permissions } };
  const { outcome, started } = await job("acp", [[...begin(), ...asks, end()]], request);

  const answers = started[0].input.slice(3).map((line) => JSON.parse(line));
  expect(answers.map(({ id, result }) => ({ id, answer: result.outcome.optionId }))).toEqual(
    Object.keys(ASKS).map((id) => ({ id, answer: permitted.includes(id) ? "allow_once" : "reject_once" })),
  );
  expect(outcome).toMatchObject({ kind: "finished", ...refusals });
});

test("the result is the last message, put together from its pieces", async () => {
  const look = update({ sessionUpdate: "tool_call", toolCallId: "t1", kind: "read", status: "completed" });
  const moves = [...begin(), says('{"verdict":"approve"}'), look, says('{"verd'), says('ict":"revise"}'), end()];

  const { outcome } = await job("acp", [moves], { role: "reviewer" });

  expect(outcome).toEqual({ kind: "finished", result: { verdict: "revise" } });
});

test("a loaded session's history is not taken for new work", async () => {
  const can = { loadSession: true };
  const { outcome, box } = await job("acp", [[...begin(can), end()]]);
  const load = [{ expect: "session/load" }, says('{"questions":["Old?"]}'), { respond: { result: null } }];

  const request = { session: outcome.session, cwd: box.root };
  const again = await job("acp", [[...hello(can), ...load, { expect: "session/prompt" }, end()]], request);

  expect(again.outcome).toMatchObject({ kind: "finished", result: undefined });
});

test("a session from another worktree is not carried on", async () => {
  const moves = [...begin({ loadSession: true }), end()];
  const { session } = (await job("acp", [moves])).outcome;

  const { outcome, started } = await job("acp", [moves, moves], { session });

  expect({ kind: outcome.kind, starts: started.length }).toEqual({ kind: "finished", starts: 1 });
});

test.each([
  ["its own turn limit", [...begin(), says("done"), end("max_turn_requests")], "failed"],
  ["a crash", [...begin(), says("done"), { exit: 3 }], "failed"],
  ["a 429", [...begin(), { respond: { error: { code: 429, message: "Try later" } } }], "unavailable"],
  ["a crash before the model has done anything", [...begin(), { exit: 3 }], "unavailable"],
  [
    "a lost network",
    [...begin(), says("so"), { respond: { error: { code: -32000, message: "fetch failed" } } }],
    "unavailable",
  ],
  [
    "a login that is refused, in any words",
    [
      ...hello(),
      { expect: "session/new" },
      { respond: { error: { code: -32000, message: "This client is no longer supported" } } },
    ],
    "unusable",
  ],
])("%s is no finished job", async (_, moves, kind) => {
  expect((await job("acp", [moves])).outcome.kind).toBe(kind);
});

test("the role's effort is chosen among the levels of the chosen model", async () => {
  const option = (id, category) => ({ id, category, name: id, type: "select", currentValue: "a", options: [] });
  const moves = [
    ...hello(),
    ...reply("session/new", { sessionId: "talk-1", configOptions: [option("model", "model")] }),
    ...reply("session/set_config_option", { configOptions: [option("variant", "thought_level")] }),
    ...reply("session/set_config_option", { configOptions: [] }),
    { expect: "session/prompt" },
    end(),
  ];

  const { started } = await job("acp", [moves], {
    settings: { model: "m", effort: "low", efforts: { coder: "high" } },
  });

  expect(JSON.parse(started[0].input[3]).params).toMatchObject({ configId: "variant", value: "high" });
});
