import { execFileSync } from "node:child_process";
import { readFileSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { runCheck } from "../../src/checks/run.ts";
import { plainCommand } from "../../src/plan/plan.ts";
import { findTool, PROJECT, sandbox } from "../support/sandbox.js";
import { PROJECTS } from "../support/slug-projects.js";

const HERE = join(PROJECT, "test/runners");
const TOOLS = join(HERE, ".tools");
export const INSTALLED = join(HERE, "node_modules/.bin");
const ask = (program, ...args) => execFileSync(program, args, { encoding: "utf8" }).trim();

/** What each runner needs on the sandbox's PATH and in its environment. */
const NEEDS = {
  vitest: () => ({ bin: join(PROJECT, "node_modules/.bin") }),
  jest: () => ({ bin: INSTALLED, files: { "package.json": "{}" } }),
  mocha: () => ({ bin: INSTALLED }),
  pytest: () => ({ bin: join(TOOLS, "venv/bin") }),
  go: () => ({
    bin: join(ask("go", "env", "GOROOT"), "bin"),
    env: { GOCACHE: join(TOOLS, "go-cache"), GOPROXY: "off", GOTOOLCHAIN: "local", CGO_ENABLED: "0" },
  }),
  cargo: () => ({ bin: join(ask("rustc", "--print", "sysroot"), "bin"), tools: ["cc", "ld", "as", "tee"] }),
  maven: () => ({
    tools: ["mvn", "java", "which", "readlink", "expr"],
    env: {
      MAVEN_OPTS: `-XX:TieredStopAtLevel=1 -Dmaven.repo.local=${join(TOOLS, "maven")}`,
      JAVA_HOME: join(realpathSync(findTool("javac")), "../.."),
    },
    files: { "pom.xml": readFileSync(join(HERE, "maven/pom.xml"), "utf8") },
  }),
};

/** The slug project for a runner, behind `make test`, so that Pawl cannot tell from the check what runs. */
export function projectFor(runner, { files: extra, config, check } = {}) {
  const project = { ...PROJECTS[runner], ...(check && { check }) };
  const { bin, tools = [], env, files } = NEEDS[runner]?.() ?? {};
  const box = sandbox({
    files: {
      ...project.files,
      ...files,
      Makefile: `test:\n\t@${project.check.replaceAll("$", "$$$$")}\n.PHONY: test\n`,
      ...extra,
    },
    config: { checks: ["make test"], setup: [], ...config },
    tools,
  });
  symlinkSync(findTool("make"), join(box.bin, "make"));
  Object.assign(box.env, env, bin && { PATH: `${box.bin}:${bin}` });
  return { box, ...project };
}

/** Runs a command as a check. Without `watch` it is a plain run. */
export function run(box, command, watch) {
  const owner = { tag: "test", record() {} };
  return runCheck(plainCommand(command), {
    cwd: box.root,
    env: box.env,
    owner,
    timeoutMs: 600_000,
    redact: (text) => text,
    watch,
  });
}
