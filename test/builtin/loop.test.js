import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ROLES } from "../../src/roles/roles.ts";
import { repoWithWorktree, runJob, useTools } from "./job.js";
import { call, say } from "./mock-model.js";

const DONE = say("Done.");
const lastOf = ({ body }) => JSON.stringify(body.messages.at(-1));

describe("a phase", () => {
  const LOOKING = "read ls glob grep git";
  const TOOLS = {
    coder: `${LOOKING} write edit bash`,
    gardener: `${LOOKING} write edit`,
    researcher: `${LOOKING} fetch`,
  };

  test.each(ROLES)("of the %s runs only the tools that it offers", async (role) => {
    const calls = [
      ["write", { path: "write.md", content: "x" }],
      ["edit", { path: "edit.md", edits: [{ old_string: "old", new_string: "x" }] }],
      ["bash", { command: "printf x > bash.md" }],
    ];
    const box = repoWithWorktree({ "edit.md": "old" });
    const { requests } = await useTools(calls, { box, role, settings: { fetch: true } });
    const offered = requests[0].body.tools.map((tool) => tool.function.name);
    expect(offered.join(" ")).toBe(TOOLS[role] ?? LOOKING);
    for (const [name] of calls) expect(box.read(`${name}.md`, box.cwd) === "x", name).toBe(offered.includes(name));
  });

  test("reads AGENTS.md, or else CLAUDE.md, but not through a link that leads out", async () => {
    const box = repoWithWorktree({ "AGENTS.md": "Use tabs.", "CLAUDE.md": "Use spaces." });
    const systemOf = async () => (await runJob([DONE], { box })).requests[0].body.messages[0].content;
    expect(await systemOf()).toMatch(/Use tabs\.$/);
    box.git("-C", box.cwd, "rm", "AGENTS.md");
    symlinkSync(join(box.root, "AGENTS.md"), join(box.cwd, "AGENTS.md"));
    expect(await systemOf()).toMatch(/Use spaces\.$/);
  });

  test("never takes a verdict from prose", async () => {
    const { outcome } = await runJob([say("I cannot approve this. Verdict: approve? No.")], { role: "reviewer" });
    expect(outcome).toEqual({ kind: "finished", result: undefined });
  });

  test("fails at its turn limit, after a warning", async () => {
    const script = [1, 2, 3, 4].map((n) => call("glob", { pattern: `${n}` }));
    const { outcome, requests } = await runJob(script, { settings: { max_turns: 4 } });
    expect(outcome).toEqual({ kind: "failed", reason: "it had not finished after 4 turns (max_turns)" });
    expect(lastOf(requests[1])).toContain("3 turns left");
  });

  test.each([
    ["length", "cut off"],
    ["tool_calls", "came to nothing"],
    ["unheard_of", "came to nothing"],
  ])("does not end on %s without a call, and does not go on for ever", async (finish, why) => {
    const { outcome } = await runJob(Array(4).fill(say('{"summary": "All done"}', { finish })));
    expect(outcome).toMatchObject({ kind: "failed", reason: expect.stringContaining(why) });
  });

  test("knows Z.ai's word for a filtered reply", async () => {
    const { outcome } = await runJob([say("Done.", { finish: "sensitive" })], { provider: "zai" });
    expect(outcome.reason).toContain("content filter");
  });

  test.each(["length", "stop"])(
    "runs the whole calls of a reply that ends in %s, and not the cut one",
    async (finish) => {
      const calls = [
        ["write", { path: "whole.txt", content: "x" }],
        ["write", '{"path": "cut.txt", "content": "x'],
      ];
      const { box, outputs, outcome } = await runJob([{ calls, finish }, DONE]);
      expect({ whole: box.read("whole.txt", box.cwd), cut: box.read("cut.txt", box.cwd) }).toEqual({
        whole: "x",
        cut: null,
      });
      expect(outcome.kind).toBe("finished");
      expect(outputs[1]).toContain("cut off");
    },
  );
});

describe("the loop guard", () => {
  const same = (count, reply) => Array(count).fill(reply);

  test("nudges once and then stops, even where long output is saved to a file", async () => {
    const { outcome, requests } = await runJob(same(8, call("bash", { command: "seq 20000; false" })));
    expect(outcome).toMatchObject({ kind: "failed", reason: expect.stringContaining("stuck in a loop") });
    expect(requests.map((request) => lastOf(request).includes("You are in a loop")).indexOf(true)).toBe(4);
  });

  test("lets a model that heeds the nudge finish, however many calls came in one reply", async () => {
    const { outcome, warnings } = await useTools(same(9, ["ls", {}]), { role: "explorer" });
    expect({ kind: outcome.kind, nudges: warnings.length }).toEqual({ kind: "finished", nudges: 1 });
  });

  test("sees edits that are made through the shell", async () => {
    const script = [1, 2, 3, 4, 5].map((n) => ({
      calls: [
        ["bash", { command: `echo ${n} > ${n}.txt` }],
        ["grep", { pattern: "old" }],
      ],
    }));
    const { outcome, warnings } = await runJob([...script, DONE], { settings: { sandbox: false } });
    expect({ kind: outcome.kind, warnings }).toEqual({ kind: "finished", warnings: [] });
  });
});

