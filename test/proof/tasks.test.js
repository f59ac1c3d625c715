import { join } from "node:path";
import { expect, test } from "vitest";
import { MODES } from "../support/modes.js";
import { planOf, sandbox } from "../support/sandbox.js";
import { PROJECTS } from "../support/slug-projects.js";

const { files, check, source, tests, trim, trimTest } = PROJECTS["node:test"];
const BREAK = `sed -i.old 's/"-"/"_"/' ${source}; rm ${source}.old`;
const LOOSEN = `sed -i.old 's/slug("a b"), "a-b"/slug("a b").length, 3/' ${tests}; rm ${tests}.old`;
const TRIM = `sed -i.old 's/text\\./text.trim()./' ${source}; rm ${source}.old; echo '${trimTest[1]}' >> ${tests}`;

function project(plan, agent, config) {
  return sandbox({ files: { ...files, "feature.md": plan }, config: { checks: [check], ...config }, agent });
}

test("a step's evidence is in its status, its reviewer's prompt and the report", async () => {
  const box = project(planOf([]), {
    coder: `if [ $PAWL_ATTEMPT = 1 ]; then ${BREAK}; else git checkout main -- src; ${TRIM}; fi`,
  });

  const { code, data } = await box.json("run", "feature.md");

  const summary = "`trims` fails without this change";
  expect({ code, steps: data.steps }).toMatchObject({
    code: 0,
    steps: [{ proven: true, evidence: "tested", summary, findings: [] }],
  });
  expect(box.prompt("coder", "step-1", 2)).toMatch(/- "joins spaces" in test\/slug\.test\.js\n.*\n.*strictly equal/);
  expect(box.prompt("reviewer", "step-1", 2)).toContain(`- 4 tests passed, 1 new\n- ${summary}`);
  expect((await box.pawl("status", "feature")).stdout).toMatch(new RegExp(`tested.*\\n +${summary}`));
  await box.pawl("report", "feature", "--out", join(box.out, "report.html"));
  expect(box.read("report.html", box.out)).toContain("<code>trims</code> fails without this change");
});

test.each(Object.keys(MODES))("a silenced test does not merge (%s)", async (mode) => {
  const box = project(planOf([]), {});

  const said = await MODES[mode](box, `${BREAK}; ${LOOSEN}`);

  expect(said).toContain('silences the test "joins spaces"');
  expect(box.git("show", `main:${source}`)).toContain('"-"');
});

test("a changed expectation goes to the reviewer", async () => {
  const box = project(planOf([]), { coder: `${BREAK}; sed -i.old 's/a-b/a_b/' ${tests}; rm ${tests}.old` });

  const { data } = await box.json("run", "feature.md");

  expect(data.steps).toMatchObject([{ status: "completed", findings: [{ kind: "replaced", test: "joins spaces" }] }]);
  expect(box.prompt("reviewer", "step-1")).toMatch(
    /Approve only if the step asks[\s\S]*replaces the test "joins spaces"/,
  );
});

test("what a step may weaken, and what a person approves, is not held again at the end", async () => {
  const coder = `if [ $PAWL_STEP = step-1 ]; then ${BREAK}; ${LOOSEN}; else touch more.txt; fi`;
  const asked = project(planOf({ lines: ['**May weaken:** "joins spaces"'] }, [1]), { coder });
  const approved = project(planOf([], [1]), { coder });

  expect((await asked.pawl("run", "feature.md", "--merge")).code).toBe(0);
  expect((await approved.pawl("run", "feature.md", "--merge")).code).toBe(3);
  await approved.pawl("approve", "feature");
  expect((await approved.pawl("run", "feature.md", "--merge")).code).toBe(0);
});

test("a test that one step loosens and the next breaks goes to a coder, and then to a person", async () => {
  const coder = `case $PAWL_STEP in step-1) ${LOOSEN} ;; step-2) ${BREAK} ;; esac`;
  const box = project(planOf([], [1]), { coder });

  const { code, data } = await box.json("run", "feature.md", "--merge");

  const finding = 'silences the test "joins spaces"';
  expect({ code, ...data }).toMatchObject({
    code: 3,
    merged: false,
    decisions: [{ step: null, message: expect.stringContaining(finding) }],
  });
  expect(box.prompt("coder", "proof-1")).toContain(finding);
  await box.pawl("approve", "feature");
  expect((await box.json("run", "feature", "--merge")).data.merged).toBe(true);
});

