import { execFileSync, spawn } from "node:child_process";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { stringify } from "smol-toml";
import { onTestFinished } from "vitest";

export const PROJECT = fileURLToPath(new URL("../..", import.meta.url));
export const PAWL = join(PROJECT, "dist/pawl.cjs");

/** All that a sandbox's PATH holds, so that no test can find a real coding client. */
const PLAIN_TOOLS =
  "sh bash git env cat cp mv rm ls ln mkdir rmdir touch chmod sleep grep sed awk head tail wc sort tr cut yes seq date true false test printf dirname basename uname setsid".split(
    " ",
  );

/** With TEST_CONFINED=1, every test's jobs run in bubblewrap. Otherwise only those of the tests that ask for it do. */
const TOOLS = [...PLAIN_TOOLS, ...(process.env.TEST_CONFINED ? ["bwrap"] : [])];

export function findTool(name) {
  return process.env.PATH.split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);
}

/**
 * A real repository with an empty environment, a fresh HOME and a PATH of its own. It is removed when the test ends.
 * `files` are its first commit. `agent` is a stand-in for a model: see `Sandbox.agent`.
 */
export function sandbox({ files = {}, config, agent, folder = "repo", branch = "main", tools = [] } = {}) {
  const box = new Sandbox(folder, tools);
  onTestFinished(() => box.dispose());
  box.git("init", "--quiet", "--initial-branch", branch);
  const agents = agent === undefined ? {} : { agents: { "stand-in": box.agent(agent) } };
  if (config || agent !== undefined) box.configure({ ...agents, ...config });
  box.commit(files, "Start");
  return box;
}

export class Sandbox {
  #children = new Set();

