import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { findOutside, pathOutside } from "../../system/files.ts";
import { TAG_VARIABLE } from "../../system/processes.ts";
import { type SandboxPart, sandboxParts } from "../../system/sandbox.ts";
import { shellWord } from "../../text/phrases.ts";
import type { AgentRequest } from "../agent.ts";

/** A client sets these for its commands, so that none waits for a person. */
const FROM_CLIENT = ["GIT_EDITOR", "GIT_PAGER", "PAGER", "TERM", "CLAUDECODE", "GEMINI_CLI"];

/**
 * The variables that have a client run its commands through a `bash` of Pawl's, which starts the real one as a check is
 * started: in the sandbox, and without the client's keys. The client itself stays outside, where it has its login.
 */
export function withConfinedShell({ cwd, scratch, env, commands }: AgentRequest): NodeJS.ProcessEnv {
  const folder = join(scratch, "bin");
  const shell = join(folder, "bash");
  const real = findOutside("bash", cwd, env);
  const parts: SandboxPart[] = [
    ...(commands.confinement ? sandboxParts(commands.confinement) : []),
    // A profile may set keys, and put the user's checkout on PATH again.
    { words: real ? [real, "--noprofile", "--norc"] : ["/bin/sh"] },
  ];
  // The client may load keys of its own, so only known names get through. A value that it has too stays out of this file.
  const wanted: NodeJS.ProcessEnv = { ...commands.env, SHELL: real ?? "/bin/sh" };
  const variables = [...new Set([...Object.keys(wanted), ...FROM_CLIENT, TAG_VARIABLE])]
    .filter((name) => /^[A-Za-z_]\w*$/.test(name))
    .map((name) =>
      name === "PATH" || name === "SHELL" || (name in wanted && wanted[name] !== env[name])
        ? shellWord(`${name}=${wanted[name] ?? ""}`)
        : `\${${name}+"${name}=$${name}"}`,
    );
  const lines = [
    "#!/bin/sh",
    ...parts
      .toReversed()
      .map(
        ({ words, need }) =>
          `${need ? `[ -e ${shellWord(need)} ] && ` : ""}set -- ${words.map(shellWord).join(" ")} "$@"`,
      ),
    `exec /usr/bin/env -i ${variables.join(" ")} "$@"\n`,
  ];
  mkdirSync(folder, { recursive: true });
  writeFileSync(shell, lines.join("\n"), { mode: 0o755 });
  return { ...env, PATH: [folder, pathOutside(cwd, env)].join(delimiter), SHELL: shell };
}
