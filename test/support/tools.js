import { spawnSync } from "node:child_process";
import { findTool } from "./sandbox.js";

/** Whether to skip the tests that need a program. Under CI a missing one fails them. */
export function lacks(tool, isThere = Boolean(findTool(tool))) {
  if (!isThere && process.env.CI) throw new Error(`These tests need ${tool}.`);
  return !isThere;
}

/** It may be installed where it cannot make a namespace. */
export function lacksBubblewrap() {
  const trial = "--ro-bind / / --dev /dev --proc /proc --unshare-pid --unshare-ipc /bin/true".split(" ");
  return lacks("bubblewrap", spawnSync("bwrap", trial).status === 0);
}
