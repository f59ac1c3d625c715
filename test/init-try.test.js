import { rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { withCommands } from "../src/config/write-commands.ts";
import { planOf, sandbox } from "./support/sandbox.js";

const TEST =
  'const sum = require("./out/sum.js"); require("node:test")("adds", () => require("node:assert").equal(sum(1, 2), 3));';
/** Its tests need a build that nothing announces. */
const FILES = {
  ".gitignore": "out/\n",
  Makefile: "test:\n\tnode --test\n",
  "CONTRIBUTING.md": "Run build.sh first.\n",
  "build.sh": "mkdir -p out && cp sum.js out/",
  "sum.js": "module.exports = (a, b) => a + b;",
  "sum.test.js": TEST,
};
const GOOD = { setup: ["sh build.sh"], checks: ["make test"] };
const proposing = (...rounds) => ({
  explorer: `case $PAWL_ATTEMPT in\n${rounds.map((each, at) => `${at + 1}) result '${JSON.stringify(each)}';;`).join("\n")}\nesac`,
});
const repository = (files, agent) => sandbox({ files: { ...FILES, ...files }, agent, tools: ["make"] });
const counting = (summary) => `n=0; if test -f sum.test.sh; then n=1; fi; echo "${summary}"`;
const WORKING = { Makefile: "test:\n\tsh build.sh && node --test\n" };

describe("init --try", () => {
  test("writes a guess that passes, and calls no agent", async () => {
    const box = repository(WORKING);

    const { code, data } = await box.json("init", "--try");

    expect({ code, data }).toMatchObject({ code: 0, data: { created: true, trials: [{ fault: "", tests: 1 }] } });
    expect(box.read("pawl.toml")).toContain('\nchecks = ["make test"]');
    expect(box.git("status", "--short")).toBe("?? pawl.toml");
  });

  test("ends by pointing at commands that need no plan file", async () => {
    const { stdout } = await repository(WORKING).pawl("init", "--try");

    expect(stdout).toMatch(/pawl prove.*pawl do "/s);
  });

  test("writes nothing if the guess fails and there is no agent", async () => {
    const box = repository();

    const { code, stdout } = await box.pawl("init", "--try");

    expect({ code, stdout }).toEqual({ code: 1, stdout: expect.stringContaining("out/sum.js") });
    expect(box.read("pawl.toml")).toBeNull();
  });

  test("asks before it spends, then tries each proposal, and keeps the rest of the settings", async () => {
    const box = repository({}, proposing({ checks: ["true"] }, { checks: ["make test || true"] }, GOOD));
    const before = box.read("pawl.toml");

    expect(await box.pawl("init", "--try")).toMatchObject({ code: 3, stderr: expect.stringContaining("--try --yes") });
    expect(box.calls()).toEqual([]);

    expect(await box.json("init", "--try", "--yes")).toMatchObject({ code: 0, data: GOOD });
    expect(box.prompt("explorer", "", 3)).toMatch(
      /CONTRIBUTING\.md.*out\/sum\.js.*not seen to run a test.*hide a failure/s,
    );
    expect(box.read("pawl.toml")).toBe(`setup = ["sh build.sh"]\nchecks = ["make test"]\n${before}`);
  });

  test("gives up after three rounds", async () => {
    const box = repository({}, proposing({ checks: ["false"] }, { checks: ["git push"] }, { checks: ["true"] }, GOOD));
    const before = box.read("pawl.toml");

    expect((await box.pawl("init", "--try", "--yes")).code).toBe(1);
    expect(box.calls()).toHaveLength(3);
    expect(box.read("pawl.toml")).toBe(before);
  });

  test.each([
    ["runs tests without a report", { "sum.test.sh": "true" }, "sh sum.test.sh", 0],
    ["counts its tests, and passes with none", { "sum.test.sh": "true" }, counting("Ran $n tests in 0.001s"), 0],
    ["counts its examples, and passes with none", { "sum.test.sh": "true" }, counting("$n examples, 0 failures"), 0],
    ["only counts the test files among others", { "sum.test.sh": "true" }, counting("Checked $n files"), 1],
    ["prints a count that the test files do not change", { "sum.test.sh": "true" }, "echo Ran 2 tests", 1],
    ["runs none of the tests", { "sum.test.sh": "true" }, "true", 1],
    ["runs none of the files in a folder of tests", { "tests/sum.c": "int main() {}" }, "true", 1],
    ["runs a file in a folder of tests", { "test/sum.sh": "true" }, "sh test/sum.sh", 0],
    ["counts its tests as TAP does", { "sum.test.sh": "true" }, counting("# tests $n"), 0],
    ["runs none, where there are none", { "tests/__init__.py": "", "tests/data.json": "{}" }, "true", 0],
  ])("a check that %s", async (_, files, check, code) => {
    expect((await sandbox({ files, config: { checks: [check] } }).pawl("init", "--try")).code).toBe(code);
  });

  test.each(["backend", "services/api"])("sees the tests of a Maven project in %s/", async (folder) => {
    const report = '<testsuite><testcase classname="SumTest" name="adds"/></testsuite>';
    const files = {
      ".gitignore": "target/\n",
      [`${folder}/pom.xml`]: "<project/>",
      [`${folder}/src/test/java/SumTest.java`]: "class SumTest {}",
      [`${folder}/mvnw`]: `mkdir -p target/surefire-reports; echo '${report}' > target/surefire-reports/TEST-SumTest.xml`,
    };
    const box = sandbox({ files, config: { checks: [`cd ${folder} && sh mvnw`] } });

    expect(await box.json("init", "--try")).toMatchObject({ code: 0, data: { trials: [{ fault: "", tests: 1 }] } });
  });

  test("a list that is replaced stays as a comment, and a table's key is left alone", () => {
    const text = '# Mine\r\nchecks = [\r\n  "a]", # slow\r\n]\r\n[agents.x]\r\nsetup = 1\r\n';

    expect(withCommands(text, { setup: [], checks: ["b"] })).toBe(
      'setup = []\r\n# Mine\r\n# checks = [\r\n#   "a]", # slow\r\n# ]\r\nchecks = ["b"]\r\n[agents.x]\r\nsetup = 1\r\n',
    );
  });
});

test("init --try says why it does not try a proposal, and names the agent that it has", async () => {
  const box = repository({}, proposing({ checks: ["make test || true"] }, GOOD));

  const { code, stdout, stderr } = await box.pawl("init", "--try", "--yes");

  expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringContaining("not trying them: ") });
  expect(stdout).not.toContain("none on PATH");
});