describe("the context", () => {
  const pages = (count) => Array.from({ length: count }, (_, n) => call("read", { path: "long.txt", offset: n + 1 }));
  const long = () =>
    repoWithWorktree({ "long.txt": Array.from({ length: 900 }, (_, n) => `line ${n} of the text`).join("\n") });

  test("only grows, under a fixed system prompt and tool list, with cache breakpoints", async () => {
    const script = [
      call("write", { path: "AGENTS.md", content: "New rules" }),
      call("ls", {}),
      call("glob", { pattern: "*" }),
      DONE,
    ];
    const bodies = (await runJob(script, { provider: "anthropic" })).requests.map(({ body }) => body);
    const plain = (messages) => JSON.stringify(messages, (key, value) => (key === "cache_control" ? undefined : value));
    for (const [turn, { system, tools, messages }] of bodies.entries()) {
      expect({ system, tools }).toEqual({ system: bodies[0].system, tools: bodies[0].tools });
      expect(system[0].cache_control).toEqual({ type: "ephemeral" });
      expect(plain(bodies.at(-1).messages.slice(0, messages.length))).toBe(plain(messages));
      const marked = messages.flatMap(({ content }, at) => (content.at(-1).cache_control ? at : []));
      expect(marked).toEqual(turn === 0 ? [0] : [2 * turn - 2, 2 * turn]);
    }
  });

  test("has one cache key at OpenAI, which is asked to store nothing", async () => {
    const { requests } = await runJob([call("ls", {}), DONE], { provider: "openai" });
    const [first, second] = requests.map(({ body }) => body);
    expect(first.prompt_cache_key).toBeTruthy();
    expect(second).toMatchObject({ prompt_cache_key: first.prompt_cache_key, store: false });
  });

  test("holds no half of a character", async () => {
    const { requests } = await runJob([DONE], { prompt: "\ud83d, \\ud83d and \ud83d\ude00" });
    expect(requests[0].body.messages[1].content).toBe("\ufffd, \\ud83d and \ud83d\ude00");
  });

  test("is compacted before it overflows, and what was dropped can still be read", async () => {
    const readBack = ({ raw }) => call("grep", { pattern: '"offset":1\\}', path: /in full: (\S+\.txt)/.exec(raw)[1] });
    const options = { box: long(), settings: { context_tokens: 10_000 } };
    const { outcome, requests, results } = await runJob([...pages(14), readBack, DONE], options);
    expect(outcome.kind).toBe("finished");
    expect(Math.max(...requests.map(({ raw }) => raw.length))).toBeLessThan(40_000);
    expect(results.at(-1)).toMatchObject({ error: false, output: expect.stringContaining("long.txt") });
    const { messages } = requests.at(-1).body;
    expect(messages[0]).toEqual(requests[0].body.messages[0]);
    expect(JSON.stringify(messages[1])).toMatch(/Do the job.*earlier turns/);
    const ids = messages.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id));
    expect(messages.flatMap(({ tool_call_id = [] }) => tool_call_id)).toEqual(ids);
  });

  test("sends Claude's thinking back until it is compacted, and none of it from before", async () => {
    const script = [...pages(14).map((reply, n) => ({ ...reply, reasoning: `thought ${n}` })), DONE];
    const options = {
      box: long(),
      provider: "anthropic",
      settings: { context_tokens: 20_000, max_output_tokens: 1000 },
    };
    const { requests } = await runJob(script, options);
    const thoughtsIn = ({ body }) =>
      body.messages.flatMap(({ content }) => content).flatMap(({ thinking }) => thinking ?? []);
    const at = requests.findIndex(({ raw }) => raw.includes("earlier turns"));
    expect(thoughtsIn(requests[at - 1])).toHaveLength(at - 1);
    expect(thoughtsIn(requests[at])).toEqual([]);
    expect(thoughtsIn(requests[at + 1])).toEqual([`thought ${at}`]);
  });

  test("is kept within bounds when one reply asks for too much", async () => {
    const calls = pages(12).flatMap((reply) => reply.calls);
    const { requests } = await useTools(calls, { box: long(), settings: { context_tokens: 10_000 } });
    expect(requests[1].raw.length).toBeLessThan(40_000);
  });

  test("shrinks when the provider says that it is too long", async () => {
    const tooLong = { status: 400, error: { message: "This model's maximum context length is 16384 tokens" } };
    const { outcome, requests } = await runJob([...pages(4), tooLong, DONE], { box: long() });
    expect(outcome.kind).toBe("finished");
    expect(requests[5].raw.length).toBeLessThan(requests[4].raw.length / 2);
  });
});

test("a coder whose model never calls a tool is told apart from one that does", async () => {
  const talks = await runJob([say("Well", { finish: "length" }), DONE], { settings: { sandbox: false } });
  const works = await useTools([["ls", {}]], { settings: { sandbox: false } });

  expect({ talks: talks.warnings, works: works.warnings }).toEqual({
    talks: [expect.stringContaining("chat template")],
    works: [],
  });
});
