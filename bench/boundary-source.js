export { runCheck } from "../src/checks/run.ts";
export { locateRepository } from "../src/git/locate.ts";
export { openRepository } from "../src/git/repository.ts";
export { Worktree } from "../src/git/worktree.ts";
export { plainCommand } from "../src/plan/plan.ts";
export { openBoundary } from "../src/worktrees/boundary.ts";
export { runCommand } from "../src/worktrees/commands.ts";
