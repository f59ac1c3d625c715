// Runs Pawl on a copy of ./tally in a new temporary repository. `--model` and `--base-url` set up the built-in agent,
// and other arguments are passed on to `pawl run`.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createRepository } from "./repository.js";

const TASK = "settle-up";
const beside = (path) => fileURLToPath(new URL(path, import.meta.url));
const pawl = beside("../dist/pawl.cjs");
const extra = process.argv.slice(2);
const model = take("--model");
const baseUrl = take("--base-url");

/** Takes an option out of the arguments, and gives its value. */
function take(option) {
  const at = extra.findIndex((argument) => argument.split("=")[0] === option);
  if (at < 0) return undefined;
  const [given] = extra.splice(at, 1);
  return given === option ? (extra.splice(at, 1)[0] ?? "") : given.slice(option.length + 1);
}

// With --json, stdout is Pawl's alone.
const say = extra.includes("--json") ? console.error : console.log;
const quoted = (path) => (/^[\w/.@-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`);

const CONFIG = `checks = ["node --test"]

# A script that copies prepared files. For a real agent, run with --agent claude, or codex, gemini or opencode.
[agents.stand-in]
kind = "command"
command = [${JSON.stringify(process.execPath)}, ${JSON.stringify(beside("stand-in/agent.js"))}]

[roles]
default = ["stand-in"]
`;

const MODEL_CONFIG = `checks = ["node --test"]

[agents.api]
kind = "builtin"
model = ${JSON.stringify(model)}
${baseUrl ? `base_url = ${JSON.stringify(baseUrl)}\n` : ""}`;

function runExample() {
  const root = createRepository(beside("tally"), { "pawl.toml": model === undefined ? CONFIG : MODEL_CONFIG });
  say(`Pawl will build the five steps of ${TASK}.md in a small project that splits a trip's costs.`);
  if (model === undefined && !extra.some((argument) => /^--agent(?:=|$)/.test(argument))) {
    say("The agent is a scripted stand-in, not a model. It gets step 2 wrong at first, and says that all tests pass.");
  }
  say(`\n$ pawl run ${TASK}.md --merge ${extra.join(" ")}`.trimEnd());

  // Ctrl-C reaches Pawl too. Outlive it, to say where the repository is.
  process.on("SIGINT", () => {});
  const run = [pawl, "run", `${TASK}.md`, "--merge", ...extra];
  const { status, signal } = spawnSync(process.execPath, run, { cwd: root, stdio: "inherit" });

  say(`\nThe repository is ${root}. Try these there:\n`);
  const commands = [
    `cd ${quoted(root)}`,
    ...["status", "log", "report"].map((verb) => `${quoted(pawl)} ${verb} ${TASK}`),
  ];
  if (existsSync(join(root, "src/cli.js"))) commands.push("git log --oneline", "node src/cli.js trip.txt");
  for (const command of commands) say(`  ${command}`);
  return status ?? 128 + constants.signals[signal];
}

function missing() {
  if (!existsSync(pawl)) return "Pawl is not built yet. Run `npm ci`, and then this again.";
  return spawnSync("git", ["--version"]).error ? "The example needs git. Install it, and run this again." : null;
}

const problem = missing();
if (problem) console.error(problem);
process.exitCode = problem ? 1 : runExample();