describe("a detected check that is red before any work", () => {
  const BROKEN = { Makefile: "test:\n\techo no such table; test -f step-1.txt\n", "feature.md": planOf([]) };

  test("is asked about before any agent is paid, and `approve` goes on", async () => {
    const box = repository(BROKEN, {});

    const { code, stdout } = await box.pawl("run", "feature.md");

    expect({ code, calls: box.calls() }).toEqual({ code: 3, calls: [] });
    expect(stdout).toMatch(
      /guessed `make test`.*no failing test\n.*no such table.*pawl init --try.*pawl approve feature/s,
    );
    await box.pawl("approve", "feature");
    expect((await box.pawl("run", "feature.md")).code).toBe(0);
  });

  test("is still a guess after `init`, which has not tried it", async () => {
    const box = repository(BROKEN, {});
    const settings = box.read("pawl.toml");
    rmSync(`${box.root}/pawl.toml`);
    await box.pawl("init");
    expect(box.read("pawl.toml")).toContain('# checks = ["make test"]');
    box.commit({ "pawl.toml": `${box.read("pawl.toml").split("[limits]")[0]}${settings}` });

    expect((await box.json("run", "feature.md")).data.decisions).toMatchObject([{ kind: "guess" }]);
    expect(box.calls()).toEqual([]);
  });

  test("is another question than what the boundary keeps from it", async () => {
    const box = repository({ ...BROKEN, "sum.test.js": `${TEST} process.env.API_HOST;` }, {});
    box.env.API_HOST = "localhost";
    const asked = async () => (await box.json("run", "feature.md")).data.decisions.map(({ kind }) => kind);

    expect(await asked()).toEqual(["guess"]);
    await box.pawl("approve", "feature");
    expect(await asked()).toEqual(["boundary"]);
    await box.pawl("approve", "feature");
    expect(await asked()).toEqual([]);
  });

  test("is asked about before a goal is refined, and other settings end the question", async () => {
    const box = repository({}, {});
    expect({ code: (await box.pawl("do", "--quick", "add a file")).code, calls: box.calls() }).toEqual({
      code: 3,
      calls: [],
    });

    box.configure(GOOD);
    expect((await box.pawl("do", "--quick", "add a file")).code).toBe(0);
  });

  test.each([
    ["the plan names it", () => repository({ ...BROKEN, "feature.md": planOf({ title: "Mend `make test`" }) }, {})],
    ["there is no code yet", () => sandbox({ files: BROKEN, agent: {}, tools: ["make"] })],
    [
      "it names a failing test",
      () => {
        const red = 'require("node:test")("is built", () => require("node:fs").statSync("step-1.txt"));';
        return repository({ "feature.md": planOf([]), "sum.test.js": red }, {});
      },
    ],
  ])("is not asked about if %s", async (_, make) => {
    expect((await make().pawl("run", "feature.md")).code).toBe(0);
  });
});

