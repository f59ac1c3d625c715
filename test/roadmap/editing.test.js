import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { planOf, sandbox } from "../support/sandbox.js";
import { DEPENDENCIES, documentsOf, project, ROADMAP, roadmapOf, states, subjects } from "./support.js";

test("each change is a commit of its own, and what the user has staged stays staged", async () => {
  const box = sandbox();
  box.write({ "staged.txt": "mine\n" });
  box.git("add", "staged.txt");

  await box.pawl("roadmap", "add", "api", "Serve", "the reports");
  await box.pawl("roadmap", "add", "web-ui", "--after", "api");
  expect((await box.json("roadmap", "list")).data.items).toMatchObject([
    { slug: "api", state: "pending", after: [], blocked: false, description: "Serve the reports" },
    { slug: "web-ui", state: "pending", after: ["api"], blocked: true },
  ]);
  await box.pawl("roadmap", "deps", "web-ui");

  expect(box.git("log", "--reverse", "--format=%s", "--name-only").split(/\n+/)).toEqual([
    "Start",
    ...["roadmap(api): mark pending", ROADMAP, "deps: update dependencies.json", DEPENDENCIES],
    ...["roadmap(web-ui): mark pending", ROADMAP, "deps: remove empty dependencies.json", DEPENDENCIES],
  ]);
  expect(box.read(DEPENDENCIES)).toBeNull();
  expect(box.git("status", "--porcelain")).toBe("A  staged.txt");
});

test("setting dependencies makes each check in turn, and writes nothing on failure", async () => {
  const box = project(["[ ] a", "[ ] b-2 (after: a)"]);
  const refusals = [
    [["../x", "B"], "INVALID_SLUG"],
    [["a", "../x", "a"], "INVALID_DEP"],
    [["c", "c"], "SELF_REFERENCE"],
    [["b", "c"], "SLUG_NOT_FOUND"],
    [["a", "b"], "DEP_NOT_FOUND"],
    [["a", "b-2"], "CIRCULAR_DEP"],
  ];

  const replies = await Promise.all(refusals.map(([args]) => box.json("roadmap", "deps", ...args)));

  expect(replies.map(({ issues }) => issues[0].code)).toEqual(refusals.map(([, code]) => code));
  expect(replies.at(-1).issues[0].message).toContain(": a -> b-2 -> a.");
  expect((await sandbox().json("roadmap", "deps", "a", "b")).issues[0].code).toBe("NO_ROADMAP");
  expect(box.git("rev-list", "--count", "main")).toBe("1");
  expect(box.git("status", "--porcelain")).toBe("");
});

test("those who race for the next item each get another, and a blocked one is passed over", async () => {
  const box = project(["[.] late (after: early)", "[ ] early", "[.] a", "[.] b"], {
    files: { "todos/bugs.md": "- [ ] x" },
  });
  expect((await box.json("roadmap", "next")).data.slug).toBe("a");

  const replies = await Promise.all([1, 2, 3].map(() => box.json("roadmap", "next", "--claim")));

  expect(replies.map(({ data, issues }) => data.slug ?? issues[0].code).sort()).toEqual(["DEPS_UNSATISFIED", "a", "b"]);
  expect(subjects(box)).toEqual(["roadmap(a): mark in-progress", "roadmap(b): mark in-progress"]);
});

test("a mark keeps the file's encoding, and preparing demotes nothing", async () => {
  const bytes = (mark) => Buffer.from(`\ufeff- [>] a-2 — café\r\n- [${mark}] a\r\n`, "utf16le");
  const box = sandbox({ files: { [ROADMAP]: bytes(" "), ...documentsOf("a"), ...documentsOf("a-2") } });

  for (const slug of ["a", "a-2"]) expect((await box.pawl("roadmap", "prepare", slug)).code).toBe(0);

  expect(readFileSync(join(box.root, ROADMAP))).toEqual(bytes("."));
  expect(subjects(box)).toEqual(["roadmap(a): mark ready"]);
});

test("without git the files still change, with a warning", async () => {
  const box = project(["[ ] a", "[ ] b"]);
  rmSync(join(box.root, ".git"), { recursive: true });

  const replies = [await box.json("roadmap", "prepare"), await box.json("roadmap", "deps", "b", "a")];

  expect(replies).toMatchObject(Array(2).fill({ code: 0, issues: [{ code: "NOT_COMMITTED", severity: "warning" }] }));
  expect(box.read(ROADMAP)).toBe(roadmapOf(["[.] a", "[ ] b"]));
  expect(JSON.parse(box.read(DEPENDENCIES))).toEqual({ b: ["a"] });
});

