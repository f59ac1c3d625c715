import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createAgent } from "../../src/agents/create.ts";
import { requestIn } from "../client-protocol/support/job.js";
import { planOf } from "../support/sandbox.js";
import { clientSandbox } from "./support/harness.js";
import { build, NAMES, oneStep, warningsOf } from "./support/scenario.js";
import { USAGE } from "./support/wires.js";

const CHECK = `const sum = require("fs").existsSync("sum.js") ? require("./sum.js")(2, 2) : 4;
console.log("2 + 2 gave " + sum);
process.exit(sum === 4 ? 0 : 1);
`;
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
/** What one call to the mock costs, where the client says. */
const CALL_USD = { claude: 0.005, opencode: 0.0025 };

/** Gets the first step wrong, mends it when it is shown the failure, and writes of rate limits in the second. */
function replies(client, { role, prompt }) {
  if (role === "gardener") return [client.result({ summary: "None" })];
  if (role !== "coder") return [client.result({ verdict: "approve", summary: "Fine" })];
  const done = client.result({ summary: "On HTTP 429 it says: You've hit your usage limit · resets 3pm (UTC)" });
  if (prompt.includes("2 + 2 gave 5")) return [client.shell("node mend.js"), client.shell("node check.js"), done];
  if (prompt.includes("Build part 2")) return [client.write("limits.txt", "429 Too Many Requests\n"), done];
  return [client.write("sum.js", "module.exports = (a, b) => a + b + 1;\n"), done];
}

describe.each(NAMES)("%s", (name) => {
  test("takes a plan through a repair, the reviews and the merge", async () => {
    const box = await clientSandbox([name], (request, client) => replies(client, request)[request.turn], {
      files: {
        "feature.md": planOf([], [1]),
        "check.js": CHECK,
        "mend.js": 'require("fs").writeFileSync("sum.js", "module.exports = (a, b) => a + b;\\n");\n',
      },
      config: { checks: ["node check.js"], allow: ["node mend.js"] },
    });
    const before = box.files("main");

    const run = await box.json("run", "feature.md", "--merge");

    expect(run, run.stderr).toMatchObject({ code: 0, data: { state: "complete", merged: true } });
    expect(run.data.steps).toMatchObject([
      { proven: true, attempts: 2 },
      { proven: true, attempts: 1 },
    ]);
    expect(box.files("main")).toEqual([...before, "limits.txt", "sum.js"].sort());
    expect(await warningsOf(box)).toEqual([]);

    const { requests } = box.model;
    const repair = requests.findLast(({ role, prompt }) => role === "coder" && prompt.includes("2 + 2 gave 5"));
    expect(repair.prompts, "the repair carries on the first conversation").toHaveLength(2);
    expect(repair.results[1], "the coder ran the check").toContain("2 + 2 gave 4");
    expect(requests.filter(({ role, prompts }) => role !== "coder" && prompts.length > 1)).toEqual([]);

    // OpenCode gives the tokens of a prompt's last call alone.
    const counted = name === "opencode" ? requests.filter(({ turn }) => turn === 0).length : requests.length;
    expect(run.data.usage).toMatchObject({
      input_tokens: counted * USAGE.input,
      output_tokens: counted * USAGE.output,
    });
    if (CALL_USD[name]) expect(run.data.usage.cost_usd).toBeCloseTo(requests.length * CALL_USD[name], 4);
    else expect(run.data.usage.cost_usd, "Pawl prices what the client does not").toBeGreaterThan(0);
  });

  test("plans from a goal with an image, with the model and the effort that its table names", async () => {
    const model = { claude: "claude-sonnet-5-5", codex: "gpt-5.4", gemini: "gemini-2.5-flash", opencode: "mock/two" }[
      name
    ];
    const command = { gemini: ["gemini", "--acp"], opencode: ["opencode", "acp"] }[name];
    const box = await oneStep(name, () => [{ text: planOf([]) }], {
      agents: {
        [name]: command ? { kind: "acp", command, model } : { kind: name, model, efforts: { planner: "high" } },
      },
      roles: { refiner: [], explorer: [], researcher: [], critic: [] },
    });
    box.write({ "shot.png": Buffer.from(PIXEL, "base64") }, box.out);

    const run = await box.json(
      "do",
      "Copy it",
      "--name",
      "copy",
      "--image",
      `${box.out}/shot.png`,
      "--plan-only",
      "--yes",
    );

    expect(run.code, run.stderr).toBe(0);
    expect(box.read(".git/pawl/plans/copy.md")).toBe(planOf([]));
    const [{ images, body, path }] = box.model.requests;
    expect(images).toHaveLength(1);
    expect(body.model ?? path).toContain(model.replace("mock/", ""));
    if (!command) expect(body.output_config ?? body.reasoning).toMatchObject({ effort: "high" });
  });

  test("is nudged out of a loop, in the same conversation", async () => {
    const box = await oneStep(name, (client, { role }) =>
      role === "nudge" ? build(client) : Array(200).fill(client.shell("cat missing.txt")),
    );

    const run = await box.json("run", "feature.md");

    expect(run, run.stderr).toMatchObject({ code: 0, data: { steps: [{ attempts: 1 }] } });
    expect(box.model.requests.at(-1).prompts).toHaveLength(2);
    // Four calls make the loop, of which the last may be cut short, and two more build the step.
    if (CALL_USD[name]) expect(run.data.usage.cost_usd).toBeGreaterThan(4.5 * CALL_USD[name]);
  });
});