  constructor(folder = "repo", tools = []) {
    this.top = realpathSync(mkdtempSync(join(tmpdir(), "pawl-test-")));
    this.root = join(this.top, folder);
    this.bin = join(this.top, "bin");
    /** A folder outside the repository, where agents and checks leave word for the test. They know it as $OUT. */
    this.out = join(this.top, "out");
    this.env = {
      HOME: join(this.top, "home"),
      PATH: this.bin,
      TMPDIR: join(this.top, "tmp"),
      OUT: this.out,
      GIT_CONFIG_NOSYSTEM: "1",
    };
    for (const path of [this.root, this.bin, this.out, this.env.HOME, this.env.TMPDIR])
      mkdirSync(path, { recursive: true });
    symlinkSync(process.execPath, join(this.bin, "node"));
    for (const tool of new Set([...TOOLS, ...tools]))
      if (findTool(tool)) symlinkSync(findTool(tool), join(this.bin, tool));
    writeFileSync(join(this.env.HOME, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n");
  }

  /** Writes an executable shell script, by default onto the PATH. */
  script(name, body, folder = this.bin) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    rmSync(path, { force: true });
    writeFileSync(path, `#!/bin/sh\n${body}\n`);
    chmodSync(path, 0o755);
    return path;
  }

  /**
   * Makes a command agent from shell snippets by role, and gives its table for pawl.toml. `result '<json>'` hands over
   * a result, and $PROMPT names a file with the prompt. A role without a snippet does the plain thing: a coder writes
   * `<step>.txt`, and a reviewer approves. Calling it again with the same name changes that agent.
   */
  agent(roles = {}, name = "stand-in") {
    const approve = `result '{"verdict":"approve"}'`;
    const all = {
      coder: 'echo "$PAWL_STEP" > "$PAWL_STEP.txt"',
      reviewer: approve,
      "final-reviewer": approve,
      critic: approve,
      ...roles,
    };
    const body = [
      `result() { printf '%s' "$1" > "$PAWL_RESULT"; }`,
      `PROMPT="$OUT/prompt-$PAWL_ROLE-$PAWL_STEP-$PAWL_ATTEMPT"; cat > "$PROMPT"`,
      `echo "${name} $PAWL_ROLE $PAWL_STEP $PAWL_ATTEMPT" >> "$OUT/calls"`,
      `case "$PAWL_ROLE" in`,
      ...Object.entries(all).map(([role, snippet]) => `${role})\n${snippet}\n;;`),
      "esac",
    ];
    return { kind: "command", command: [this.script(`${name}.sh`, body.join("\n"), this.top)] };
  }

  configure(config) {
    this.config = { env: ["OUT"], writable: [this.out], ...this.config, ...config };
    this.write({ "pawl.toml": stringify(this.config) });
  }

  /** Every agent run so far, oldest first. */
  calls(role) {
    const lines = this.read("calls", this.out)?.trim().split("\n") ?? [];
    const calls = lines
      .map((line) => line.split(" "))
      .map(([agent, role, step, attempt]) => ({ agent, role, step, attempt: Number(attempt) }));
    return calls.filter((call) => !role || call.role === role);
  }

  prompt(role, step = "", attempt = 1) {
    return this.read(`prompt-${role}-${step}-${attempt}`, this.out);
  }

  write(files, folder = this.root) {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), content);
    }
  }

  /** A file's text, or null. */
  read(name, folder = this.root) {
    return existsSync(join(folder, name)) ? readFileSync(join(folder, name), "utf8") : null;
  }

  commit(files, message = "Change") {
    this.write(files);
    this.git("add", "--all");
    this.git("commit", "--quiet", "--allow-empty", "--message", message);
    return this.git("rev-parse", "HEAD");
  }

  git(...args) {
    return execFileSync(join(this.bin, "git"), args, {
      cwd: this.root,
      env: this.env,
      encoding: "utf8",
      stdio: "pipe",
    }).trimEnd();
  }

  files(revision) {
    return this.git("ls-tree", "-r", "--name-only", revision).split("\n");
  }

  /** The steps that have a commit in a revision's history, oldest first. */
  landed(revision) {
    return this.git("log", "--reverse", "--topo-order", "--format=%(trailers:key=Pawl-Step,valueonly)", revision)
      .split("\n")
      .filter(Boolean);
  }

  refs(prefix) {
    return this.git("for-each-ref", "--format=%(refname)", prefix).split("\n").filter(Boolean);
  }

  /** Starts the built command. `done` gives `{code, signal, stdout, stderr}`, and the envelope's fields after `--json`. */
  start(args, { cwd = this.root, env = {}, input = "", node = [], program = PAWL } = {}) {
    const child = spawn(process.execPath, [...node, program, ...args], { cwd, env: { ...this.env, ...env } });
    const streams = { stdout: "", stderr: "" };
    for (const name of Object.keys(streams))
      child[name].setEncoding("utf8").on("data", (chunk) => {
        streams[name] += chunk;
      });
    child.stdin.on("error", () => {}).end(input);
    const done = new Promise((resolve) =>
      child.on("close", (code, signal) => resolve({ code, signal, ...streams })),
    ).then((result) => {
      this.#children.delete(running);
      return args.includes("--json") && result.stdout ? { ...JSON.parse(result.stdout), ...result } : result;
    });
    const running = { child, done, streams };
    this.#children.add(running);
    return running;
  }

  pawl(...args) {
    return this.start(args).done;
  }

  json(...args) {
    return this.pawl(...args, "--json");
  }

  /** Waits for a file to appear in $OUT, and gives its text. */
  async signal(name) {
    await until(() => existsSync(join(this.out, name)), `$OUT/${name}`);
    return this.read(name, this.out).trim();
  }

  async dispose() {
    for (const { child } of this.#children) child.kill("SIGTERM");
    await Promise.allSettled([...this.#children].map(({ done }) => done));
    // A program in a closed terminal may still be writing. Unlike `rmSync`, this lists the folder anew for each try.
    await rm(this.top, { recursive: true, force: true, maxRetries: 10 });
  }
}

/** Waits for something that is sure to happen. The limit only ends a test that has already failed. */
export async function until(condition, what = String(condition)) {
  for (const deadline = Date.now() + 90_000; Date.now() < deadline; await sleep(25)) {
    const value = await condition();
    if (value) return value;
  }
  throw new Error(`Gave up waiting for ${what}`);
}

/** The command line of a live process, or null. */
export function commandOf(pid) {
  try {
    const line = execFileSync("ps", ["-o", "stat=,args=", "-p", String(pid)], { encoding: "utf8" });
    const [state, ...words] = line.trim().split(/\s+/);
    return state.startsWith("Z") ? null : words.join(" ");
  } catch {
    return null;
  }
}

export function isAlive(pid) {
  return commandOf(pid) !== null;
}

/** A plan of `Step N` headings. Each entry is the step's dependencies by number, or `{after, title, lines}`. */
export function planOf(...steps) {
  const sections = steps.map((step, index) => {
    const { after = [], title = `Part ${index + 1}`, lines = [] } = Array.isArray(step) ? { after: step } : step;
    const needs = after.map((number) => `#step-${number}`).join(", ") || "none";
    return [
      `## Step ${index + 1}: ${title}`,
      `**Depends on:** ${needs}`,
      "**Tasks:**",
      `- [ ] Build part ${index + 1}`,
      ...lines,
    ].join("\n");
  });
  return `# Feature\n\n${sections.join("\n\n")}\n`;
}

/** A plan whose second heading is almost a step, for which Pawl gives the warning W024. */
export const DOUBTFUL_PLAN = "## Step 1: Save\n- [ ] Write it\n\n## Step Two: Load\n";

/** Options for `start` that kill the command at a point: see fault.js. */
export function withFault(fault) {
  return { node: ["--import", join(PROJECT, "test/support/fault.js")], env: { FAULT: JSON.stringify(fault) } };
}

/** A sandbox with `feature.md`, by default of one step, in which a step gets one attempt and no closing role runs. */
export function project({ plan = planOf([]), files, config, coder, tools } = {}) {
  const usual = { checks: ["true"], limits: { attempts: 1 }, roles: { "final-reviewer": [], gardener: [] } };
  return sandbox({
    files: { "feature.md": plan, ...files },
    config: { ...usual, ...config },
    agent: coder === undefined ? {} : { coder },
    tools,
  });
}
