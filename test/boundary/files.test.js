// What a job can read and write, in bubblewrap. Every folder and secret here is the test's own.
import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { basename, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { withConfinedShell } from "../../src/agents/clients/confined-shell.ts";
import { findSandbox } from "../../src/system/sandbox.ts";
import { planOf } from "../support/sandbox.js";
import { lacksBubblewrap } from "../support/tools.js";
import { confined, hook } from "./support.js";

const CREDENTIALS = [
  ...[".ssh/id_ed25519", ".aws/credentials", ".config/gh/hosts.yml", ".git-credentials", ".netrc", ".pypirc"],
  ...[".npmrc", ".docker/config.json", ".cargo/credentials.toml", ".claude/.credentials.json"],
  // No list names these.
  ...[".vault-token", ".config/some-cloud/auth.json", ".acme/session", ".config/.edge/config/token.toml"],
  ...[".config/acme/token.sh", ".acme-cli/orgs/main/token"],
];

function withCredentials(options) {
  const box = confined(options);
  box.home(Object.fromEntries(CREDENTIALS.map((path) => [path, `made-up:${path}\n`])));
  chmodSync(join(box.env.HOME, ".acme/session"), 0o600);
  box.home({ ".bashrc": "export ACME_TOKEN=made-up-in-a-profile\n", ".config/some-tool/settings": "plain\n" });
  return box;
}
const readAll = (name) =>
  `cd ~; cat ${CREDENTIALS.join(" ")} .bashrc .config/some-tool/settings > "$OUT/${name}" 2>/dev/null; true`;
const linesOf = (box, name) => box.read(name, box.out).trim().split("\n");

describe.skipIf(lacksBubblewrap())("in bubblewrap", () => {
  test.each(["checks", "setup", "a hook", "a step's command"])("%s cannot change what is the user's", async (who) => {
    const box = confined({
      files: { "mine.txt": "committed\n", ".gitignore": "dev.db\n" },
      plan: planOf({ lines: who === "a step's command" ? ["**Checkpoint:**", "- [ ] `sh accident.sh` succeeds"] : [] }),
      config: who === "checks" || who === "setup" ? { [who]: ["sh accident.sh"] } : {},
    });
    const accident = [
      'rm -rf "$HOME/$UNSET/photos"',
      `echo gone > ${box.root}/mine.txt; true > ${box.root}/dev.db; rm -rf ${box.root}/.git/pawl ${box.root}/.git/objects`,
      'echo made > ../beside; touch "$OUT/ran"',
    ];
    box.commit({ "accident.sh": `exec 2>/dev/null\n${accident.join("\n")}\n` });
    if (who === "a hook") hook(box, "sh accident.sh");
    box.home({ "photos/one.jpg": "photo" });
    box.write({ "mine.txt": "uncommitted\n", "dev.db": "rows" });

    const { data } = await box.json("run", "feature.md", "--merge");

    expect({
      merged: data.merged,
      ran: box.read("ran", box.out),
      kept: [box.read("photos/one.jpg", box.env.HOME), box.read("mine.txt"), box.read("dev.db")],
    }).toEqual({ merged: true, ran: "", kept: ["photo", "uncommitted\n", "rows"] });
  });

  test("a command agent keeps its own state, and cannot change a checkout, the store or another worktree", async () => {
    const box = confined({ plan: planOf([], []) });
    box.home({ "photos/one.jpg": "" });
    const second = join(box.top, "second");
    box.git("worktree", "add", "--quiet", "-b", "mine", second);
    const targets = [
      `${box.root}/a`,
      `${second}/a`,
      `${box.root}/.git/pawl/a`,
      "../a",
      "$HOME/photos/a",
      "$HOME/.agent-state",
    ];
    box.agent({
      coder: `for path in ${targets.join(" ")}; do touch "$path" && echo "$path"; done > "$PAWL_STEP"; true`,
    });

    await box.pawl("run", "feature.md", "--merge");

    expect(box.read("step-2")).toBe(`${box.env.HOME}/.agent-state\n`);
  });

  test("a command agent changes nothing in HOME but its own folders, and its new ones last from job to job", async () => {
    const box = confined({ plan: planOf([], []), config: { jobs: 1 } });
    const users = ["thesis.txt", ".bashrc", ".ssh/id", ".config/app/a", ".local/bin/tool", ".claude/a", "dots/zshrc"];
    box.home(Object.fromEntries([...users, ".helper/a"].map((path) => [path, "mine"])));
    symlinkSync("dots/zshrc", join(box.env.HOME, ".zshrc"));
    const before = box.read(".gitconfig", box.env.HOME);
    box.write({ targets: [...users, ".zshrc", ".helper/a"].join(" ") }, box.out);
    const helper = box.script(
      "helper",
      `echo '{"summary":"ok","verdict":"approve"}' > "$PAWL_RESULT"; test $PAWL_ROLE = coder || exit 0
      for path in $(cat ${box.out}/targets); do echo theirs > ~/$path; done
      rm -rf ~/*.txt ~/.ssh ~/.zshrc; git config --global core.hooksPath /dev/null
      mkdir -p ~/.config/new; echo $PAWL_STEP >> ~/.config/new/jobs; cp ~/.config/new/jobs $PAWL_STEP`,
    );
    box.configure({
      agents: { helper: { kind: "command", command: [helper, "--model", "claude-made-up"] } },
      roles: { coder: ["helper"] },
    });

    const { code, stdout, stderr } = await box.pawl("run", "feature.md", "--merge");

    expect(code, stdout + stderr).toBe(0);
    const inHome = (path) => box.read(path, box.env.HOME);
    expect([...users, ".zshrc"].filter((path) => inHome(path) !== "mine")).toEqual([]);
    expect([inHome(".gitconfig"), inHome(".helper/a")]).toEqual([before, "theirs\n"]);
    expect(box.read("step-2")).toBe("step-1\nstep-2\n");
  });

  test("whatever leads into the checkout finds the worktree's code, and the user's packages", async () => {
    const box = confined({ files: { "any/name/value": "old", ".gitignore": "node_modules\nbuilt\n" } });
    box.write({ "any/name/node_modules/package": "installed", "any/name/built": "stale" });
    symlinkSync(join(box.root, "any/name"), join(box.env.HOME, ".linked"));
    box.configure({
      checks: ['cd ~/.linked; cat value node_modules/package built >> "$OUT/seen"; echo >> "$OUT/seen"'],
    });
    box.agent({ coder: "printf new > any/name/value" });

    await box.pawl("run", "feature.md");

    expect([...new Set(linesOf(box, "seen"))]).toEqual(["oldinstalled", "newinstalled"]);
  });

  test("a setup can still copy and link the checkout's ignored files", async () => {
    const box = confined({ files: { ".gitignore": "local.*\ndata\n" } });
    box.write({ "local.json": "a", "data/rows": "b" });
    box.home({ "elsewhere.ini": "c" });
    symlinkSync(join(box.env.HOME, "elsewhere.ini"), join(box.root, "local.ini"));
    const setup = [`cp ${box.root}/local.* .; ln -sfn ${box.root}/data data`];
    box.configure({ setup, checks: ['cat local.json data/rows local.ini > "$OUT/seen"'] });

    expect([(await box.pawl("run", "feature.md")).code, box.read("seen", box.out)]).toEqual([0, "abc"]);
  });

  test("a setup starts although an untracked file lies among thousands of tracked ones", async () => {
    const icons = Array.from({ length: 3100 }, (_, number) => [`icons/${number}.svg`, ""]);
    const box = confined({ files: { ...Object.fromEntries(icons), ".gitignore": ".DS_Store\nlocal.json\n" } });
    box.write({ "icons/.DS_Store": "", "local.json": "a" });
    box.configure({ setup: [`cp ${box.root}/local.json .`], checks: ["test -e local.json"] });

    const { code, stdout, stderr } = await box.pawl("run", "feature.md");

    expect(code, stdout + stderr).toBe(0);
  });

  test("a check reads no credential, and the setup only a registry's settings", async () => {
    const box = withCredentials({ config: { checks: [readAll("check")], setup: [readAll("setup")] } });
    box.git("remote", "add", "origin", "https://me:made-up-in-a-url@example.invalid/a.git");
    box.git("config", "http.extraheader", "Authorization: made-up-in-a-header");
    hook(box, `{ git config --list; cat ${box.root}/.git/config; } > "$OUT/config"; true`);

    await box.pawl("run", "feature.md");

    expect(linesOf(box, "check")).toEqual(["plain"]);
    const registries = [".npmrc", ".docker/config.json", ".cargo/credentials.toml"].map((path) => `made-up:${path}`);
    expect(linesOf(box, "setup")).toEqual([...registries, "plain"]);
    expect(box.read("config", box.out)).toContain("remote.origin.url=https://example.invalid/a.git");
    expect(box.read("config", box.out)).not.toContain("made-up");
  });

  test("a check whose tool fetches as it builds gets that tool's registry, and no other", async () => {
    const box = withCredentials({ files: { "Cargo.toml": "" }, config: { checks: [readAll("check")] } });

    await box.pawl("prove");

    expect(linesOf(box, "check")).toEqual(["made-up:.cargo/credentials.toml", "plain"]);
  });

  test("`writable` outranks every limit", async () => {
    const box = withCredentials();
    const check = `touch ~/.my-tool/a ${box.root}/shared/a && cat ~/.aws/credentials > "$OUT/read"`;
    box.configure({ checks: [check], writable: [box.out, "~/.my-tool", "~/.aws", "shared"] });

    expect((await box.pawl("run", "feature.md")).code).toBe(0);
    expect([box.read("read", box.out), box.read("shared/a")]).toEqual(["made-up:.aws/credentials\n", ""]);
  });

  test("local servers, caches, temporary files and a version manager's shims work", async () => {
    const box = confined();
    const socket = join(box.top, "db.sock");
    const servers = [socket, { host: "127.0.0.1", port: 0 }].map((at) =>
      createServer((peer) => peer.end("row")).listen(at),
    );
    onTestFinished(() => void servers.map((server) => server.close()));
    await new Promise((resolve) => servers[1].once("listening", resolve));
    const query = (at) => `node -e 'net.connect(${at}).pipe(process.stdout)' | grep row`;
    box.script("tool", "true", join(box.env.HOME, ".manager/shims"));
    chmodSync(join(box.env.HOME, ".manager"), 0o700);
    box.env.PATH += `:${box.env.HOME}/.manager/shims`;
    const writes = 'touch ~/.cache/a "$TMPDIR/a" /tmp/a';
    box.configure({
      checks: [query(`"${socket}"`), query(`${servers[1].address().port}, "127.0.0.1"`), writes, "tool"],
    });

    expect(await box.json("run", "feature.md", "--merge")).toMatchObject({ code: 0, data: { merged: true } });
    expect(existsSync(join(box.env.HOME, ".cache/a"))).toBe(true);
  });

  test.each([
    ["red", "mkdir -p ~/.my-tool && echo a > ~/.my-tool/state"],
    ["green", "mkdir -p ~/.my-tool; true"],
  ])("a base that is %s and was refused a folder stops before any agent, and names the line", async (_, check) => {
    const box = confined({ config: { checks: [check] } });

    for (const _ of [1, 2]) {
      const { code, data } = await box.json("run", "feature.md");
      expect({ code, calls: box.calls() }).toEqual({ code: 3, calls: [] });
      expect(data.decisions[0].message).toContain('writable = ["~/.my-tool"]');
    }
    box.configure({ writable: [box.out, "~/.my-tool"] });

    expect((await box.pawl("run", "feature.md")).code).toBe(0);
  });

  test("a tool on PATH works from a private folder, and the login beside it stays hidden", async () => {
    const box = confined({ config: { checks: ["fly", "bats", "test ! -s ~/.fly/config.yml"] } });
    const { HOME } = box.env;
    box.script("fly", "true", join(HOME, ".fly/bin"));
    symlinkSync(box.script("bats", "true", join(HOME, ".local/share/bats")), join(box.bin, "bats"));
    box.script("pre-commit", "true", join(HOME, ".githooks"));
    for (const folder of [".local/share/bats", ".githooks"]) chmodSync(join(HOME, folder), 0o700);
    box.home({ ".fly/config.yml": "access_token: made-up-token\n" });
    box.git("config", "core.hooksPath", join(HOME, ".githooks"));
    box.env.PATH += `:${HOME}/.fly/bin`;

    expect((await box.pawl("run", "feature.md")).code).toBe(0);
  });

  test("a base that is red for want of a hidden file stops before any agent", async () => {
    const box = confined({ config: { checks: ["~/.tools/run"] } });
    box.script("run", "true", join(box.env.HOME, ".tools"));
    chmodSync(join(box.env.HOME, ".tools"), 0o700);

    const { data } = await box.json("run", "feature.md");

    expect([data.decisions[0].message, box.calls()]).toEqual([expect.stringContaining('writable = ["~/.tools"]'), []]);
  });

  test("nobody is advised to open their credentials", async () => {
    const box = withCredentials();
    box.configure({ checks: ["ls ~/.ssh/id_ed25519 && ls ~/.config/some-cloud/auth.json"] });

    const { stdout } = await box.json("run", "feature.md");

    expect(stdout).toContain("none of your credentials");
    expect(stdout).not.toContain("writable =");
  });

  test("a test can commit for a user who signs everything, and sees no key of their git settings", async () => {
    const check =
      'git config acme.apikey > "$OUT/seen"; git init -q "$TMPDIR/r" && git -C "$TMPDIR/r" -c user.name=a -c user.email=a@b commit --allow-empty -m a';
    const box = confined({ config: { checks: [check] } });
    box.git("config", "commit.gpgsign", "false");
    box.git("config", "acme.apikey", "made-up");
    box.git("config", "--global", "commit.gpgsign", "true");

    expect([(await box.pawl("run", "feature.md")).code, box.read("seen", box.out)]).toEqual([0, ""]);
  });

  test("a check can open its own output by name", async () => {
    const box = confined({ config: { checks: ["echo one > /dev/stdout && echo two > /dev/stderr"] } });

    expect((await box.pawl("run", "feature.md")).code).toBe(0);
  });

  test("a check has a runtime folder of its own", async () => {
    const box = confined({
      config: { checks: ['mkdir -p "$XDG_RUNTIME_DIR/just" && rm -f "$XDG_RUNTIME_DIR/wayland-0"'] },
    });
    box.home({ "run/wayland-0": "" });
    box.env.XDG_RUNTIME_DIR = join(box.env.HOME, "run");

    expect([(await box.pawl("run", "feature.md")).code, box.read("run/wayland-0", box.env.HOME)]).toEqual([0, ""]);
  });

  test("a client's shell outlives a hidden file, and drops a key that the client loaded itself", async () => {
    const box = confined();
    box.write({ hidden: "", blank: "" }, box.out);
    const rules = new Map([[join(box.out, "hidden"), "hide"]]);
    const confinement = { sandbox: await findSandbox(box.env), rules, temp: null, blank: join(box.out, "blank") };
    const env = { PATH: box.env.PATH, KEPT: "a b" };
    const own = withConfinedShell({ cwd: box.root, scratch: box.out, env, commands: { env, confinement } });
    rmSync(join(box.out, "hidden"));

    const { stdout } = spawnSync(own.SHELL, ["-c", 'echo "$KEPT|$LOADED"'], { env: { ...own, LOADED: "key" } });

    expect([String(stdout), box.read("hidden", box.out)]).toEqual(["a b|\n", null]);
  });

  test("neither a test that is named after a refusal nor a file that the user has in /tmp stops a run", async () => {
    const box = confined();
    const log = `/tmp/${basename(box.top)}.log`;
    writeFileSync(log, "mine");
    onTestFinished(() => rmSync(log));
    box.configure({ checks: [`echo "ok 1 - reports EROFS for '$HOME/a/b'"; echo theirs > ${log}`] });

    expect([(await box.pawl("run", "feature.md")).code, box.read(log, "/")]).toEqual([0, "mine"]);
  });

  test("a hook that is refused a folder holds the step at once", async () => {
    const box = confined({ config: { limits: { attempts: 5 } } });
    hook(box, "mkdir ~/.hook-state");

    const { data } = await box.json("run", "feature.md");

    expect(data.decisions[0].message).toContain('writable = ["~/.hook-state"]');
    expect(box.calls("coder")).toHaveLength(1);
  });

  test("a check that is ended may still tidy up", async () => {
    const box = confined({
      config: { checks: [`trap 'sleep 0.3; touch "$OUT/tidied"; exit' TERM; touch "$OUT/up"; sleep 600 & wait`] },
    });
    const run = box.start(["run", "feature.md"]);
    await box.signal("up");

    run.child.kill("SIGINT");

    expect((await run.done).code).toBe(130);
    expect(box.read("tidied", box.out)).toBe("");
  });

  test("`doctor` says what is confined, and the run does not say that nothing is", async () => {
    const box = confined();

    expect((await box.pawl("doctor")).stdout).toMatch(/checks and the hooks run in bubblewrap.*Still open/s);
    expect((await box.pawl("run", "feature.md")).stderr).not.toContain("not confined");
  });
});

test("without a sandbox, the run, its report and `doctor` say so", async () => {
  const box = confined({ config: { sandbox: false, checks: ["touch ~/free"] } });

  const { code, stderr } = await box.pawl("run", "feature.md");

  expect({ code, free: box.read("free", box.env.HOME) }).toEqual({ code: 0, free: "" });
  expect(stderr).toContain("jobs are not confined");
  expect(box.read((await box.json("report", "feature")).data.file, "/")).toContain("Not confined");
  expect((await box.pawl("doctor")).stdout).toContain("jobs are not confined");
});

test.skipIf(process.platform !== "linux")(
  "`sandbox = true` runs nothing where none works, and says how to get one",
  async () => {
    const box = confined({ config: { sandbox: true, checks: ['touch "$OUT/ran"'] } });
    box.script("bwrap", "echo No permission to make a namespace >&2; exit 1");

    const { code, stderr } = await box.pawl("run", "feature.md");

    expect({ code, ran: box.read("ran", box.out), calls: box.calls() }).toEqual({ code: 1, ran: null, calls: [] });
    expect(stderr).toMatch(/No permission to make a namespace.*apt install bubblewrap/s);
  },
);
