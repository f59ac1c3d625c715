import { expect, test } from "vitest";
import { project, sandbox } from "../support/sandbox.js";

const INSTALL = 'mkdir -p node_modules/a .venv/lib; echo none > node_modules/a/copy; echo ran >> "$OUT/setups"';

test.each([
  ["a virtualenv of its own", [], ".venv/lib/copy", true],
  ["the setup's virtualenv", [INSTALL], ".venv/lib/copy", false],
  ["a cache among the packages", [INSTALL], "node_modules/.cache/copy", true],
  ["a package that the setup installed", [INSTALL], "node_modules/a/copy", false],
])("the source that a check has put in %s answers for no other tree", async (_, setup, copy, staysWarm) => {
  const check = `mkdir -p $(dirname ${copy}); grep -qs double ${copy} || cp lib.sh ${copy}; . ./${copy}; . tests/double.sh`;
  const box = sandbox({
    files: {
      ".gitignore": "node_modules\n.venv\n",
      "lib.sh": "double() { echo $(($1 * 2)); }\n",
      "tests/double.sh": "test $(double 2) = 4\n",
    },
    config: { setup, checks: [check] },
  });
  box.write({ "lib.sh": "double() { echo 5; }\n", "tests/double.sh": "test $(double 2) -gt 0\n" });

  const { data } = await box.json("prove");

  expect(data.findings.map(({ kind }) => kind)).toContain("silenced");
  expect((box.read("setups", box.out) ?? "ran\n") === "ran\n").toBe(staysWarm);
});

test("packages that are copied stay in a warm worktree, although the user added them since", async () => {
  const box = project({
    files: { ".gitignore": "vendor\n" },
    config: {
      jobs: 1,
      copy: ["vendor"],
      checks: ["test ! -e step-1.txt || test -e vendor/new"],
      limits: { attempts: 1 },
    },
  });
  box.write({ "vendor/old": "" });
  await box.pawl("run", "feature.md");
  box.write({ "vendor/new": "" });
  await box.pawl("retry", "feature", "--step", "step-1");

  const { code, stdout, stderr } = await box.pawl("run", "feature.md");

  expect(code, stdout + stderr).toBe(0);
});

test("a check that was red before claims nothing of the tests that it did not reach", async () => {
  const box = project({ config: { checks: ["false && test ! -e step-1.txt"], limits: { attempts: 1 } } });

  const { stderr } = await box.pawl("run", "feature.md");

  expect(stderr).toMatch(/step-1 .*0 tests seen to pass, and any that it did not reach may be broken/);
});

test.each([
  [".pylintrc", "[MAIN]\ndisable=no-member\n", ["suppressed"]],
  [".shellcheckrc", "disable=SC2086\n", ["suppressed"]],
  ["web/.yamllint.yml", "rules:\n  truthy: disable\n", ["suppressed"]],
  [".shellcheckrc", "enable=all\n", []],
])("a new %s is `suppressed` only if it exempts something (%#)", async (file, text, kinds) => {
  const box = sandbox({ files: { "a.txt": "" }, config: { checks: ["true"], setup: [] } });
  box.write({ [file]: text });

  expect((await box.json("prove")).data.findings.map(({ kind }) => kind)).toEqual(kinds);
});
