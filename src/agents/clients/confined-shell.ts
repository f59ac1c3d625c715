import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { findOutside, pathOutside } from "../../system/files.ts";
import { sandboxCommand } from "../../system/sandbox.ts";
import { shellWord } from "../../text/phrases.ts";
import type { AgentRequest } from "../agent.ts";

/**
 * The variables that have a client run its commands through a `bash` of Pawl's, which starts the real one as a check is
 * started: in the sandbox, and without the client's keys. The client itself stays outside, where it has its login.
 */
export function withConfinedShell({ cwd, scratch, env, commands }: AgentRequest): NodeJS.ProcessEnv {
  const folder = join(scratch, "bin");
  const shell = join(folder, "bash");
  const real = findOutside("bash", cwd, env);
  const line = [
    ...["/usr/bin/env", ...Object.keys(env).flatMap((name) => (name in commands.env ? [] : ["-u", name]))],
    ...[`PATH=${commands.env.PATH}`, `SHELL=${real ?? "/bin/sh"}`],
    ...(commands.confinement ? sandboxCommand(commands.confinement) : []),
    // A profile may set keys, and put the user's checkout on PATH again.
    ...(real ? [real, "--noprofile", "--norc"] : ["/bin/sh"]),
  ];
  mkdirSync(folder, { recursive: true });
  writeFileSync(shell, `#!/bin/sh\nexec ${line.map(shellWord).join(" ")} "$@"\n`, { mode: 0o755 });
  return { ...env, PATH: [folder, pathOutside(cwd, env)].join(delimiter), SHELL: shell };
}
