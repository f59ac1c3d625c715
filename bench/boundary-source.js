export { runCheck } from "../src/checks/run.ts";
export { locateRepository } from "../src/git/locate.ts";
export { openRepository } from "../src/git/repository.ts";
export { Worktree } from "../src/git/worktree.ts";
export { openBoundary } from "../src/hosts/boundary.ts";
export { runCommand } from "../src/hosts/commands.ts";
export { plainCommand } from "../src/plan/plan.ts";
