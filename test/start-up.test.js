import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { planOf, sandbox } from "./support/sandbox.js";

test("a crash prints a trace that names the source's files and lines", async () => {
  const box = sandbox({ files: { "feature.md": planOf([]) } });
  const bug = `
    const fs = require("node:fs");
    const { statSync } = fs;
    fs.statSync = (path, ...rest) => (String(path).endsWith("feature.md") ? null.size : statSync(path, ...rest));
    require("node:module").syncBuiltinESMExports();`;
  box.write({ "bug.cjs": bug }, box.top);

  const { code, stderr } = await box.start(["validate", "feature.md"], { node: ["-r", join(box.top, "bug.cjs")] }).done;

  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining("This may be a bug in Pawl") });
  const [, file, line] = /\((\S+\/src\/\S+\.ts):(\d+):\d+\)/.exec(stderr) ?? [];
  expect(readFileSync(file, "utf8").split("\n")[line - 1]).toContain("statSync(");
});

test("a long reply arrives whole through a pipe that does not block, and a reader may leave early", async () => {
  const box = sandbox({ files: { "long.md": planOf(...Array(10_000).fill([])) } });
  const command = ["state", "ready", "long.md", "--json"];
  box.write({ "unblock.cjs": "process.stdout;" }, box.top);

  const slow = box.start(command, { node: ["--require", join(box.top, "unblock.cjs")] });
  expect((await slow.done).data.ready).toHaveLength(10_000);

  const left = box.start(command);
  left.child.stdout.destroy();
  expect(await left.done).toMatchObject({ code: 0, stderr: "" });
});
