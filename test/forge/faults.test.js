import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { lacks } from "../support/tools.js";
import { team, teamWithPull, waitingFor } from "./team.js";

test("a refused push asks a person at once, whatever words its branch or its server's answer hold", async () => {
  const { box, hub } = await team();
  const refusal = 'echo "refusing a workflow without the workflows permission; rate limit; timed out" >&2; exit 1';
  box.script("pre-receive", refusal, join(hub.folder, "acme/app.git/hooks"));

  const { code, data } = await box.json("run", "feature.md", "--name", "handle-eof", "--pr", "--follow");

  expect(code).toBe(3);
  expect(data.decisions[0].message).toContain("without the workflows permission");
});

test.each([
  [400, "asks a person", 3],
  [413, "asks a person", 3],
  [429, "is waited out", 0],
  [502, "is waited out", 0],
])("a push whose upload gets HTTP %i %s", async (status, _, exitCode) => {
  const { box, hub } = await team();
  const refs = hub.git(["receive-pack", "--stateless-rpc", "--advertise-refs", "."]);
  const server = createServer((request, response) =>
    request.resume().on("end", () => {
      if (request.method === "POST") return response.writeHead(status).end();
      response.writeHead(200, { "content-type": "application/x-git-receive-pack-advertisement" });
      response.end(`001f# service=git-receive-pack\n0000${refs}`);
    }),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  box.git("config", "remote.origin.pushurl", `http://127.0.0.1:${server.address().port}/acme/app.git`);

  const { code, stdout, stderr } = await box.json("run", "feature.md", "--pr", "--follow", "--once");

  expect(stdout + stderr).toContain(`HTTP ${status}`);
  expect(code).toBe(exitCode);
});

test("the pre-push hook runs on the branch, without the token, and its refusal is shown whole", async () => {
  const { box, hub } = await team();
  const hook = [
    'read -r _ commit ref from; echo "$1 $ref $from $(git branch --show-current) $(cat feature-step-1.txt)$GH_TOKEN" > "$OUT/hook"',
    'test "$commit" = "$(git rev-parse HEAD)" && test -e "$OUT/allow" && exit',
    'seq 1 300; echo "the linter timed out"; exit 1',
  ];
  box.script("pre-push", hook.join("\n"), join(box.root, ".git/hooks"));

  const { code, data } = await box.json("run", "feature.md", "--pr", "--follow");

  expect(code).toBe(3);
  expect(data.decisions[0].message).toContain("your pre-push hook failed (exit 1)");
  expect(data.decisions[0].detail).toMatch(/^1\n2\n[\s\S]*300\nthe linter timed out/);
  expect(box.read("hook", box.out)).toBe(`origin refs/heads/pawl/feature ${"0".repeat(40)} pawl/feature feature\n`);
  expect(hub.git(["branch", "--list", "pawl/*"])).toBe("");

  box.write({ allow: "" }, box.out);
  await box.pawl("retry", "feature");
  expect((await box.json("follow", "feature", "--once")).code).toBe(0);
  expect(hub.pulls).toHaveLength(1);
});

test.skipIf(lacks("git-lfs"))("large files are uploaded, though Git LFS's hook runs apart from the push", async () => {
  const { box, hub } = await team({
    files: { ".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n" },
    coders: { "step-1": "echo large > data.bin" },
    tools: ["git-lfs"],
  });
  const store = join(hub.folder, "acme/app.git");
  box.git("lfs", "install", "--local");
  box.git("config", "lfs.url", `file://${store}`);

  expect((await box.json("run", "feature.md", "--pr")).data.decisions).toEqual([]);

  const [, id] = /sha256:(\w+)/.exec(hub.git(["show", "pawl/feature:data.bin"]));
  expect(existsSync(join(store, "lfs/objects", id.slice(0, 2), id.slice(2, 4), id))).toBe(true);
});

test("after a secondary rate limit nothing is asked for a minute, by any later command either", async () => {
  const { box, hub, follow } = await teamWithPull();
  hub.refusal = { status: 403, message: "You have exceeded a secondary rate limit. Please wait a few minutes." };
  expect(waitingFor(await follow())).toBe("GitHub's rate limit to lift");
  const { requests } = hub;

  expect(waitingFor(await follow())).toBe("GitHub's rate limit to lift");
  const { issues } = await box.json("do", "--label", "pawl");

  expect(issues).toMatchObject([{ code: "FORGE", message: expect.stringContaining("try again in") }]);
  expect(hub.requests).toBe(requests);
  expect(box.read(".git/pawl/rate-limit")).toMatch(/ 60000$/);

  box.write({ ".git/pawl/rate-limit": `${Date.now()} 600000` });
  await follow();
  expect(box.read(".git/pawl/rate-limit")).toMatch(/ 1200000$/);
});

test.each([
  [{ status: 403, message: "You have exceeded a secondary rate limit." }, "GitHub's rate limit to lift"],
  [{ status: 502, message: "Bad Gateway" }, "GitHub to answer"],
])("opening a pull request waits out %j, although reading works", async (refusal, wait) => {
  const { box, hub } = await team();
  hub.writeRefusal = refusal;

  const { code, data } = await box.json("run", "feature.md", "--pr", "--follow", "--once");

  expect({ code, decisions: data.decisions }).toEqual({ code: 0, decisions: [] });
  const { events } = (await box.json("log", "feature")).data;
  expect(events.map((each) => each.data.news?.waitingFor)).toContain(wait);
});

test("a pull request that its base's deletion has closed asks a person, and one that was merged first is done", async () => {
  const { hub, pull, follow } = await teamWithPull();
  const base = hub.git(["rev-parse", "main"]);
  hub.git(["update-ref", "-d", "refs/heads/main"]);
  pull.state = "CLOSED";

  expect((await follow()).data.decisions).toMatchObject([{ message: expect.stringContaining("main, is deleted") }]);

  hub.git(["update-ref", "refs/heads/main", base]);
  hub.squash(pull);
  hub.git(["update-ref", "-d", "refs/heads/main"]);
  expect(await follow()).toMatchObject({ code: 0, data: { merged: true } });
});

test("a step that lands after the pull request is merged is not said to be merged", async () => {
  const coder = 'touch late "$OUT/coding"; until [ -e "$OUT/go" ]; do sleep 0.05; done';
  const { box, hub, pull, follow } = await teamWithPull({ coders: { "comments-1": coder } });
  hub.comment(pull, "ada", "Add a file.");
  const followed = follow();
  await box.signal("coding");
  hub.squash(pull);
  box.write({ go: "" }, box.out);

  expect((await followed).data.caveats).toContainEqual(
    expect.objectContaining({ kind: "unmerged", step: "comments-1" }),
  );
  expect((await box.pawl("status", "feature")).stdout).toContain("merged into main without comments-1");
});

test("the status says closed while the base is gone, open once it is reopened, and no wait once abandoned", async () => {
  const { box, hub, pull, follow } = await teamWithPull();
  const base = hub.git(["rev-parse", "main"]);
  hub.git(["update-ref", "-d", "refs/heads/main"]);
  pull.state = "CLOSED";
  expect((await follow()).data.pull_request_status).toMatchObject({ state: "closed", waiting_for: "your decision" });

  hub.git(["update-ref", "refs/heads/main", base]);
  pull.state = "OPEN";
  expect((await follow()).data.pull_request_status).toMatchObject({ state: "open", waiting_for: "a first check" });

  await box.pawl("abandon", "feature");
  expect(waitingFor(await box.json("status", "feature"))).toBeNull();
});

test("a branch of that name with someone else's commits is no outage", async () => {
  const { box, hub, colleague } = await team();
  hub.git(["branch", "pawl/feature", "main"]);
  const theirs = colleague("pawl/feature", { "theirs.txt": "x" });

  expect((await box.json("run", "feature.md", "--pr", "--follow")).code).toBe(3);
  expect(hub.git(["rev-parse", "pawl/feature"])).toBe(theirs);
});

test("a task that outlasts an app's token is pushed by the next run, and not built again", async () => {
  const coder = 'touch a "$OUT/coding"; until [ -e "$OUT/go" ]; do sleep 0.05; done';
  const { box, hub } = await team({ roles: { coder } });
  hub.addIssue({ title: "A wish", label: "pawl" });
  const cron = () => box.json("do", "--label", "pawl", "--quick", "--pr");
  const first = cron();
  await box.signal("coding");
  hub.refusal = { status: 401, message: "Bad credentials" };
  box.write({ go: "" }, box.out);
  expect((await first).code).toBe(3);

  hub.refusal = null;

  expect((await cron()).code).toBe(0);
  expect({ pulls: hub.pulls.length, coders: box.calls("coder").length }).toEqual({ pulls: 1, coders: 1 });
});

test("a pre-push hook that a tool generates, as husky does, runs the branch's own script", async () => {
  const { box } = await team({
    files: { ".husky/pre-push": 'cat app.txt > "$OUT/hook"\n', ".gitignore": ".husky/_\n" },
    coders: { "step-1": "echo two > app.txt" },
    config: { setup: ["mkdir -p .husky/_ && touch .husky/_/h"] },
  });
  box.script("pre-push", 'sh "$(dirname "$0")/../pre-push"', join(box.root, ".husky/_"));
  box.git("config", "core.hooksPath", ".husky/_");

  expect((await box.json("run", "feature.md", "--pr")).data.decisions).toEqual([]);
  expect(box.read("hook", box.out)).toBe("two\n");
});
