import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { BREAK, edit, PROJECTS } from "../support/slug-projects.js";
import { projectFor, run } from "./support.js";

const watched = (box, command) => run(box, command, { reports: [], cover: [], crosswise: false });

describe.each(Object.keys(PROJECTS))("%s", (runner) => {
  test("names the test that an honest change makes pass", async () => {
    const { box, source, tests, trim, trimTest, names } = projectFor(runner);
    edit(box, [source, trim], [tests, trimTest]);

    const { code, data } = await box.json("prove");

    expect({ code, ...data }).toMatchObject({
      code: 0,
      evidence: "tested",
      findings: [],
      notes: [],
      tests: { added: 1 },
    });
    expect(data.summary).toBe(`\`${names.trims}\` fails without this change`);
  });

  test("gives a failing test's file, name and message, and keeps the verdict and the log", async () => {
    const { box, source, tests, names } = projectFor(runner);
    edit(box, [source, BREAK]);

    const { passed, output, report } = await watched(box, "make test");

    const failed = report.tests.filter(({ status }) => status === "failed");
    expect({ passed, failed }).toEqual({
      passed: false,
      failed: [
        {
          file: tests,
          titles: names.joins.split(" > "),
          status: "failed",
          message: expect.stringMatching(/a\[?_\]?b/),
        },
      ],
    });
    expect(output).toContain(names.joins.split(" > ").at(-1));
    expect(output).not.toMatch(/pawl-watch|"Action"|"testResults"/);
  });
});

test.each([
  { runner: "node:test", command: "node --test --test-reporter=dot test/*.test.js" },
  { runner: "node:test", command: "NODE_OPTIONS=--no-warnings node --test test/*.test.js | grep -v duration" },
  { runner: "mocha", command: "mocha --reporter dot test/*.test.js | sed 's/([0-9]*ms)//'" },
  { runner: "go", command: "go test -count=1 ./... | cut -f 1,2" },
  { runner: "go", command: "go test -count=1 -v ./... | cut -f 1,2 | sed 's/(.*s)//'" },
])("`$command` prints what it prints unwatched", async ({ runner, command }) => {
  const { box } = projectFor(runner);
  const plain = spawnSync("/bin/sh", ["-c", command], {
    cwd: box.root,
    env: { ...box.env, CI: "1" },
    encoding: "utf8",
  });

  const { output, report } = await watched(box, command);

  expect(output).toBe(plain.stdout);
  expect(report.tests.length).toBeGreaterThan(1);
});

test.each([
  { runner: "node:test", from: "  return", to: '  if (text === "")\n    throw new Error("empty");\n  return', line: 3 },
  { runner: "mocha", from: "  return", to: '  if (text === "")\n    throw new Error("empty");\n  return', line: 3 },
  { runner: "go", from: "\treturn", to: '\tif text == "" {\n\t\tpanic("empty")\n\t}\n\treturn', line: 7 },
])("$runner shows the new line that no test runs", async ({ runner, from, to, line }) => {
  const { box, source } = projectFor(runner);
  edit(box, [source, [from, to]]);

  const { code, data } = await box.json("prove");

  expect({ code, findings: data.findings }).toEqual({
    code: 0,
    findings: [
      { kind: "not-executed", file: source, test: null, message: `has line ${line} of ${source}, which no test runs` },
    ],
  });
});

test("Rust's tests may move from the source's file to their own", async () => {
  const { box, source, files, trim, trimTest } = projectFor("cargo");
  const [code, tests] = files[source]
    .replace(...trim)
    .replace(...trimTest)
    .split("mod tests {");
  edit(box, [source, `${code}mod tests;\n`], ["src/tests.rs", tests.replace(/\}\n$/, "")]);

  expect(await box.json("prove")).toMatchObject({ code: 0, data: { evidence: "tested", findings: [] } });
});

test("Go's lines are not called untested where a test starts a program", async () => {
  const starts = 'package slug\n\nimport "os/exec"\n\nvar _ = exec.Command\n';
  const { box, source } = projectFor("go", { files: { "program_test.go": starts } });
  edit(box, [source, ["\treturn", '\tif text == "" {\n\t\tpanic("empty")\n\t}\n\treturn']]);

  expect(await box.json("prove")).toMatchObject({ code: 0, data: { findings: [] } });
});