test("claude is stopped in the middle of a job by the cost limit, counting a resumed conversation once", async () => {
  const spend = (client) => Array.from({ length: 100 }, (_, index) => client.shell(`echo ${index}`));
  const box = await oneStep("claude", (client, { prompts }) => (prompts.length > 1 ? spend(client) : build(client)), {
    checks: ["test ! -e part.txt"],
    limits: { cost_usd: 10 * CALL_USD.claude - 0.001 },
  });

  const run = await box.json("run", "feature.md");

  expect(run.code, run.stderr).toBe(3);
  expect(run.data.decisions[0].message).toContain("limits.cost_usd");
  expect(box.model.requests).toHaveLength(10);
  expect(run.data.usage.cost_usd).toBeCloseTo(10 * CALL_USD.claude, 4);
});

test.each(["claude", "codex"])("%s carries a conversation on in another worktree, and writes there", async (kind) => {
  const box = await oneStep(kind, (client, { prompts }) => [
    client.write(`${prompts.length}.txt`, "text\n"),
    client.result({}),
  ]);
  const other = join(box.top, "other");
  box.git("worktree", "add", "--quiet", "--detach", other);
  const agent = await createAgent({ kind });
  const work = (cwd, session) => agent(requestIn(box, { prompt: "## Your result", cwd, session }));

  const outcome = await work(other, (await work(box.root, null)).session);

  expect(outcome.kind).toBe("finished");
  expect({ first: box.read("2.txt"), other: box.read("2.txt", other) }).toEqual({ first: null, other: "text\n" });
});

test("codex is stopped in the middle of a job by the cost limit", async () => {
  const spend = (client) => Array.from({ length: 100 }, (_, index) => client.shell(`echo ${index}`));
  const box = await oneStep("codex", spend, { limits: { cost_usd: 0.03 } });

  const run = await box.json("run", "feature.md");

  expect(run.code, run.stderr).toBe(3);
  expect(run.data.decisions[0].message).toContain("limits.cost_usd");
  expect(box.model.requests.length).toBeLessThan(50);
});

test("claude waits for its subagent, so the question that follows reaches a person", async () => {
  const SUBTASK = "Find the port";
  const task = { description: "Look", prompt: SUBTASK, subagent_type: "general-purpose" };
  const script = ({ prompt, results }, client) => {
    if (prompt.includes(SUBTASK)) return { text: "There are two ports." };
    if (results.length === 0) return { tool: "Agent", input: task };
    return client.result(
      results[0].includes("two ports") ? { questions: ["Which port?"] } : { summary: "I will wait for the subagent" },
    );
  };
  const isPrompt = (text) => text.includes("## Your result") || text.includes(SUBTASK);
  const box = await clientSandbox(["claude"], script, {
    isPrompt,
    files: { "feature.md": planOf([]) },
    config: { checks: ["true"] },
  });

  const run = await box.json("run", "feature.md");

  expect(run.data.decisions, run.stderr).toMatchObject([{ message: expect.stringContaining("Which port?") }]);
});
