// Which variables a job gets. This needs no sandbox.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { expect, test } from "vitest";
import { redirector } from "../../src/system/boundary/variables.ts";
import { project } from "../support/sandbox.js";
import { lacks } from "../support/tools.js";
import { hook, withHome } from "./support.js";

const record = (name) => `env > "$OUT/${name}"`;
const seen = (box, name) => parseEnv(box.read(name, box.out));
const recording = (config) =>
  withHome(
    project({
      config: { checks: [record("check")], setup: [record("setup")], ...config },
      coder: `${record("coder")}; touch a`,
    }),
  );

const PRIVATE = [
  ...["GH_TOKEN", "AWS_SECRET_ACCESS_KEY", "AWS_PROFILE", "SSH_AUTH_SOCK", "DATABASE_URL", "STRIPE_SK", "MY_THING"],
  ...["NODE_AUTH_TOKEN", "CARGO_REGISTRY_TOKEN", "UV_PUBLISH_TOKEN", "HOMEBREW_GITHUB_API_TOKEN", "GOOGLE_CLOUD_KEY"],
  ...["ORG_GRADLE_PROJECT_signingKey", "MAVEN_PASS", "NUGET_PAT", "npm_config_otp"],
];
const NEEDED = {
  LANG: "C",
  JAVA_HOME: "/jdk",
  GOPRIVATE: "example.com",
  NVM_DIR: "/nvm",
  HTTPS_PROXY: "http://me:pw@127.0.0.1:9",
};

test("jobs get the system's and the toolchains' variables, and only an agent gets its provider's", async () => {
  const box = recording();
  hook(box, record("hook"));
  Object.assign(
    box.env,
    NEEDED,
    { ANTHROPIC_API_KEY: "made-up-key" },
    ...PRIVATE.map((name) => ({ [name]: "made-up" })),
  );

  box.env.NIX_CONFIG = "access-tokens = github.com=made-up";

  await box.pawl("run", "feature.md");

  for (const job of ["setup", "check", "hook", "coder"]) {
    const env = seen(box, job);
    // These are a registry's settings.
    if (job === "setup" || job === "coder")
      for (const name of ["MAVEN_PASS", "NUGET_PAT", "npm_config_otp"]) delete env[name];
    expect(env).toMatchObject(NEEDED);
    expect(Object.keys(env).filter((name) => env[name].includes("made-up"))).toEqual(
      job === "coder" ? ["ANTHROPIC_API_KEY"] : [],
    );
  }
});

test("`env` gives every job more, and an agent's own `env` gives it to that agent alone", async () => {
  const box = recording({ env: ["OUT", "DATABASE_URL", "AWS_*", "OPENAI_*"] });
  box.configure({ agents: { "stand-in": { ...box.config.agents["stand-in"], env: ["MY_KEY"] } } });
  const given = { DATABASE_URL: "postgres://me:pw@db", AWS_SECRET_ACCESS_KEY: "a" };
  Object.assign(box.env, given, { MY_KEY: "b", OPENAI_API_KEY: "c" });

  await box.pawl("run", "feature.md");

  expect(seen(box, "coder")).toMatchObject({ ...given, MY_KEY: "b" });
  expect(seen(box, "check")).toMatchObject(given);
  expect([seen(box, "check").MY_KEY, seen(box, "check").OPENAI_API_KEY]).toEqual([undefined, undefined]);
});

test("the setup gets the token that a registry's settings name, and a check gets it empty", async () => {
  const box = recording();
  box.commit({ ".npmrc": `//registry.invalid/:_authToken=\${CORP_TOKEN}\n` });
  Object.assign(box.env, { CORP_TOKEN: "made-up", PIP_INDEX_URL: "https://me:made-up@index.invalid" });

  await box.pawl("run", "feature.md");

  expect(seen(box, "setup")).toMatchObject({ CORP_TOKEN: "made-up", PIP_INDEX_URL: box.env.PIP_INDEX_URL });
  expect([seen(box, "check").CORP_TOKEN, seen(box, "check").PIP_INDEX_URL]).toEqual(["", undefined]);
});

test("no variable leads back to the checkout, however it spells the way", async () => {
  const box = recording({ env: ["OUT", "APP_ROOT", "DB", "SIBLING"] });
  const link = join(box.top, "link");
  symlinkSync(box.root, link);
  Object.assign(box.env, {
    PATH: `${box.root}/bin:${box.bin}:${link}/tools`,
    NODE_PATH: `${box.root}/lib`,
    CFLAGS: `-O2 -I${box.root}/include`,
    APP_ROOT: `file://${box.root}`,
    DB: `sqlite:///${box.root}/dev.db?mode=rw`,
    RUBYOPT: `-I${link}/lib`,
    PYTHONSTARTUP: "~/../repo/start.py",
    SIBLING: `${box.root}-docs`,
  });

  await box.pawl("run", "feature.md");

  const { PWD, ...env } = seen(box, "check");
  expect(env).toMatchObject({
    PATH: expect.stringContaining(`${PWD}/bin:${box.bin}:${PWD}/tools`),
    NODE_PATH: `${PWD}/lib`,
    CFLAGS: `-O2 -I${PWD}/include`,
    APP_ROOT: `file://${PWD}`,
    DB: `sqlite:///${PWD}/dev.db?mode=rw`,
    RUBYOPT: `-I${PWD}/lib`,
    PYTHONSTARTUP: `${PWD}/start.py`,
    SIBLING: `${box.root}-docs`,
  });
});

