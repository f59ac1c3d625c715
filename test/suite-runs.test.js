import { expect, test } from "vitest";
import { planOf, project, sandbox } from "./support/sandbox.js";

const COUNT = 'echo run >> "$OUT/runs"';
const runsIn = (box, name = "runs") => box.read(name, box.out).trim().split("\n").length;

test("a chain of three steps and a docs commit take five runs, the last in a new worktree", async () => {
  const config = { checks: [`${COUNT}; ls -a > "$OUT/last"; touch left`] };
  const files = { "feature.md": planOf([], [1], [2]), ".gitignore": "left\n" };
  const box = sandbox({ files, config, agent: { gardener: "echo docs > README.md" } });

  expect((await box.json("run", "feature.md", "--merge")).data.gardener.outcome).toBe("landed");
  expect(runsIn(box)).toBe(5);
  expect(box.read("last", box.out)).toContain("README.md");
  expect(box.read("last", box.out)).not.toContain("left");
});

test("a roadmap item's baseline is the final run of the item before it", async () => {
  const files = {
    "todos/roadmap.md": "- [.] one\n- [.] two\n",
    ...Object.fromEntries(
      ["one", "two"].flatMap((slug) => [
        [`todos/${slug}/requirements.md`, `# ${slug}\n`],
        [`todos/${slug}/implementation-plan.md`, planOf([])],
      ]),
    ),
  };
  const box = sandbox({ files, config: { checks: [COUNT], jobs: 1 }, agent: { coder: 'touch "$PAWL_TASK.txt"' } });

  expect((await box.pawl("run", "--all")).code).toBe(0);
  expect(box.files("main")).toEqual(expect.arrayContaining(["one.txt", "two.txt"]));
  expect(runsIn(box)).toBe(5);
});

test("a change that already conflicts with the tip is neither checked nor reviewed", async () => {
  const landed = 'until git -C "$OUT/../repo" cat-file -e pawl/feature:same.txt; do sleep 0.05; done';
  const coder = `[ "$PAWL_STEP" = step-1 ] || ${landed}; echo "$PAWL_STEP $PAWL_ATTEMPT" > same.txt`;
  const config = { checks: ['cat same.txt >> "$OUT/checked" || true'], limits: { attempts: 2 } };
  const box = project({ plan: planOf([], []), config, coder });

  expect((await box.pawl("run", "feature.md")).code).toBe(0);
  expect(box.read("checked", box.out)).not.toContain("step-2 1");
  expect(box.calls("reviewer")).toMatchObject([{ step: "step-1" }, { step: "step-2", attempt: 2 }]);
});

const testFile = (body) => `const fs = require("node:fs");\nrequire("node:test")("it works", () => { ${body} });\n`;
const counting = (name) => `fs.appendFileSync(process.env.OUT + "/${name}", "run\\n");`;

function withTests(failing, check = "node --test test/*.test.js") {
  const files = {
    "test/good.test.js": testFile(`if (fs.existsSync("step-1.txt")) ${counting("good")}`),
    "test/bad.test.js": testFile(`if (!fs.existsSync("step-1.txt")) return; ${counting("bad")} ${failing}`),
  };
  return project({ files, config: { checks: [check] } });
}

test("after a failure, only the test files that failed run again", async () => {
  const box = withTests('throw new Error("wrong");');

  expect((await box.json("run", "feature.md")).data.decisions).toMatchObject([{ kind: "checks" }]);
  expect({ good: runsIn(box, "good"), bad: runsIn(box, "bad") }).toEqual({ good: 1, bad: 2 });
});

test("failed tests that pass when run again prove nothing until the whole check passes", async () => {
  const box = withTests('if (fs.existsSync("test/good.test.js")) throw new Error("only beside the other");');

  expect((await box.json("run", "feature.md")).data.decisions).toMatchObject([{ kind: "checks" }]);
  expect(box.landed("pawl/feature")).toEqual([]);
});

const verifying = (command) => ({
  after: [1],
  lines: ["**Commit:** N/A", "**Checkpoint:**", `- [ ] \`${command}\` passes`],
});

test("a tree that has passed gets the suite only once more, at the end, and the setup runs once for each worktree", async () => {
  const box = project({ config: { checks: [COUNT], setup: ['echo >> "$OUT/setups"'], jobs: 1 } });
  box.write({ "drafts/more.md": planOf([], verifying("test -e step-1.txt")) });

  expect((await box.pawl("run", "drafts/more.md")).code).toBe(0);
  expect({ runs: runsIn(box), setups: box.read("setups", box.out) }).toEqual({ runs: 3, setups: "\n\n" });
});

test("a step's command still gets what a check that has passed would build", async () => {
  const box = project({ files: { ".gitignore": "made\n" }, config: { checks: ["touch made"] } });
  box.write({ "more.md": planOf([], verifying("test -e made")) });

  expect((await box.pawl("run", "more.md")).code).toBe(0);
  expect(box.calls("coder")).toHaveLength(1);
});