test("a mark that a hook refuses holds all the same, and is written once the hook allows it", async () => {
  const box = project(["[ ] a"], { config: { setup: ["touch installed"] } });
  const hooks = join(box.root, ".git/hooks");
  box.script("pre-commit", 'test -e installed && test -e "$OUT/allow" || { echo "not today"; exit 1; }', hooks);
  box.script("commit-msg", 'printf "\\nChange-Id: I1\\n" >> "$1"', hooks);

  const refused = await box.json("roadmap", "prepare");
  expect(refused).toMatchObject({ code: 0, issues: [{ message: expect.stringContaining("not today") }] });
  expect(await states(box)).toEqual({ a: "ready" });
  expect(box.read(ROADMAP)).toEqual(roadmapOf(["[ ] a"]));

  box.write({ allow: "" }, box.out);
  await box.pawl("roadmap", "prepare", "a");
  expect(box.git("log", "-1", "--format=%B")).toBe("roadmap(a): mark ready\n\nChange-Id: I1");
  expect(box.git("worktree", "list").split("\n")).toHaveLength(1);
});

test("a mark is signed where the repository signs", async () => {
  const box = project(["[ ] a"]);
  const signature = "-----BEGIN PGP SIGNATURE-----\\nmade-up\\n-----END PGP SIGNATURE-----\\n";
  box.script("gpg", `cat > /dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; printf -- '${signature}'`);
  box.git("config", "commit.gpgsign", "true");

  await box.pawl("roadmap", "prepare");

  expect(box.git("cat-file", "commit", "main")).toMatch(/^gpgsig .*roadmap\(a\): mark ready/ms);
});

test("preparing asks the refiner's question, and then writes only the documents that are missing", async () => {
  const mine = planOf({ title: "My own" });
  const box = project(["[ ] a — Export the reports", "[ ] b", "[ ] c"], {
    bare: ["a", "b", "c"],
    files: { "todos/b/requirements.md": "Print them.\n", "todos/c/implementation-plan.md": mine },
    agent: {
      refiner: `result '{"summary":"As a table","questions":["CSV or PDF?"]}'`,
      planner: `result '${JSON.stringify({ plan: planOf([]) })}'`,
    },
  });

  const asked = await box.pawl("roadmap", "prepare");
  expect(asked).toMatchObject({ code: 3, stdout: expect.stringMatching(/CSV or PDF\?.*pawl answer a/s) });
  await box.pawl("answer", "a", "CSV");
  for (const args of [[], ["b"], ["c", "--yes"]]) expect((await box.pawl("roadmap", "prepare", ...args)).code).toBe(0);

  expect(box.calls().map(({ role }) => role)).toEqual(["refiner", "planner", "planner", "refiner"]);
  expect(box.prompt("planner")).toContain("Print them.");
  expect(box.read("todos/a/requirements.md")).toMatch(/Export the reports.*As a table.*answered:\nCSV/s);
  expect(["a", "c"].map((slug) => box.read(`todos/${slug}/implementation-plan.md`))).toEqual([planOf([]), mine]);
  expect(await states(box)).toEqual({ a: "ready", b: "ready", c: "ready" });
  expect(box.git("status", "--porcelain")).toBe("");
});

test("a second slug after --after is not taken for the description", async () => {
  const box = project(["[ ] api", "[ ] web"]);

  const slip = await box.pawl("roadmap", "add", "export", "Export it", "--after", "api", "web");
  const meant = await box.pawl("roadmap", "add", "export", "Export it", "--after", "api,web");

  expect({ code: slip.code, stderr: slip.stderr }).toEqual({
    code: 2,
    stderr: expect.stringContaining("--after api,web"),
  });
  expect(meant.stdout).toContain("Added export, after api, web.");
});

test("a dry run of the roadmap lists each plan's commands", async () => {
  const files = { "todos/api/implementation-plan.md": "## Step 1: One\n**Checkpoint:**\n- [ ] `make api` succeeds\n" };
  const box = project(["[.] api"], { files, agent: {} });

  expect((await box.pawl("run", "--all", "--dry-run")).stdout).toMatch(/\$ test ! -e broken[\s\S]*\$ make api/);
});
