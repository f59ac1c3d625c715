// Loaded into the real command with `node --import`, so that the shipped bundle holds no means of injection.
// It kills the process at a chosen point, which $FAULT names:
//   {"write": N}      at the Nth write to the store or to git
//   {"power": true}   with "write": git dies too, and leaves the lock that it would have held
//   {"unseen": true}  as soon as a machine is stored in a state that is not yet listed in $OUT/states
import childProcess from "node:child_process";
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import Module, { syncBuiltinESMExports } from "node:module";
import { dirname, join, resolve } from "node:path";

const { write, power, unseen } = JSON.parse(process.env.FAULT ?? "{}");
const out = (name) => join(process.env.OUT, name);
const die = () => process.kill(process.pid, "SIGKILL");
let writes = 0;

function isDue(what) {
  appendFileSync(out("writes"), `${what}\n`);
  return ++writes === write;
}

const load = Module._load;
Module._load = (name, ...rest) => {
  const loaded = load(name, ...rest);
  if (name !== "node:sqlite" && !name.endsWith("@photostructure/sqlite")) return loaded;
  class DatabaseSync {
    #changes = 0;

    constructor(...args) {
      this.real = new loaded.DatabaseSync(...args);
      this.prepare = (sql) => this.real.prepare(sql);
      this.close = () => this.real.close();
    }

    exec(sql) {
      this.real.exec(sql);
      const changes = sql === "COMMIT" ? this.prepare("SELECT total_changes() AS total").get().total : this.#changes;
      if (changes === this.#changes) return;
      this.#changes = changes;
      if (isDue("store") || (unseen && noteNewStates(this))) die();
    }
  }
  return { DatabaseSync };
};

function noteNewStates(db) {
  const seen = existsSync(out("states")) ? readFileSync(out("states"), "utf8").split("\n") : [];
  const rows = db.prepare("SELECT 'task.' || state AS state FROM tasks UNION SELECT 'step.' || state FROM steps").all();
  const news = rows.map(({ state }) => state).filter((state) => !seen.includes(state));
  appendFileSync(out("states"), news.map((state) => `${state}\n`).join(""));
  return news.length > 0;
}

const GIT_WRITES =
  /^(?:add|checkout|cherry-pick|clean|commit|commit-tree|hash-object|merge|merge-tree|reset|update-ref|worktree|write-tree)$/;
const { spawn } = childProcess;

/** Starts a git command, and dies there if it is the chosen write. */
function startGit(words, options, start) {
  const verb = words.find((word) => GIT_WRITES.test(word));
  if (!verb || !isDue(`git ${verb}`)) return start();
  if (power) leaveDebris(verb, words, options);
  else start();
  return die();
}

childProcess.spawn = (program, args, options) => {
  return startGit(program === "git" ? args : [], options, () => spawn(program, args, options));
};
syncBuiltinESMExports();

/** What a git command leaves when the power goes just after it has begun. */
function leaveDebris(verb, words, { cwd, env }) {
  const gitPath = (name) =>
    resolve(
      cwd,
      childProcess.execFileSync("git", ["rev-parse", "--git-path", name], { cwd, env, encoding: "utf8" }).trim(),
    );
  const touch = (path, text = "") => {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  };
  const ref = words.find((word) => word === "HEAD" || word.startsWith("refs/"));
  if (verb === "update-ref" && ref) touch(gitPath(`${ref}.lock`));
  if (verb === "update-ref" && words.includes("--stdin")) touch(gitPath("packed-refs.lock"));
  if (verb === "worktree") {
    const path = words.at(-2);
    const record = gitPath(`worktrees/${path.split("/").at(-1)}`);
    touch(join(record, "locked"), "initializing");
    touch(join(record, "gitdir"), `${path}/.git\n`);
    touch(join(path, ".git"), `gitdir: ${record}\n`);
  }
  if (/^(?:add|checkout|cherry-pick|commit|merge|reset)$/.test(verb) && !env.GIT_INDEX_FILE)
    touch(gitPath("index.lock"));
}
