// One random night with real git: a repository's traits, its coders' accidents, and what its user does meanwhile.

import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { open } from "pawl";
import { createRandom } from "../simulation/time.js";
import { disagreements } from "../support/agreement.js";
import { planOf, Sandbox } from "../support/sandbox.js";

/** It passes if every file that a coder says its work needs is there. */
const CHECK =
  'for list in needs/*; do while read -r path; do test -s "$path" || { echo "no $path"; exit 1; }; done < "$list"; done\n';

/** Each is shell, run in the user's checkout. These come before the first commit. */
const TRAITS = {
  "ignore rules at the root": "printf '*.log\\nbuild/\\n' > .gitignore",
  "ignore rules in a folder": "echo cache/ > src/.gitignore",
  "a global ignore rule": "mkdir -p ~/.config/git; echo '*.local' > ~/.config/git/ignore",
  "a private ignore rule": "mkdir -p .git/info; echo private/ >> .git/info/exclude",
  "a text attribute": "echo '* text=auto' > .gitattributes",
  "a nested repository": "git init -q vendor/lib; (cd vendor/lib; echo a > a; git add a; git commit -qm a)",
};
const LATER_TRAITS = {
  "a CRLF file that every checkout modifies":
    "printf 'a\\r\\n' > dos.bat; git update-index --add --cacheinfo 100644,$(git hash-object -w --no-filters dos.bat),dos.bat; echo '*.bat text' >> .gitattributes; git add .gitattributes; git commit -qm dos",
  "a sparse checkout": "git sparse-checkout set src",
  "safe line ends": "git config core.safecrlf true; git config core.autocrlf input",
};

const PATHS = ["src", "src/cache", "build", "private", "gen", "vendor/lib", "new/deep", "lib"];
const ENDINGS = ["txt", "txt", "txt", "log", "local"];

/** What a coder does besides its work. */
const ACCIDENTS = {
  "makes a repository": "mkdir -p new; git init -q new",
  commits: "git add -A; git commit -qm mine",
  "switches branch": 'git switch -qc "mine-$PAWL_STEP-$PAWL_ATTEMPT"',
  "stashes and pops": "git stash -q; git stash pop -q",
  "stashes and forgets": "git stash -qu",
  "changes git's settings": "git config user.name Agent; git config pull.rebase true",
  "installs packages": "mkdir -p node_modules/a; echo a > node_modules/a/index.js",
  "adds an ignore rule": "echo lib/ >> .gitignore",
  "writes CRLF": "printf 'b\\r\\n' > \"crlf-$PAWL_STEP.md\"",
  "links out of the repository": 'ln -sf "$OUT/calls" "link-$PAWL_STEP"; echo "link-$PAWL_STEP" >> "needs/$PAWL_STEP"',
  fails: "failed=1",
};

const USER_ACTS = {
  edits: "echo edit >> src/mine.txt",
  stages: "echo staged > src/staged.txt; git add src/staged.txt",
  "leaves a new file": "echo new > src/untracked.txt",
  stashes: "echo stashed >> src/mine.txt; git stash -q",
  commits: "echo more >> src/committed.txt; git add src/committed.txt; git commit -qm more src/committed.txt",
  "switches branch": "git switch -q older",
};

/** What the user asks of the task between its runs, all at once. Any may be refused, as when its step has not landed. */
const CHANGES = {
  "undo step 1": (pawl) => pawl.undo("feature", { step: "1" }),
  "undo step 2": (pawl) => pawl.undo("feature", { step: "2" }),
  revise: (pawl) => pawl.revise("feature", "One more thing"),
  restore: async (pawl) => pawl.restore("feature", (await pawl.checkpoints("feature")).checkpoints.at(-1).id),
  clean: (pawl) => pawl.clean(),
};

