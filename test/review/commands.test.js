import { describe, expect, test } from "vitest";
import { planOf, project, sandbox } from "../support/sandbox.js";
import { lacksBubblewrap } from "../support/tools.js";

const says = (result) => `cat > "$PAWL_RESULT" <<'END'\n${JSON.stringify(result)}\nEND`;
const APPROVE = says({ verdict: "approve" });
const onFirst = (then, otherwise) => `if [ "$PAWL_ATTEMPT" = 1 ]; then\n${then}\nelse\n${otherwise}\nfi`;
const FIXED = "grep right step-1.txt";
const MAKES_FOLDERS = 'mkdir "$TMPDIR/case" state loose';
const objects = (...reproduce) => says({ verdict: "revise", findings: ["It is wrong"], reproduce });

function reviewed(agent, config = {}) {
  const box = project({ config: { sandbox: false, limits: { attempts: 3 }, ...config } });
  box.agent(agent);
  return box;
}

describe("a finding's command", () => {
  test("decides whether the fault is fixed, before any reviewer is paid again", async () => {
    const coder = 'if [ "$PAWL_ATTEMPT" = 3 ]; then echo right; else echo "wrong $PAWL_ATTEMPT"; fi > step-1.txt';
    const box = reviewed({ coder, reviewer: onFirst(objects(`cat step-1.txt; ${FIXED}`, "true"), APPROVE) });

    const { code, data, stderr } = await box.json("run", "feature.md");

    expect({ code, attempts: data.steps[0].attempts }).toEqual({ code: 0, attempts: 3 });
    expect(box.calls("reviewer").map(({ attempt }) => attempt)).toEqual([1, 3]);
    expect(box.prompt("coder", "step-1", 2)).toMatch(/keep each case as a test.*exit 1.*wrong 1.*`true` was dropped/s);
    expect(stderr).toContain("`true` was dropped");
    expect(box.prompt("reviewer", "step-1", 3)).toMatch(/since the last review.*-wrong 1\n\+right/s);
  });

  test.each([
    ["upheld", [FIXED.replace(" ", "\n  ")], 0],
    ["not upheld", [], 3],
  ])("may be disputed: %s", async (_, upheld, exit) => {
    const coder = `echo "$PAWL_ATTEMPT" > step-1.txt\n${says({ disputes: [{ command: FIXED, reason: "Not asked for" }] })}`;
    const box = reviewed({ coder, reviewer: onFirst(objects(FIXED), says({ verdict: "approve", upheld })) });

    expect((await box.pawl("run", "feature.md")).code).toBe(exit);
  });

  test("meets nothing that another one left", async () => {
    const [fine, faulty, alsoFaulty] = ["true", FIXED, `${FIXED} -c`].map((end) => `${MAKES_FOLDERS} && ${end}`);
    const coder = `${onFirst("echo wrong", "echo right")} > step-1.txt; echo state > .gitignore`;
    const box = reviewed({ coder, reviewer: onFirst(objects(faulty, fine, alsoFaulty), APPROVE) });

    const { code, data, stderr } = await box.json("run", "feature.md");

    expect({ code, attempts: data.steps[0].attempts }).toEqual({ code: 0, attempts: 2 });
    expect(stderr).toContain(`\`${fine}\` was dropped`);
  });

  test("goes with the review that a person overrides", async () => {
    const box = reviewed({ reviewer: objects(FIXED) }, { limits: { attempts: 1 } });
    expect((await box.json("run", "feature.md")).data.decisions[0].detail).toContain(`$ ${FIXED}`);

    await box.pawl("approve", "feature");

    expect((await box.pawl("run", "feature.md")).code).toBe(0);
  });

  test("of the final reviewer binds the step that is added for it", async () => {
    const coder = 'echo "$PAWL_ATTEMPT" > "$PAWL_STEP.txt"';
    const agent = { coder, "final-reviewer": onFirst(objects("grep 2 review-1.txt"), APPROVE) };
    const box = reviewed(agent, { roles: { gardener: [] } });

    const { code, data } = await box.json("run", "feature.md");

    expect({ code, attempts: data.steps.map(({ attempts }) => attempts) }).toEqual({ code: 0, attempts: [1, 2] });
    expect(box.prompt("final-reviewer", "", 2)).toMatch(/It is wrong.*since the last review[^#]*review-1\.txt/s);
  });

  test("is not run if it would push, or if nothing confines it and nobody said that this is all right", async () => {
    const mark = 'touch "$OUT/ran"; false';
    const unconfined = reviewed({ reviewer: onFirst(objects(mark), APPROVE) }, { sandbox: undefined });
    unconfined.script("bwrap", "exit 1");
    const pushing = reviewed({ reviewer: onFirst(objects(`git push; ${mark}`), APPROVE) });

    const [{ code, stderr }, pushed] = await Promise.all(
      [unconfined, pushing].map((box) => box.pawl("run", "feature.md")),
    );

    expect([code, pushed.code, unconfined.read("ran", unconfined.out), pushing.read("ran", pushing.out)]).toEqual([
      0,
      0,
      null,
      null,
    ]);
    expect(stderr).toContain("review is by reading alone");
    expect(unconfined.prompt("reviewer", "step-1")).toContain("review by reading");
    expect(unconfined.prompt("reviewer", "step-1")).not.toContain("reproduce");
  });
});

test("a reviewer's worktree is set up, and what it writes there is thrown away", async () => {
  const reviewer = `ls > "$OUT/seen"; echo scribble > step-1.txt; touch scratch.js\n${APPROVE}`;
  const box = reviewed({ reviewer }, { setup: ["mkdir -p node_modules"] });

  const { data } = await box.json("run", "feature.md", "--merge");

  expect(box.read("seen", box.out)).toContain("node_modules");
  expect([box.read("step-1.txt"), box.read("scratch.js"), box.refs("refs/pawl/rescue")]).toEqual([
    "step-1\n",
    null,
    [],
  ]);
  expect(data.merged).toBe(true);
});

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

function demonstrated(demos, more = {}) {
  const plan = `${planOf([])}\n## Acceptance criteria\n\n- It greets \`Ada\`\n- It draws a dot\n`;
  const draw = `require("node:fs").writeFileSync(process.argv[2], Buffer.from("${PNG}", "base64"));`;
  const coder = `echo 'echo "Hello <b>$1</b>"' > greet.sh; echo '${draw}' > draw.js`;
  return sandbox({
    files: {
      "feature.md": plan,
      "greet.sh": "echo Not yet",
      "old.png": Buffer.from(PNG, "base64"),
      ".gitignore": "shots\n",
    },
    config: { checks: ["true"], sandbox: false, ...more.config },
    agent: { coder, "final-reviewer": says({ verdict: "approve", demos }) },
    tools: more.tools,
  });
}

describe("demonstrations", () => {
  test("show real output and pictures beside their criteria, for no further call", async () => {
    const box = demonstrated([
      { criterion: "it greets Ada.", command: "sh greet.sh Ada", after: "Made up" },
      { criterion: "It draws a dot", command: "mkdir -p shots && node draw.js shots/dot.png" },
      { criterion: "No command" },
    ]);

    const { data } = await box.json("run", "feature.md");
    await box.pawl("report", "feature", "--out", `${box.out}/report.html`);

    const demo = { command: "sh greet.sh Ada", before: "Not yet", after: "Hello <b>Ada</b>" };
    expect(data.criteria[0]).toMatchObject({ status: "judged", demo });
    expect(data.demos[1]).toMatchObject({
      before: { ending: "exit 1", pictures: [] },
      after: { ending: "exit 0", pictures: [expect.stringMatching(/\.png$/)] },
    });
    expect(box.calls().map(({ role }) => role)).toEqual(["coder", "reviewer", "final-reviewer", "gardener"]);
    expect(box.read("report.html", box.out)).toMatch(
      /Not yet.*Hello &lt;b&gt;Ada.*<img src="data:image\/png;base64,iVBOR/s,
    );
    expect(box.files("pawl/feature")).not.toContain("shots/dot.png");
  });

  test("each start from a clean checkout", async () => {
    const box = demonstrated(
      ["Ada", "Bob"].map((name) => ({ criterion: name, command: `${MAKES_FOLDERS} shots && sh greet.sh ${name}` })),
    );

    const { data } = await box.json("run", "feature.md");

    expect(data.demos.map(({ before, after }) => [before.output, after.output])).toEqual([
      ["Not yet", "Hello <b>Ada</b>"],
      ["Not yet", "Hello <b>Bob</b>"],
    ]);
  });

  test("may hold a word such as `push`, where it is only an argument", async () => {
    const commands = ["sh greet.sh push", "grep -c deploy greet.sh"];
    const outward = ["sh greet.sh; git push", "make build push", "make docker-push", "npm run deploy:prod"];
    const box = demonstrated([...commands, ...outward].map((command) => ({ criterion: "It", command })));

    const { data } = await box.json("run", "feature.md");

    expect(data.demos.map(({ command }) => command)).toEqual(commands);
  });

  test.skipIf(lacksBubblewrap())("run in the sandbox, and show no picture that a link leads to", async () => {
    const command =
      'node draw.js "$TMPDIR/own.png"; ln -s "$OUT/../repo/old.png" link.png; touch "$OUT/../repo/escaped"';
    const box = demonstrated([{ criterion: "It draws a dot", command }], {
      config: { sandbox: true },
      tools: ["bwrap"],
    });

    const { data } = await box.json("run", "feature.md");

    expect(data.demos[0].after.pictures).toHaveLength(1);
    expect(box.read("escaped")).toBeNull();
  });
});
