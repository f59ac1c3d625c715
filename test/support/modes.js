import { execFileSync } from "node:child_process";
import { connect } from "../mcp/support.js";

/** Runs a coder's shell snippet in a worktree, as an agent does that Pawl did not start. */
function code(box, coder, cwd, step) {
  execFileSync("/bin/sh", ["-c", `${coder}\ntrue`], { cwd, env: { ...box.env, PAWL_STEP: step }, stdio: "ignore" });
}

/**
 * The ways to take `feature.md` to a merge, with a shell snippet as the coder and a reviewer that approves. Each gives
 * what Pawl said last.
 */
export const MODES = {
  async local(box, coder) {
    box.configure({ agents: { "stand-in": box.agent({ coder: `${coder}\ntrue` }) } });
    const { stdout, stderr } = await box.pawl("run", "feature.md", "--merge");
    return stderr + stdout;
  },

  async pulled(box, coder) {
    const { call, work } = await connect(box);
    await call("start_run", { task: "feature.md", merge: true, by_caller: true });
    const doJob = ({ role, worktree, step }) => {
      if (role === "coder") code(box, coder, worktree, step);
      return role.endsWith("reviewer") ? { verdict: "approve" } : {};
    };
    return (await work(doJob, { slug: "feature" })).text;
  },

  async "self-driven"(box, coder) {
    const { worktree_path: worktree } = (await box.json("worktree", "setup", "feature.md")).data;
    const owner = ["--worktree", worktree];
    for (;;) {
      const { anchor, claimed, verify_only } = (await box.json("state", "claim", "feature", ...owner)).data;
      if (!claimed) break;
      if (!verify_only) code(box, coder, worktree, anchor);
      await box.pawl("state", "update", "feature", anchor, ...owner, "--all", "completed");
      const { code: exit, stderr } = await box.pawl("commit", "--plan", "feature", "--step", anchor, ...owner);
      if (exit !== 0) return stderr;
    }
    const { stdout, stderr } = await box.pawl("merge", "feature");
    return stderr + stdout;
  },
};