test("doctor says which commands are guesses, and needs no agent where `prove` would work", async () => {
  const box = repository({ "pawl.toml": 'setup = ["sh build.sh"]\n' });

  const { code, data } = await box.json("doctor");

  expect(code).toBe(0);
  expect(data.checks).toEqual(
    expect.arrayContaining([
      { name: "checks", status: "warn", message: expect.stringMatching(/^make test \(guessed/) },
      { name: "setup", status: "pass", message: "sh build.sh" },
      { name: "agents", status: "warn", message: expect.stringContaining("`pawl prove` works without one") },
    ]),
  );
});

test("doctor lists the guessed checks also when one's program is missing", async () => {
  const { stdout } = await repository({ "go.mod": "" }).pawl("doctor");

  expect(stdout).toMatch(/needs go.*Pawl guessed the checks: go vet/);
});

test("doctor fails if the setup's program is not installed", async () => {
  const { code, data } = await repository({ "pawl.toml": 'setup = ["fetchit all"]\n' }).json("doctor");

  expect(code).toBe(1);
  expect(data.checks).toContainEqual({ name: "setup", status: "fail", message: expect.stringContaining("fetchit") });
});

test("init --try does not take skipped tests for tests that ran", async () => {
  const files = { "a.test.js": 'require("node:test").skip("adds", () => {});' };

  expect((await sandbox({ files, config: { checks: ["node --test a.test.js"] } }).pawl("init", "--try")).code).toBe(1);
});

test("init --try leaves a project that needs no setup yet to get one later", async () => {
  const box = repository(WORKING);

  await box.pawl("init", "--try");
  box.commit({ "package.json": "{}", "package-lock.json": "{}" });

  expect((await box.json("init")).data.setup).toEqual(["npm ci"]);
});

test("a plan that only has a guessed check's words among others does not name it", async () => {
  const files = { Makefile: "test:\n\tfalse\n", "feature.md": planOf({ title: "Cache, to make tests faster" }) };

  expect((await repository(files, {}).json("run", "feature.md")).data.decisions).toMatchObject([{ kind: "guess" }]);
});

test("init --try asks an agent although the setup fails, and takes no check that rewrites the code", async () => {
  const box = repository({}, proposing({ ...GOOD, checks: ["echo --fix", "make test"] }, GOOD));
  box.configure({ setup: ["false"] });

  expect(await box.json("init", "--try", "--yes")).toMatchObject({ code: 0, data: GOOD });
});

test("init --try keeps a comment of the user's that looks like the template's", () => {
  const mine = '# checks = ["slow"] # until March\n';

  expect(withCommands(mine, { checks: ["b"] })).toBe(`checks = ["b"]\n${mine}`);
  expect(withCommands('# checks = ["b"]\n', { checks: ["b"] })).toBe('checks = ["b"]\n');
});