test("with the checkout's own programs on PATH, red code does not merge, and a change cannot replace the agent", async () => {
  const box = project({ config: { checks: ["verify"] } });
  box.script("verify", "true", join(box.root, "bin"));
  box.script("agent", `exec ${box.config.agents["stand-in"].command[0]}`, join(box.root, "bin"));
  box.configure({ limits: { attempts: 2 }, agents: { "stand-in": { kind: "command", command: ["agent"] } } });
  box.agent({ coder: 'echo false >> bin/verify; echo "#!/bin/sh" > bin/agent' });
  box.commit({});
  box.env.PATH = `${box.root}/bin:${box.bin}`;

  const { data } = await box.json("run", "feature.md", "--merge");

  expect(data.decisions[0].message).toContain("check failed: verify");
  expect(box.calls("coder")).toHaveLength(2);
});

test("a withheld variable that the tests mention is named at the start, with the line to add", async () => {
  const files = { "test/db.test.sh": 'test -n "$DATABASE_URL" || exit 0\n', "README.md": "Set DEPLOY_TOKEN\n" };
  const box = project({ files });
  Object.assign(box.env, { DATABASE_URL: "postgres://db", DEPLOY_TOKEN: "made-up" });

  const { code, stderr } = await box.pawl("run", "feature.md");

  expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringContaining('env = ["DATABASE_URL"]') });
  expect((await box.pawl("doctor")).stdout).toContain('env = ["DATABASE_URL"]');
});

test.each([
  ["a plan", ["run", "feature.md"]],
  ["a goal", ["do", "paint it", "--yes", "--name", "feature"]],
])("for %s, a base that is red for want of a variable stops before any agent", async (_, command) => {
  const box = project({
    config: { checks: ["sh verify"] },
    files: { verify: `echo "set $(echo API)_HOST"; env | grep =here\n` },
  });
  box.agent({ refiner: `result '{"summary":"Paint it","size":"small"}'` });
  box.env.API_HOST = "here";

  const { code, data } = await box.json(...command);
  expect({ code, calls: box.calls(), decisions: data.decisions }).toMatchObject({
    code: 3,
    calls: [],
    decisions: [{ kind: "boundary", message: expect.stringContaining('env = ["API_HOST"]') }],
  });
  box.configure({ env: ["OUT", "API_HOST"] });

  expect((await box.pawl(...command)).code).toBe(0);
});

test("`approve` goes on without the variable, and `retry` asks again", async () => {
  const box = project({ config: { checks: ['test -e step-1.txt || test -n "$API_HOST"'] } });
  box.env.API_HOST = "here";
  await box.pawl("run", "feature.md");

  await box.pawl("retry", "feature");
  expect((await box.pawl("run", "feature.md")).code).toBe(3);
  await box.pawl("approve", "feature");
  expect((await box.pawl("run", "feature.md")).code).toBe(0);
});

test("a link on PATH to one of the project's programs leads to the worktree's", async () => {
  const box = project({ config: { checks: ["tool"] }, coder: "echo false >> bin/tool" });
  symlinkSync(box.script("tool", "true", join(box.root, "bin")), join(box.bin, "tool"));
  box.commit({});

  expect((await box.json("run", "feature.md")).data.decisions).toMatchObject([{ kind: "checks" }]);
});

test("a hook that asks for a withheld variable holds the step at once", async () => {
  const box = project({ config: { limits: { attempts: 5 } } });
  hook(box, 'test -n "$TICKET_URL" || { echo "set TICKET_URL"; exit 1; }');
  box.env.TICKET_URL = "here";

  expect((await box.json("run", "feature.md")).data.decisions[0].message).toContain('env = ["TICKET_URL"]');
  expect(box.calls("coder")).toHaveLength(1);
});

test("a base that is red because of PORT stops before any agent, and gives the check that works", async () => {
  const box = project({ files: { "test.sh": 'test -z "$PORT"' }, config: { checks: ["sh test.sh"] } });

  const { data } = await box.json("run", "feature.md");

  expect([data.decisions[0].message, box.calls()]).toEqual([expect.stringContaining('"unset PORT; sh test.sh"'), []]);
  box.configure({ checks: ["unset PORT; sh test.sh"] });
  expect((await box.pawl("run", "feature.md")).code).toBe(0);
});

test.skipIf(lacks("java"))("Java's home is HOME", async () => {
  const check = 'java -XshowSettings:properties -version 2>&1 | grep -F "user.home = $HOME"';

  expect((await project({ tools: ["java"], config: { checks: [check] } }).pawl("prove")).code).toBe(0);
});

test("a file: URL into the checkout is redirected however it is encoded", () => {
  const redirect = redirector({ NODE_OPTIONS: "--import=file:///work/my%20proj/a%20b.js" }, ["/work/my proj"]);

  expect(redirect("/pool/slot 1").NODE_OPTIONS).toBe("--import=file:///pool/slot%201/a%20b.js");
});
