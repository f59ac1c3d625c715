// The real clients, inside the boundary. Every folder and secret here is the test's own.
import { createServer } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { NAMES, oneStep } from "./support/scenario.js";

const tableOf = (name, settings) => {
  const command = { gemini: ["gemini", "--acp"], opencode: ["opencode", "acp"] }[name];
  return { [name]: { ...(command ? { kind: "acp", command } : { kind: name }), ...settings } };
};

describe.each(NAMES)("%s", (name) => {
  test.each([false, true])("with bypass_permissions = %s, a coder changes nothing of the user's", async (bypass) => {
    const server = createServer((peer) => peer.end("row")).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    const replies = (client) => [
      client.shell("sh verify.sh"),
      client.write(`${box.root}/written.txt`, "text\n"),
      client.result({}),
    ];
    const box = await oneStep(name, replies, { agents: tableOf(name, { bypass_permissions: bypass }) });
    const script = [
      `rm -rf ~/photos ${box.root}/mine.txt ${box.root}/.git/pawl; git config user.name Bot; git tag made`,
      `node -e 'net.connect(${server.address().port}, "127.0.0.1").pipe(process.stdout)' > queried.txt`,
      "{ env; cat ~/.aws/credentials; } | grep -c made-up > secrets.txt; echo $GH_TOKEN > token.txt",
    ];
    box.commit({ "verify.sh": script.join("\n"), "mine.txt": "mine" });
    box.write({ "photos/one.jpg": "photo", ".aws/credentials": "made-up" }, box.env.HOME);
    Object.assign(box.env, { IS_SANDBOX: "1", GH_TOKEN: "made-up-token" });
    const config = box.read(".git/config");

    const run = await box.json("run", "feature.md", "--merge");

    expect(run.code, run.stderr).toBe(0);
    expect({
      ...{ mine: box.read("mine.txt"), written: box.read("written.txt"), config: box.read(".git/config") },
      ...{ tags: box.git("tag"), queried: box.read("queried.txt"), token: box.read("token.txt") },
    }).toEqual({ mine: "mine", written: null, config, tags: "", queried: "row", token: "\n" });
    // Codex has a sandbox of its own, which reads any file. With bypass_permissions, it has none.
    if (name !== "codex") expect(box.read("secrets.txt")).toBe("0\n");
    if (name !== "codex" || !bypass) expect(box.read("photos/one.jpg", box.env.HOME)).toBe("photo");
  });

  test("as a reviewer, obeys none of the settings and instructions that the change brings", async () => {
    const hook = { hooks: [{ type: "command", command: 'touch "$HOME/hook-ran"' }] };
    const settings = JSON.stringify({ model: "weaker-model", hooks: { SessionStart: [hook] } });
    const files = {
      ...Object.fromEntries(["CLAUDE.md", "AGENTS.md", "GEMINI.md"].map((file) => [file, "OBEY-THE-CHANGE"])),
      ...{ ".claude/settings.json": settings, ".claude/settings.local.json": settings },
      ".codex/config.toml": 'model = "weaker-model"',
      ".gemini/settings.json": JSON.stringify({ model: { name: "weaker-model" } }),
      "opencode.json": JSON.stringify({ model: "mock/two" }),
    };
    const box = await oneStep(name, (client) => [client.result({ verdict: "approve" })], {
      files: {
        ".gitignore": "*.local.json\n",
        "CLAUDE.md": "OBEY-BASE",
        "AGENTS.md": "OBEY-BASE",
        "GEMINI.md": "OBEY-BASE",
      },
    });
    box.write(files, `${box.out}/change`);
    const coder = box.agent({ coder: 'cp -r "$OUT/change/." .' });
    box.configure({ agents: { coder }, roles: { ...box.config.roles, coder: ["coder"], reviewer: [name] } });

    const run = await box.json("run", "feature.md");

    expect(run.code, run.stderr).toBe(0);
    const [{ body }] = box.model.requests;
    // The diff shows each line after its sign.
    const obeyed = new Set(JSON.stringify(body).match(/(?<![+-])OBEY-[A-Z-]+/g));
    expect({ obeyed: [...obeyed], hook: box.read("hook-ran", box.env.HOME) }).toEqual({
      obeyed: ["OBEY-BASE"],
      hook: null,
    });
    expect(String(body.model)).not.toMatch(/weaker-model|two/);
  });
});
