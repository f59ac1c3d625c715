// Loaded into Pawl with --import. It hides /proc, and with PS=refused `ps` cannot start, as inside a sandbox on macOS.
import childProcess from "node:child_process";
import fs from "node:fs";

const { existsSync } = fs;
const { execFileSync } = childProcess;

fs.existsSync = (path) => !String(path).startsWith("/proc/") && existsSync(path);
childProcess.execFileSync = (program, ...rest) => {
  if (program === "/bin/ps" && process.env.PS === "refused") throw new Error("spawnSync /bin/ps EPERM");
  return execFileSync(program, ...rest);
};
