import { join } from "node:path";
import { project } from "../support/sandbox.js";

/** A project whose jobs run in bubblewrap. `box.home` writes files to its HOME. */
export function confined({ tools = [], ...options } = {}) {
  return withHome(project({ ...options, tools: ["bwrap", ...tools] }));
}

export function withHome(box) {
  return Object.assign(box, { home: (files) => box.write(files, box.env.HOME) });
}

/** All that is the user's in the git directory. */
export function usersGit(box) {
  const hooks = ["pre-commit", "commit-msg"].map((name) => box.read(join(".git/hooks", name)));
  const refs = box.git("for-each-ref", "refs/stash", "refs/tags", "refs/remotes", "refs/heads/mine");
  return { config: box.read(".git/config"), stash: box.git("stash", "list", "--format=%H"), refs, hooks };
}

export function hook(box, body, name = "pre-commit") {
  box.script(name, body, join(box.root, ".git/hooks"));
}
