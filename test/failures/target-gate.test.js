// The target's checks change while a task is on its way there.
import { stringify } from "smol-toml";
import { expect, test } from "vitest";
import { project } from "../support/sandbox.js";

const WRITES = 'touch "$PAWL_STEP.txt"';
const REPAIRS = `${WRITES}; [ $PAWL_STEP = step-1 ] || touch licence`;
const LICENSED = "test ! -e step-1.txt || test -e licence";
const COUNTED = 'echo ran >> "$OUT/checks"';

const settings = (box, changes) => ({ "pawl.toml": stringify({ ...box.config, ...changes }) });
const coded = (box) => box.calls("coder").map(({ step }) => step);

/** The user commits these settings and files to main while the first coder works. */
function changedDuringRun(coder, changes, files = {}) {
  const commits =
    'cp -R "$OUT/new/." "$OUT/../repo"; git -C "$OUT/../repo" add --all; git -C "$OUT/../repo" commit -qm New';
  const box = project({ coder: `[ $PAWL_STEP != step-1 ] || { ${commits}; }; ${coder}`, config: { sandbox: false } });
  box.write({ ...settings(box, changes), ...files }, `${box.out}/new`);
  return box;
}

/** The task is built on a branch that lacks a check which main has. */
function startedElsewhere(coder, changes) {
  const box = project({ coder, config: { target: "main" } });
  box.git("branch", "older");
  box.commit(settings(box, changes));
  box.git("switch", "--quiet", "older");
  return box;
}

test.each(["checks", "final_checks"])(
  "a red one of the %s that was committed during the run is repaired first",
  async (key) => {
    const box = changedDuringRun(REPAIRS, { [key]: ["sh lint.sh"] }, { "lint.sh": LICENSED });

    expect((await box.pawl("run", "feature.md", "--merge")).code).toBe(0);

    expect(box.files("main")).toEqual(expect.arrayContaining(["step-1.txt", "licence"]));
    expect(coded(box)).toHaveLength(2);
    expect(box.prompt("coder", coded(box)[1])).toContain("sh lint.sh");
  },
);

test("a repair that guts the script of such a check is held", async () => {
  const guts = `${WRITES}; [ $PAWL_STEP = step-1 ] || echo "exit 0" > lint.sh`;
  const box = changedDuringRun(guts, { checks: ["sh lint.sh"] }, { "lint.sh": LICENSED });

  expect(await box.json("run", "feature.md", "--merge")).toMatchObject({
    code: 3,
    data: { decisions: [{ message: expect.stringContaining("lint.sh") }] },
  });
  expect(box.files("main")).not.toContain("step-1.txt");
});

test("a green one runs once, and needs no coder", async () => {
  const box = changedDuringRun(WRITES, { checks: ["true", COUNTED] });

  expect((await box.pawl("run", "feature.md", "--merge")).code).toBe(0);

  expect({ runs: box.read("checks", box.out), coded: coded(box) }).toEqual({ runs: "ran\n", coded: ["step-1"] });
});

test("one that no coder mends holds the merge, in this run and the next, until the user takes it out", async () => {
  const box = startedElsewhere(WRITES, { checks: ["true", LICENSED] });
  const before = box.git("rev-parse", "main");

  const runs = [await box.json("run", "feature.md", "--merge"), await box.json("run", "feature.md", "--merge")];

  for (const run of runs)
    expect(run).toMatchObject({ code: 3, data: { decisions: [{ message: expect.stringContaining("licence") }] } });
  expect(box.git("rev-parse", "main")).toBe(before);

  box.git("switch", "--quiet", "main");
  box.commit(settings(box, {}));
  box.git("switch", "--quiet", "older");
  expect((await box.pawl("run", "feature.md", "--merge")).code).toBe(0);
  expect(box.files("main")).toContain("step-1.txt");
});

test("a finished task that could fast-forward must still pass a check that only the target has", async () => {
  const box = startedElsewhere(REPAIRS, { checks: ["true", LICENSED] });
  await box.pawl("run", "feature.md");
  expect(coded(box)).toEqual(["step-1"]);

  expect((await box.pawl("merge", "feature")).code).toBe(0);

  expect(box.files("main")).toContain("licence");
});

test("a check that is committed while the merge waits holds from another branch", async () => {
  const box = project({ coder: REPAIRS });
  await box.pawl("run", "feature.md");
  box.git("branch", "older");
  box.write({ "step-1.txt": "in the way" });
  expect((await box.pawl("merge", "feature")).code).toBe(3);
  box.git("clean", "--quiet", "--force");
  box.commit(settings(box, { checks: [LICENSED] }));
  box.git("switch", "--quiet", "older");

  expect((await box.pawl("merge", "feature")).code).toBe(0);

  expect(box.files("main")).toContain("licence");
});

test("settings on the target that cannot be read hold the merge, and say why", async () => {
  const box = changedDuringRun(WRITES, {}, { "pawl.toml": "checks = [" });

  expect(await box.json("run", "feature.md", "--merge")).toMatchObject({
    code: 3,
    data: { decisions: [{ kind: "delivery", message: expect.stringContaining("the checks of main cannot be read") }] },
  });
  expect(box.files("main")).not.toContain("step-1.txt");
});

test("a check that the user has taken out of their copy of the target is not run", async () => {
  const box = project({ coder: WRITES, config: { checks: [LICENSED] } });
  box.configure({ checks: ["true"] });

  expect((await box.pawl("run", "feature.md", "--merge")).code).toBe(0);

  expect(coded(box)).toEqual(["step-1"]);
});
