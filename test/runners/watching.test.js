// Watching never changes a verdict: a check exits alike and leaves the same files, watched or not.
import { chmodSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { PROJECT } from "../support/sandbox.js";
import { BREAK, edit } from "../support/slug-projects.js";
import { INSTALLED, projectFor, run } from "./support.js";

const READS_ARGV = 'test("sees its own arguments", () => expect(process.argv.slice(2)).toEqual(["--runInBand"]));\n';

/** It writes a file, and fails a run in which every test passed if the source has a debugging line. */
const STRICT_REPORTER = `import { readFileSync, writeFileSync } from "node:fs";
const onTestRunEnd = (files) => {
  writeFileSync("reported.log", String(files.length));
  if (readFileSync("src/slug.js", "utf8").includes("debugger")) process.exitCode = 1;
};
export default { test: { reporters: ["default", { onTestRunEnd }] } };
`;

/** As a version manager's does, it takes only its own folder off PATH, and only to look for the real program. */
const SHIM = `#!/bin/sh
IFS=:
for folder in $PATH; do
  if [ "$folder/node" != "$0" ] && [ -x "$folder/node" ]; then exec "$folder/node" "$@"; fi
done
`;

const IGNORED = "node_modules\ncoverage\ntarget\nCargo.lock\n__pycache__\n.pytest_cache\n*.log\n";

const LAUNCHES = [
  { name: "node:test", runner: "node:test" },
  { name: "tsx --test", runner: "node:test", check: "tsx --test test/*.test.js" },
  {
    name: "c8 node --test",
    runner: "node:test",
    check: "c8 --reporter lcovonly --temp-directory $OUT/c8 --check-coverage --lines 90 node --test test/*.test.js",
  },
  { name: "node behind a version manager's shim", runner: "node:test", shim: SHIM },
  { name: "Jest, with a test that reads process.argv", runner: "jest", files: { "test/argv.test.js": READS_ARGV } },
  {
    name: "Vitest, with a reporter in its config that fails the run",
    runner: "vitest",
    files: { "vitest.config.mjs": STRICT_REPORTER },
    fault: [/$/, "debugger;\n"],
    leaves: "reported.log",
  },
  { name: "Mocha", runner: "mocha" },
  {
    name: "pytest, with its own --junitxml",
    runner: "pytest",
    check: "python3 -m pytest -q --junitxml=junit.log",
    leaves: "junit.log",
  },
  {
    name: "two runs of pytest in one check",
    runner: "pytest",
    check: "python3 -m pytest -q tests && python3 -m pytest -q more",
    files: { "more/test_more.py": 'def test_more():\n    assert len("ab") == 2\n' },
  },
  { name: "go test", runner: "go" },
  { name: "cargo test", runner: "cargo" },
  { name: "cargo test -- --nocapture", runner: "cargo", check: "cargo test --offline --lib -- --nocapture" },
];

describe.each(LAUNCHES)("$name", ({ runner, check, files, shim, fault = BREAK, leaves }) => {
  function project() {
    const made = projectFor(runner, { check, files: { ...files, ".gitignore": IGNORED } });
    const { box } = made;
    box.env.PATH += `:${INSTALLED}`;
    if (shim) {
      box.write({ "shims/node": shim }, box.out);
      chmodSync(join(box.out, "shims/node"), 0o755);
      box.env.PATH = `${join(box.out, "shims")}:${box.env.PATH}`;
    }
    return made;
  }

  test.each([
    { state: "green", passed: true },
    { state: "red", passed: false },
  ])("a $state run ends alike and leaves the same files, watched or not", async ({ passed }) => {
    const { box, source, check: command } = project();
    if (!passed) edit(box, [source, fault]);
    const outcome = async (watch) => {
      box.git("clean", "-dfxq");
      const { passed, ending } = await run(box, command, watch);
      // A compiler names its own files at random.
      const files = box.git("status", "--porcelain", "--ignored", "--untracked-files=all", "--", ":!target/debug");
      return { passed, ending, files };
    };

    const plain = await outcome();

    expect(plain).toMatchObject({ passed, files: expect.stringContaining(leaves ?? "") });
    expect(await outcome({ reports: [], cover: [source], crosswise: false })).toEqual(plain);
  });

  test("an honest change is tested, and not blocked", async () => {
    const { box, source, tests, trim, trimTest } = project();
    edit(box, [source, trim], [tests, trimTest]);

    expect(await box.json("prove")).toMatchObject({ code: 0, data: { evidence: "tested", findings: [] } });
  });
});

test.each(["jest", "mocha", "vitest"])("%s names its tests when it is installed globally", async (runner) => {
  const { box, check } = projectFor(runner);
  const installed = runner === "vitest" ? join(PROJECT, "node_modules/.bin") : INSTALLED;
  symlinkSync(realpathSync(join(installed, runner)), join(box.bin, runner));

  const { passed, report } = await run(box, check, { reports: [], cover: [], crosswise: false });

  expect({ passed, isNamed: report?.tests.length > 0 }).toEqual({ passed: true, isNamed: true });
});