/** Plays one seed. Gives what happened, and every promise that was broken. */
export async function play(seed) {
  const random = createRandom(seed);
  const box = new Sandbox();
  const story = [];
  const some = (table, odds, who) =>
    Object.entries(table).flatMap(([name, script]) =>
      random.chance(odds) && story.push(`${who} ${name}`) ? script : [],
    );
  const sh = (scripts, cwd = box.root) =>
    execFileSync("/bin/sh", ["-c", `${scripts.join("\n")}\ntrue`], {
      cwd,
      env: box.env,
      stdio: "pipe",
      encoding: "utf8",
    });
  try {
    box.git("init", "--quiet", "--initial-branch", "main");
    box.write({ "check.sh": CHECK, "needs/base": "lib/base.txt\n", "lib/base.txt": "a\n", "src/mine.txt": "mine\n" });
    sh(some(TRAITS, 0.35, "it has"));
    box.commit({}, "Start");
    box.git("branch", "older");
    const steps = random.pick([[[]], [[], []], [[], [1]]]);
    const turns = steps.flatMap((_, index) => [1, 2].map((attempt) => `step-${index + 1}.${attempt}`));
    const coder = coderOf(turns.map((turn) => [turn, [...workOf(random, turn), ...some(ACCIDENTS, 0.08, turn)]]));
    const setup = random.chance(0.25) ? ["mkdir -p gen; touch gen/made"] : [];
    const roles = { reviewer: [], "final-reviewer": [], gardener: [] };
    const limits = { attempts: 2, revisions: 1 };
    box.configure({ checks: ["sh check.sh"], setup, proof: false, limits, roles, agents: { a: box.agent({ coder }) } });
    box.commit({ "feature.md": planOf(...steps) }, "Plan");
    sh(some(LATER_TRAITS, 0.15, "it has"));

    const broken = [];
    const said = [];
    const pawl = await open({ cwd: box.root, env: box.env });
    const onEvent = ({ message }) => said.push(message);
    const ending = random.pick(["merge", "merge", "merge", "abandon"]);
    const changes = Object.keys(CHANGES).filter(
      (name) => random.chance(0.25) && story.push(`the user asks to ${name}`),
    );
    const atOnce = async () => {
      const results = await Promise.allSettled(changes.map((name) => CHANGES[name](pawl)));
      for (const { reason } of results) if (reason?.code === "INTERNAL") throw reason;
      return pawl.status("feature");
    };
    const commands = [
      () => pawl.run("feature.md", { onEvent }),
      atOnce,
      () => (ending === "merge" ? pawl.run("feature", { merge: true, onEvent }) : pawl.abandon("feature")),
    ];
    let task = null;
    for (const [index, command] of commands.entries()) {
      const acts = some(USER_ACTS, 0.2, "the user");
      sh(index === 0 ? acts.filter((act) => act !== USER_ACTS["switches branch"]) : acts);
      const before = sh([USERS_STATE]);
      task = await command().catch((error) => {
        said.push(error.message);
        broken.push(`Pawl refused to go on (${error.code}): ${error.message}`);
        return task;
      });
      const after = sh([USERS_STATE]);
      if (after !== before) broken.push(`the user's checkout, stash or settings changed, from\n${before}to\n${after}`);
      if (task) broken.push(...disagreements(box, task));
    }
    await pawl.close();
    said.push((await box.pawl("log", "feature")).stdout);

    broken.push(...faultsOfEnding(box, sh, task, ending));
    broken.push(...lostFiles(box, said.join("\n")).map((path) => `a coder's ${path} is lost`));
    return { story, ending: task?.merged ? "merged" : (task?.state ?? "refused"), broken, said };
  } finally {
    await box.dispose();
  }
}

/** A file that git sees as modified only for its line ends is left out, since any checkout may settle that. */
const USERS_STATE = `git branch --show-current; git stash list --format='%H %gs'; cat .git/config
git status --porcelain -- src; git diff -- src; git diff --cached -- src; cat src/untracked.txt`;

function workOf(random, turn) {
  return Array.from({ length: random.pick([1, 1, 2]) }, (_, index) => {
    const path = `${random.chance(0.5) ? "src" : random.pick(PATHS)}/${turn}-${index}.${random.pick(ENDINGS)}`;
    return `write ${path}${random.chance(0.7) ? `; echo ${path} >> "needs/$PAWL_STEP"` : ""}`;
  });
}

/** Each file holds its own path, which shows where it ends up. A repair only drops the need for what is missing. */
function coderOf(turns) {
  return `write() { mkdir -p "$(dirname $1)"; echo "written:$1" > $1; written="$written $1"; }
mkdir -p needs; [ $PAWL_ATTEMPT = 1 ] || rm -f "needs/$PAWL_STEP"
case $PAWL_STEP.$PAWL_ATTEMPT in
${turns.map(([turn, lines]) => `${turn})\n${lines.join("\n")}\n;;`).join("\n")}
revise-*) write src/$PAWL_STEP.txt;;
*) rm -f needs/step-*;;
esac
for path in $written; do git check-ignore -q --no-index $path || echo $path >> "$OUT/written"; done
exit \${failed:-0}`;
}

function faultsOfEnding(box, sh, task, wanted) {
  if (task?.merged) return isGreenInAClone(box, sh) ? [] : ["what merged is red in a fresh clone"];
  const isRight = wanted === "merge" ? task?.decisions.length > 0 : task?.state === "abandoned";
  return isRight ? [] : [`it was to ${wanted}, and is ${task?.standing} with nothing to decide`];
}

function isGreenInAClone(box, sh) {
  const clone = join(box.top, "clone");
  box.git("clone", "--quiet", "--branch", "main", box.root, clone);
  return sh(["rm -f link-*", "sh check.sh && echo green"], clone).includes("green");
}

/** Those that are on no ref, and in no folder that Pawl named. */
function lostFiles(box, said) {
  const onRefs = box.git("log", "--all", "--patch", "--text", "-m", "--format=");
  const named = (said.match(/\/[^\s,;]*[^\s,;.:]/g) ?? []).filter(
    (path) => path.startsWith(box.env.HOME) && existsSync(path),
  );
  const inFolders = named
    .filter((folder) => statSync(folder).isDirectory())
    .flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile() && entry.name.startsWith("step-"))
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8"));
  const written = box.read("written", box.out)?.trim().split("\n") ?? [];
  return written.filter((path) => ![onRefs, ...inFolders].some((text) => text.includes(`written:${path}`)));
}