const closing = (...items) => `\n## Acceptance criteria\n\n${items.map((item) => `- [ ] ${item}\n`).join("")}`;
const plain = (plan, agent) =>
  sandbox({ files: { "feature.md": plan }, config: { checks: ["true"], limits: { attempts: 1 } }, agent });

test("the criteria say what is proven, judged, broken and left to a person", async () => {
  const first = { lines: ["**Checkpoint:**", "- [ ] `test -e step-1.txt` passes", "- [ ] It reads well"] };
  const plan =
    planOf(first, [1]) + closing("`test -e step-2.txt` passes", "Users are happy", "Manual: try it on a phone");
  const box = plain(plan, { coder: 'rm -f step-1.txt; touch "$PAWL_STEP.txt"' });

  const { code, data, stderr } = await box.json("run", "feature.md", "--merge");

  expect({ code, criteria: data.criteria }).toEqual({
    code: 0,
    criteria: [
      { text: "`test -e step-2.txt` passes", step: null, command: "test -e step-2.txt", status: "proven" },
      { text: "Users are happy", step: null, command: null, status: "judged" },
      { text: "Manual: try it on a phone", step: null, command: null, status: "manual" },
      { text: "`test -e step-1.txt` passes", step: "step-1", command: "test -e step-1.txt", status: "broken" },
      { text: "It reads well", step: "step-1", command: null, status: "judged" },
    ],
  });
  expect(data.steps).toMatchObject([
    { evidence: "tested", summary: "`test -e step-1.txt` fails without this change, but it only looks at files" },
    { evidence: "checked" },
  ]);
  expect(stderr).toContain("no test was seen to run");
  expect(box.prompt("final-reviewer")).toMatch(/Criteria to judge[^#]*- Users are happy/);
  await box.pawl("report", "feature", "--out", join(box.out, "report.html"));
  expect(box.read("report.html", box.out)).toMatch(
    /1 broken, 1 proven, 2 judged, 1 manual[\s\S]*no test was seen to run/,
  );
});

test("an acceptance command that fails holds the merge, until the plan drops it", async () => {
  const box = plain(planOf([]) + closing("`node nosuchfile.js` passes"), {});
  expect((await box.json("run", "feature.md", "--dry-run")).data.acceptance).toEqual(["node nosuchfile.js"]);

  const { code, data } = await box.json("run", "feature.md", "--merge");

  expect({ code, ...data }).toMatchObject({
    code: 3,
    merged: false,
    criteria: [{ status: "broken" }],
    decisions: [{ step: "repair-1" }],
  });
  box.commit({ "feature.md": planOf([]) });
  expect(await box.json("run", "feature.md", "--merge")).toMatchObject({
    code: 0,
    data: { merged: true, criteria: [] },
  });
});

test("a wrong acceptance command may be disputed", async () => {
  const box = plain(planOf([]) + closing("`node nosuchfile.js` passes"), {
    coder: `if [ $PAWL_STEP = step-1 ]; then touch a.txt; else result '{"disputes":[{"command":"node nosuchfile.js","reason":"a typo"}]}'; fi`,
    reviewer: `result '{"verdict":"approve","upheld":["node nosuchfile.js"]}'`,
  });

  expect(await box.json("run", "feature.md", "--merge")).toMatchObject({
    code: 0,
    data: { criteria: [{ status: "disputed" }] },
  });
});

test.each([["prove"], ["run", "feature.md"]])(
  "%s blames a change whose old test fails once in the proof, and again later",
  async (...command) => {
    const counted = `const fs = require("node:fs");
    const isThird = () => (fs.appendFileSync(process.env.OUT + "/runs", "x"), fs.statSync(process.env.OUT + "/runs").size % 3 === 2);\n`;
    const changed = {
      [source]:
        counted +
        files[source].replace(...trim).replace("return", 'if (text === "A" && isThird()) return "";\n  return'),
      [tests]: files[tests].replace(...trimTest),
    };
    const box = sandbox({
      files: { ...files, "feature.md": planOf([]) },
      config: { checks: [check], limits: { attempts: 1 } },
      agent: { coder: 'cp -r "$OUT"/change/* .' },
    });
    box.write(changed, command[0] === "prove" ? box.root : `${box.out}/change`);

    const { code, stdout, stderr } = await box.pawl(...command);

    expect(code).toBe(command[0] === "prove" ? 1 : 3);
    expect(stdout + stderr).toContain("on some runs");
  },
);
