import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { PAWL, PROJECT, planOf, sandbox } from "./support/sandbox.js";

async function inBash(box, script, cwd) {
  box.script("pawl", `exec node "${PAWL}" "$@"`);
  return (await promisify(execFile)(join(box.bin, "bash"), ["-ec", script], { cwd, env: box.env })).stdout;
}

test("the tutorial's commands work, and print what it says", async () => {
  const page = readFileSync(join(PROJECT, "docs/tutorial.md"), "utf8");
  const blocks = [...page.matchAll(/```sh\n([\s\S]*?)```(?:\n\n```text\n([\s\S]*?)\n```)?/g)];
  const box = sandbox();

  const printed = await inBash(box, blocks.map(([, commands]) => commands).join("echo ---next---\n"), box.out);

  expect(blocks.length).toBeGreaterThan(5);
  for (const [index, output] of printed.split("---next---").entries()) {
    for (const line of blocks[index][2]?.split("\n") ?? []) expect(output).toContain(line);
  }
});

test("bash completes commands, flags, tasks, steps and plan files", async () => {
  const box = sandbox({ files: { "feature.md": planOf([]) } });
  await box.pawl("state", "init", "feature.md");
  const press = (line) =>
    `COMP_WORDS=(${line}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _pawl; echo "\${COMPREPLY[*]}"`;
  const offers = {
    "pawl pro": "prove",
    "pawl plan gr": "graph",
    "pawl do --qu": "--quick",
    "pawl status ''": "feature",
    "pawl --json log --step step-1 ''": "feature",
    "pawl log feature --step st": "step-1",
    "pawl run --merge fe": "feature feature.md",
    "pawl validate --level s": "strict",
    "pawl validate fe": "",
  };
  const script = ['eval "$(pawl completion bash)"', ...Object.keys(offers).map(press)].join("\n");

  const printed = await inBash(box, script, box.root);

  expect(printed).toBe(`${Object.values(offers).join("\n")}\n`);
});
