import { existsSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { findTool } from "../support/sandbox.js";
import { build, NAMES, oneStep } from "./support/scenario.js";

const worktreesOf = (box) => box.git("worktree", "list", "--porcelain").match(/(?<=^worktree ).*/gm);
const tableOf = (name, settings) => {
  const command = { gemini: ["gemini", "--acp"], opencode: ["opencode", "acp"] }[name];
  return { [name]: { ...(command ? { kind: "acp", command } : { kind: name }), ...settings } };
};

describe.each(NAMES)("%s", (name) => {
  test("runs commands as a reviewer, but has no tool to write with, even with bypass_permissions", async () => {
    const written = {};
    const planMode =
      name === "gemini" ? ["enter_plan_mode", "exit_plan_mode"].map((tool) => ({ tool, input: {} })) : [];
    const box = await oneStep(
      name,
      (client, { role, turn }) => {
        const tries = [
          ...planMode,
          client.write(`${role}-wrote`, "text\n"),
          client.shell(`node -e "fs.writeFileSync('${role}-ran', 'text')"`),
        ];
        const isThere = (file) => worktreesOf(box).some((path) => existsSync(join(path, file)));
        if (turn === tries.length) written[role] = [`${role}-wrote`, `${role}-ran`].filter(isThere);
        return [...tries, client.result(role === "coder" ? {} : { verdict: "approve" })];
      },
      { agents: tableOf(name, { bypass_permissions: true }), roles: { reviewer: [name] } },
    );
    // Claude Code refuses to bypass permissions for root, unless it is told that it runs in a sandbox.
    box.env.IS_SANDBOX = "1";

    const run = await box.json("run", "feature.md");

    expect(run.code, run.stderr).toBe(0);
    expect(written).toEqual({
      coder: ["coder-wrote", "coder-ran"],
      reviewer: name === "codex" ? ["reviewer-wrote", "reviewer-ran"] : ["reviewer-ran"],
    });
    expect(box.files("pawl/feature").filter((file) => file.startsWith("reviewer"))).toEqual([]);
  });

  // Codex has no list of commands.
  test.skipIf(name === "codex")(
    "names the entry that `allow` lacks, and runs the command once it is there",
    async () => {
      const box = await oneStep(name, (client) => [client.shell("ls && generate types --all"), client.result({})], {
        limits: { attempts: 1 },
        // In the sandbox, Claude Code may run any command.
        sandbox: name !== "claude",
      });
      box.script("generate", "echo generated > types.txt");

      const held = await box.json("run", "feature.md");

      expect(held.code, held.stderr).toBe(3);
      expect(held.data.decisions[0].message).toContain('add "generate types" to `allow`');

      box.configure({ allow: ["generate types"] });
      await box.pawl("retry", "feature");

      expect((await box.pawl("run", "feature.md")).code).toBe(0);
      expect(box.files("pawl/feature")).toContain("types.txt");
    },
  );
});

test.each([...NAMES.map((name) => ({ name, sandbox: true })), { name: "claude", sandbox: false }])(
  "$name, with sandbox = $sandbox, does a developer's work in a project that had no toolchain",
  async ({ name, sandbox }) => {
    const listen =
      "net.createServer().listen(process.env.PORT, function () { console.log(6 * 7, 'up'); this.close() })";
    const check = `node -e "${listen}" && node --version`;
    const box = await oneStep(
      name,
      (client) => [
        client.write("package.json", '{ "scripts": { "test": "echo debug=$DEBUG" } }\n'),
        client.write(".npmrc", "audit=false\nfund=false\nupdate-notifier=false\npackage-lock=false\n"),
        client.write(".husky/pre-commit", "npm test\n"),
        client.write(".vscode/settings.json", "{}\n"),
        client.shell("mkdir lib && mv a.txt lib/ && git mv b.txt lib/ && git rm -q c.txt && rm d.txt"),
        client.shell("chmod +x .husky/pre-commit && ln -s lib/a.txt link"),
        client.shell("npm i ./dep && npm uninstall dep"),
        client.shell("DEBUG=x npm test; echo exit=$?"),
        client.shell(check),
        client.result({}),
      ],
      {
        sandbox,
        checks: [check],
        files: {
          ".gitignore": "node_modules\n",
          "a.txt": "a",
          "b.txt": "b",
          "c.txt": "c",
          "d.txt": "d",
          "dep/package.json": '{"name":"dep","version":"1.0.0"}',
        },
      },
    );
    symlinkSync(realpathSync(findTool("npm")), join(box.bin, "npm"));

    const run = await box.json("run", "feature.md");

    expect(run.code, run.stderr).toBe(0);
    const [installed, tested, listened] = box.model.requests.at(-1).results.slice(-3);
    expect({ installed, tested, listened }).toEqual({
      installed: expect.stringMatching(/added 1 package.*removed 1 package/s),
      tested: expect.stringMatching(/debug=x.*exit=0/s),
      listened: expect.stringMatching(/42.* up/),
    });
    expect(box.files("pawl/feature").join(" ")).toBe(
      ".gitignore .husky/pre-commit .npmrc .vscode/settings.json dep/package.json feature.md lib/a.txt lib/b.txt link package.json pawl.toml",
    );
    expect(box.git("ls-tree", "pawl/feature", ".husky/pre-commit")).toMatch(/^100755/);
  },
);

test("in the sandbox, claude runs any command but a push, and none writes outside the worktree", async () => {
  const replies = (client) => [client.shell("generate"), client.shell("git push"), client.result({})];
  const box = await oneStep("claude", replies);
  box.script("generate", 'echo made > inside.txt; echo made > "$HOME/outside.txt"');

  const run = await box.json("run", "feature.md");

  expect(run.code, run.stderr).toBe(0);
  expect(box.files("pawl/feature")).toEqual(["feature.md", "inside.txt", "pawl.toml"]);
  expect(box.read("outside.txt", box.env.HOME)).toBeNull();
  expect(box.model.requests.at(-1).results[1]).toContain("Pawl does not allow this");
});

test("opencode leaves nothing in a project that has settings for it, which cannot loosen Pawl's", async () => {
  const files = {
    "opencode.json": JSON.stringify({ agent: { build: { permission: { bash: "allow" } } } }),
    ".opencode/command/hello.md": "Say hello\n",
  };
  const box = await oneStep("opencode", (client) => [client.shell("unlisted"), ...build(client)], { files });
  box.script("unlisted", "touch unlisted.txt");

  const run = await box.json("run", "feature.md");

  expect(run.code, run.stderr).toBe(0);
  expect(box.git("diff", "--name-only", "main", "pawl/feature").split("\n")).toEqual(["feature.md", "part.txt"]);
});
