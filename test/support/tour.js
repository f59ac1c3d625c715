import { join, relative, resolve } from "node:path";
import { stringify } from "smol-toml";
import { expect } from "vitest";
import { planOf, sandbox } from "./sandbox.js";

const says = (result) => `result '${JSON.stringify(result)}'`;
const PLAN = planOf([], [1], [2], [3], { after: [4], lines: ["**Commit:** `N/A (verification only)`"] });

/**
 * A task that meets everything: questions, bad drafts, claims, declared work, a stray commit, a held step, a red check,
 * limits and a blocked merge. `start` runs a command to its end. Gives what the task came to.
 */
export async function tour(start) {
  const box = sandbox({ files: { "app.txt": "old\n" } });
  const { command } = box.agent({
    refiner: says({ questions: ["Which?"] }),
    planner: `if [ "$PAWL_ATTEMPT" = 1 ]; then ${says({ plan: "Nothing" })}; else ${says({ plan: PLAN })}; fi`,
    coder: `if [ "$PAWL_STEP$PAWL_ATTEMPT" = step-31 ]; then ${says({ questions: ["How?"] })}; else echo new > app.txt; touch "$PAWL_STEP.txt"; fi`,
    "final-reviewer": says({ verdict: "needs-human" }),
    gardener: "echo docs > README.md",
  });
  // Every release knows these settings.
  const agents = { "stand-in": { kind: "command", command: ["env", `OUT=${box.out}`, ...command] } };
  const settings = { checks: ["test -e repair-1.txt", "true"], limits: { revisions: 0 }, agents };
  box.commit({ "pawl.toml": stringify(settings) }, "Configure");
  const pawl = (...args) => start(box, [...args, "--json"]);
  const waitsFor = async (kind, ...args) =>
    expect((await pawl(...args)).data.decisions.map((decision) => decision.kind)).toEqual([kind]);
  const run = ["run", "tour", "--merge"];
  const commitOnBranch = (message) =>
    box.git(
      "update-ref",
      "refs/heads/pawl/tour",
      box.git("commit-tree", "-m", message, "-p", "pawl/tour", "pawl/tour^{tree}"),
    );

  await waitsFor("question", "do", "Take the tour", "--name", "tour");
  await pawl("answer", "tour", "This");
  await waitsFor("no-plan", ...run);
  await pawl("retry", "tour");
  await waitsFor("plan", ...run);
  await pawl("approve", "tour");
  await waitsFor("question", ...run, "--skip", "step-2");

  const plan = relative(box.root, resolve(box.root, (await pawl("status", "tour")).data.plan));
  await pawl("answer", "tour", "So");
  commitOnBranch("To be undone");
  await waitsFor("stray", ...run);
  await pawl("retry", "tour");
  box.write({ [plan]: `${box.read(plan)}\n## Step 6: By another agent\n**Depends on:** none\n- [ ] Do it\n` });
  await pawl("state", "init", plan);
  const owner = ["--worktree", join(box.top, "other")];
  box.git("worktree", "add", "--quiet", "--detach", owner[1], "pawl/tour");
  await pawl("state", "claim", plan, ...owner);
  await pawl("state", "start", plan, "step-6", ...owner);
  box.git("-C", owner[1], "commit", "--quiet", "--allow-empty", "--message", "Declared");
  await pawl("state", "complete", plan, "step-6", ...owner, "--force", "--reason", "Done");
  await waitsFor("revisions", ...run);

  commitOnBranch("To be adopted");
  await waitsFor("stray", ...run);
  await pawl("approve", "tour");
  await waitsFor("revisions", ...run);
  await pawl("retry", "tour");
  await waitsFor("final-review", ...run);
  await pawl("approve", "tour");
  box.write({ "app.txt": "mine\n" });
  await waitsFor("delivery", ...run);
  box.git("checkout", "app.txt");
  await pawl(...run);

  await pawl("do", "Give up", "--name", "other", "--quick");
  const abandoned = await pawl("abandon", "other");
  // `start` may have used another version to the very end.
  const { data } = await box.json("status", "tour");
  return {
    box,
    end: {
      states: [data.state, data.merged, abandoned.data.state],
      steps: data.steps.map(({ commit: _, ...step }) => step),
      files: box
        .git("ls-tree", "-r", "main")
        .split("\n")
        .filter((line) => !line.endsWith("pawl.toml")),
      history: box.git("log", "--format=%s", "main").split("\n"),
    },
  };
}

/** Commands that make one change and are done. If one is killed after making it, there is nothing to carry on. */
export const isOneChange = ([command, verb]) =>
  ["answer", "retry", "approve"].includes(command) || (command === "state" && verb !== "init");
