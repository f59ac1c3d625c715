import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Database } from "../../src/store/database.ts";
import { filesUnder } from "../../src/system/files.ts";
import { planOf, sandbox, withFault } from "../support/sandbox.js";
import { sweep } from "../support/sweep.js";

// Steps 1 and 2 change one line, so the second to land has a conflict. Step 3 needs a repair. The target moves.
const CODER = `case "$PAWL_STEP" in
  step-3) touch three.txt; if [ "$PAWL_ATTEMPT" = 1 ]; then touch broken; else rm broken; fi;;
  *) touch "$OUT/$PAWL_STEP"; until [ -e "$OUT/step-1" ] && [ -e "$OUT/step-2" ]; do sleep 0.02; done
     { grep -x 'step-[12]' shared.txt; echo "$PAWL_STEP"; } | sort -u > "$OUT/$PAWL_STEP"; cp "$OUT/$PAWL_STEP" shared.txt;;
esac`;
const CHECK = 'test ! -e broken && git rev-parse "HEAD^{tree}" >> "$OUT/green"';
const RUN = ["run", "feature.md", "--merge", "--json"];

function scenario() {
  const files = { "feature.md": planOf([], [], [1, 2]), "shared.txt": "old\n", "mine.txt": "old\n" };
  const box = sandbox({ files, config: { checks: [CHECK], sandbox: false }, agent: {} });
  const ahead = box.git("commit-tree", "-m", "Meanwhile", "-p", "main", "main^{tree}");
  const moveTarget = `cd ${box.root}; git merge-base --is-ancestor ${ahead} main || git update-ref refs/heads/main ${ahead}`;
  box.agent({ coder: CODER, gardener: `echo docs > README.md; ${moveTarget}` });
  box.write({ "mine.txt": "staged\n" });
  box.git("add", "mine.txt");
  box.write({ "mine.txt": "edited\n" });
  return box;
}

/** What must be the same however the run was cut up. pawl.toml names the sandbox, so it differs. */
function endOf(box) {
  const green = box.read("green", box.out);
  const moves = ["pawl/feature", "main"].flatMap((branch) =>
    box.git("log", "--walk-reflogs", "--format=%T", branch).split("\n"),
  );
  const db = new Database(join(box.root, ".git/pawl/state.db"));
  const integrity = db.value("PRAGMA integrity_check");
  db.close();
  const pool = join(box.env.HOME, ".local/state/pawl/worktrees");
  return {
    files: box
      .git("ls-tree", "-r", "main")
      .split("\n")
      .filter((line) => !line.endsWith("pawl.toml")),
    steps: box.landed("main").sort(),
    uncheckedTips: moves.filter((tree) => !green.includes(tree)),
    status: box.git("status", "--porcelain"),
    mine: { staged: box.git("show", ":mine.txt"), edited: box.read("mine.txt") },
    stash: box.git("stash", "list"),
    worktrees: {
      listed: box.git("worktree", "list").split("\n").length,
      folders: existsSync(pool) ? readdirSync(pool) : [],
    },
    locks: filesUnder(join(box.root, ".git"), /\.lock$/),
    integrity,
  };
}

async function killAndResume(fault, expected) {
  const box = scenario();
  const killed = await box.start(RUN, withFault(fault)).done;
  const at = `${JSON.stringify(fault)}, at "${box.read("writes", box.out)?.trim().split("\n").at(-1)}"`;
  const finished =
    (await box.json("status", "feature")).data.steps?.filter(({ status }) => status === "completed") ?? [];
  const callsBefore = box.calls().length;

  const resumed = await box.start(RUN).done;

  expect({ code: resumed.code, merged: resumed.data.merged }, `${at}\n${resumed.stderr}${resumed.stdout}`).toEqual({
    code: 0,
    merged: true,
  });
  expect(endOf(box), at).toEqual(expected);
  // A step that starts again after the other has landed meets no conflict, and so needs one attempt less.
  expect(["1,1,2", "1,2,2", "2,1,2"], at).toContain(resumed.data.steps.map(({ attempts }) => attempts).join());
  const repeated = box
    .calls()
    .slice(callsBefore)
    .filter(({ step }) => finished.some(({ anchor }) => anchor === step));
  expect(repeated, at).toEqual([]);
  await box.dispose();
  return killed.signal === "SIGKILL";
}

test("killed at each write to the store or to git in turn, the same command reaches the same end", async () => {
  const unbroken = scenario();
  expect((await unbroken.start(RUN, withFault({})).done).code).toBe(0);
  const expected = endOf(unbroken);
  expect(expected).toMatchObject({
    steps: ["step-1", "step-2", "step-3"],
    uncheckedTips: [],
    locks: [],
    worktrees: { listed: 1, folders: [] },
    mine: { staged: "staged", edited: "edited\n" },
    stash: "",
    integrity: "ok",
  });
  expect(unbroken.read("shared.txt")).toBe("step-1\nstep-2\n");
  expect(unbroken.git("rev-list", "--merges", "--count", "main")).toBe("1");

  // Parallel steps interleave differently in each run, so a write's number is only roughly the same write.
  const writes = unbroken.read("writes", unbroken.out).trim().split("\n");
  const kinds = ["add", "checkout", "commit-tree", "merge", "merge-tree", "update-ref", "worktree"];
  expect(writes).toEqual(expect.arrayContaining(["store", ...kinds.map((verb) => `git ${verb}`)]));
  expect(await sweep(writes, 12, (fault) => killAndResume(fault, expected))).toBeGreaterThan(0.8);
});
