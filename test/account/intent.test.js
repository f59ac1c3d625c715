import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { connect } from "../mcp/support.js";
import { planOf, project, sandbox } from "../support/sandbox.js";
import { heldUntil, release, resultOf } from "../views/scenario.js";
import { boardOf, built, finished } from "./support.js";

const ASKS_ONCE = `if [ $PAWL_ATTEMPT = 1 ]; then result '{"questions":["Which?"]}'; else echo a > a.txt; fi`;

async function askedBySecondAgent() {
  const box = project();
  box.configure({ agents: { ...box.config.agents, second: box.agent({ coder: ASKS_ONCE }, "second") } });
  box.commit({});
  expect((await box.pawl("run", "feature.md", "--merge", "--agent", "second")).code).toBe(3);
  return box;
}

test("a later run keeps the flags of the earlier one", async () => {
  const box = await askedBySecondAgent();
  await box.pawl("answer", "feature", "This");

  expect((await box.json("run", "feature")).data.merged).toBe(true);
  expect(new Set(box.calls().map(({ agent }) => agent))).toEqual(new Set(["second"]));
});

test("--reset-flags forgets them", async () => {
  const box = await askedBySecondAgent();
  await box.pawl("answer", "feature", "This");

  expect((await box.json("run", "feature", "--reset-flags")).data).toMatchObject({ state: "complete", merged: false });
  expect(box.calls("coder").at(-1).agent).toBe("stand-in");
});

test("the board carries a task on as it was started", async () => {
  const box = await askedBySecondAgent();
  const board = await boardOf(box);

  await board.press({ action: "answer", task: "feature", text: "This" });

  await board.rest("feature", "merged");
  expect(new Set(box.calls().map(({ agent }) => agent))).toEqual(new Set(["second"]));
});

test("a merge that had to wait does not merge a later revision", async () => {
  const box = await finished();
  const board = await boardOf(box);
  box.write({ "step-1.txt": "mine\n" });
  await board.press({ action: "merge", task: "feature" });
  await board.rest("feature", "needs-you");
  box.git("clean", "--force", "--quiet");

  await board.press({ action: "revise", task: "feature", text: "One more thing" });

  expect(await board.rest("feature", "complete", "merged")).toMatchObject({ merged: false });
  expect(built(box, "pawl/feature")).toContain("revise-1.txt");
  expect(built(box, "main")).toEqual([]);
});

test("a merge that was tried again does not merge a later revision", async () => {
  const box = await finished();
  box.write({ "step-1.txt": "mine\n" });
  expect((await box.pawl("run", "feature", "--merge")).code).toBe(3);
  box.git("clean", "--force", "--quiet");
  await box.pawl("retry", "feature");
  await box.pawl("revise", "feature", "One more thing");

  expect((await box.json("run", "feature")).data).toMatchObject({ state: "complete", merged: false });
});

test("a merge that was approved in spite of a finding does not merge a later revision", async () => {
  const box = await finished({ files: { ".gitignore": ".env\n" }, config: { copy: [".env"] } });
  const token = "madeup0123456789abcdefXYZ";
  box.write({ ".env": `API_TOKEN=${token}\n` });
  box.git("checkout", "--quiet", "pawl/feature");
  box.commit({ "mine.md": `${token}\n` });
  box.git("checkout", "--quiet", "main");
  await box.pawl("run", "feature");
  await box.pawl("approve", "feature");
  expect((await box.json("run", "feature", "--merge")).data.decisions).toMatchObject([{ kind: "delivery" }]);
  await box.pawl("approve", "feature");
  await box.pawl("revise", "feature", "One more thing");

  expect((await box.json("run", "feature")).data).toMatchObject({ state: "complete", merged: false });
});

test("a merge fails if a revision calls it off while it runs", async () => {
  const checks = [`test ! -e mine.md || { touch "$OUT/began"; ${heldUntil("go")}; }`];
  const box = await finished({ config: { checks } });
  box.commit({ "mine.md": "mine\n" });
  const merge = box.start(["merge", "feature", "--json"]);
  await box.signal("began");

  await box.pawl("revise", "feature", "One more thing");
  release(box, "go");

  expect(await merge.done).toMatchObject({ code: 1, data: { merged: false } });
  expect(built(box, "main")).toEqual([]);
});

test("the board merges only the work that its page showed", async () => {
  const box = await finished();
  const board = await boardOf(box);
  const [, tip] = /name="tip" value="(\w+)"/.exec(await board.page("feature"));
  await box.pawl("revise", "feature", "One more thing");
  await box.pawl("run", "feature");

  expect((await board.press({ action: "merge", task: "feature", tip })).status).toBe(409);
  expect(built(box, "main")).toEqual([]);
});

test("an approval is refused if the plan was edited after its page was drawn, and the page then lists the new commands", async () => {
  const agent = { refiner: resultOf({ summary: "It", size: "medium" }), planner: resultOf({ plan: planOf([]) }) };
  const box = sandbox({ config: { checks: ["true"] }, agent });
  const { data } = await box.json("do", "greet", "--name", "feature");
  const board = await boardOf(box);
  writeFileSync(data.plan, planOf({ lines: ["**Checkpoint:**", "- [ ] `touch surprise` passes"] }));

  const pressed = await board.press({ action: "approve", task: "feature", decision: data.decisions[0].id });

  expect(pressed.status).toBe(409);
  expect(await board.page("feature")).toContain("$ touch surprise");
  expect(box.calls("coder")).toEqual([]);
});

test("a caller cannot approve a plan that was edited after it was shown, nor start a task that was abandoned", async () => {
  const agent = { refiner: resultOf({ summary: "It", size: "medium" }), planner: resultOf({ plan: planOf([]) }) };
  const box = sandbox({ config: { checks: ["true"] }, agent });
  const { data } = await box.json("do", "greet", "--name", "feature");
  const { call } = await connect(box);
  writeFileSync(data.plan, planOf({ lines: ["**Checkpoint:**", "- [ ] `touch surprise` passes"] }));

  expect((await call("decide", { task: "feature", option: "approve" })).code).toBe("NO_DECISION");
  expect((await call("get_status", { task: "feature" })).text).toContain("$ touch surprise");
  expect((await call("decide", { task: "feature", option: "approve" })).status).toBe("OK");
  await call("decide", { task: "feature", option: "abandon" });
  expect((await call("start_run", { task: "feature" })).code).toBe("ABANDONED");
});

test("a merge that had to wait does not merge a step that is added to the plan later", async () => {
  const box = await finished();
  box.write({ "step-1.txt": "mine\n" });
  expect((await box.pawl("merge", "feature")).code).toBe(3);
  box.git("clean", "--force", "--quiet");
  box.commit({ "feature.md": planOf([], [], [], []) });

  expect((await box.json("run", "feature")).data).toMatchObject({ state: "complete", merged: false });
  expect(built(box, "pawl/feature")).toContain("step-4.txt");
});
