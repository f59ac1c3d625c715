import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { planOf, project } from "./support/sandbox.js";
import { resultOf } from "./views/scenario.js";

const WRITES = 'echo "$PAWL_ATTEMPT" > "$PAWL_STEP.txt"';
const offers = (commit_message) => `${WRITES}\n${resultOf({ commit_message })}\n`;
const byStep = (...snippets) =>
  `case $PAWL_STEP in\n${snippets.map((each, index) => `step-${index + 1}) ${each};;\n`).join("")}esac`;
const messageOf = (box, commit) => box.git("log", "-1", "--format=%B", commit);

/** A project whose log has Conventional Commits. */
function conventional(options) {
  const box = project(options);
  for (const subject of ["fix(url): keep the port", "feat: add joinURL"]) box.commit({}, subject);
  return box;
}

describe("a commit's message", () => {
  test("is the coder's, who is shown the log, with its own trailers beside Pawl's", async () => {
    const why = "A fragment that followed the base was taken for a part of the path, so that links lost their anchors.";
    const box = conventional({ coder: offers(`fix(url): keep a fragment\n\n${why}\n\nRefs: #12\nPawl-Step: forged`) });

    await box.pawl("do", "--quick", "withBase gets it wrong", "--name", "base", "--merge");

    expect(box.prompt("coder", "step-1")).toContain("- feat: add joinURL\n- fix(url): keep the port");
    expect(messageOf(box, "main").split("\n")).toEqual([
      "fix(url): keep a fragment",
      "",
      "A fragment that followed the base was taken for a part of the path, so",
      "that links lost their anchors.",
      "",
      "Refs: #12",
      "Pawl-Task: base",
      "Pawl-Step: step-1",
    ]);
  });

  test("has the plan's subject and the coder's body, which outlasts an attempt that gives none", async () => {
    const box = project({
      plan: planOf({ lines: ["**Commit:** `Add the part`"] }),
      config: { checks: ["! grep -qx 1 step-1.txt"], limits: { attempts: 2 } },
      coder: `if [ $PAWL_ATTEMPT = 1 ]; then ${offers("Mine\n\nIt was missing.")} else ${WRITES}; fi`,
    });

    await box.pawl("run", "feature.md", "--merge");

    expect(messageOf(box, "main")).toMatch(/^Add the part\n\nIt was missing\.\n\nPawl-Task/);
  });

  test("that was wrapped a little wider is wrapped anew, but for its code", async () => {
    const code = `\`\`\`\n${"join(base, path) + ".repeat(5)}end\nnext\n\`\`\``;
    const why = [
      "A fragment that followed the base was taken for a part of the path, so that",
      "links lost their anchors whenever somebody used them with a base that had no",
      "slash at its end.",
      "- An item of a list that is longer than one line may be, and so is broken in",
      "two.",
    ];
    const box = project({ coder: offers(`Keep a fragment\n\n${why.join("\n")}\n\n${code}`) });

    await box.pawl("do", "--quick", "withBase gets it wrong", "--merge");

    expect(messageOf(box, "main").split("\n\n").slice(1, 3)).toEqual([
      [
        "A fragment that followed the base was taken for a part of the path, so",
        "that links lost their anchors whenever somebody used them with a base",
        "that had no slash at its end.",
        "- An item of a list that is longer than one line may be, and so is",
        "  broken in two.",
      ].join("\n"),
      code,
    ]);
  });

  test("that nobody wrote is not cut off, and claims no kind of change", async () => {
    const long = `withBase and withoutBase get it wrong when a fragment follows${", and again".repeat(20)}`;
    const box = conventional();

    await box.pawl("do", "--quick", `${long}. Keep the fragment.`, "--name", "base", "--merge");

    expect(messageOf(box, "main")).toContain(`chore: ${long}\n\nKeep the fragment.\n\n`);

    await box.pawl("revise", "base", `${long}. Keep the query.\nA pasted log`);
    await box.pawl("run", "base-2", "--merge");

    expect(messageOf(box, "main")).toContain(`chore: ${long}\n\nKeep the query.\n\nPawl-Task`);
  });

  test("gets no type from the commits of bots", async () => {
    const box = project();
    for (const name of ["a", "b", "c"])
      box.git(
        "commit",
        "--allow-empty",
        "--author",
        "dependabot[bot] <bot@example.com>",
        "-m",
        `chore(deps): bump ${name}`,
      );

    await box.pawl("run", "feature.md", "--merge");

    expect(messageOf(box, "main")).toMatch(/^Part 1\n/);
  });

  test("gets no type in a log whose subjects begin with an area", async () => {
    const box = project();
    for (const subject of ["net: drop a lock", "mm: add a cache", "docs: tell of it"]) box.commit({}, subject);

    await box.pawl("run", "feature.md", "--merge");

    expect(messageOf(box, "main")).toMatch(/^Part 1\n/);
  });

  test("is taken out of a code fence", async () => {
    const box = project({ coder: offers("```text\nAdd it\n\nIt was missing.\n```") });

    await box.pawl("run", "feature.md", "--merge");

    expect(messageOf(box, "main")).toMatch(/^Add it\n\nIt was missing\.\n\nPawl-Task/);
  });
});

describe("--squash", () => {
  const twoSteps = (options) =>
    conventional({
      plan: planOf([], [1]).replace("# Feature", "# Export orders"),
      coder: byStep(offers("refactor!: split the writer\n\nTwo formats need it."), offers("feat: write CSV")),
      ...options,
    });

  test("makes one commit of the checked tree, on a target that has moved, with one message", async () => {
    const box = twoSteps();
    await box.pawl("run", "feature.md");
    const moved = box.commit({ "theirs.txt": "x" }, "fix: theirs");

    expect((await box.json("merge", "feature", "--squash")).data.merged).toBe(true);

    expect(box.git("log", "-1", "--format=%P %T", "main")).toBe(
      `${moved} ${box.git("rev-parse", "pawl/feature^{tree}")}`,
    );
    expect(messageOf(box, "main").split("\n\n")).toEqual([
      "feat!: export orders",
      "- refactor!: split the writer",
      "  Two formats need it.",
      "- feat: write CSV",
      "BREAKING CHANGE: split the writer",
      "Pawl-Task: feature\nPawl-Step: step-1\nPawl-Step: step-2",
    ]);
    expect(box.git("status", "--porcelain")).toBe("");
    expect((await box.json("diff", "feature", "--step", "step-1")).data.patch).toContain("step-1.txt");

    const squashed = box.git("rev-parse", "main");
    expect((await box.json("run", "feature.md", "--merge")).data.merged).toBe(true);
    expect((await box.json("clean")).data.kept).toEqual([]);
    expect(box.git("rev-parse", "main")).toBe(squashed);
  });

  test("keeps each step's reason and whole footer, and git finds every trailer, a hook's too", async () => {
    const footer = "BREAKING CHANGE: write() now takes a format,\nwhich has no default.";
    const box = twoSteps({
      coder: byStep(
        offers(`refactor: split the writer\n\n${footer}\nRefs: #7`),
        offers("feat: export orders\n\nAccounting needs them.\n\nRefs: #7\nCo-authored-by: Ada <ada@example.com>"),
      ),
    });
    await box.pawl("run", "feature.md");
    box.script("commit-msg", 'echo "Change-Id: I1" >> "$1"', join(box.root, ".git/hooks"));

    await box.pawl("merge", "feature", "--squash");

    expect(messageOf(box, "main")).toContain(`  Accounting needs them.\n\n${footer}\n\n`);
    expect(box.git("log", "-1", "--format=%(trailers)", "main").split("\n")).toEqual([
      "Refs: #7",
      "Co-authored-by: Ada <ada@example.com>",
      "Change-Id: I1",
      "Pawl-Task: feature",
      "Pawl-Step: step-1",
      "Pawl-Step: step-2",
    ]);
  });

  test("is kept by the task, and passes the user's hooks, which cannot change the checked files", async () => {
    const box = twoSteps();
    await box.pawl("run", "feature.md", "--squash");
    const hooks = join(box.root, ".git/hooks");
    box.script(
      "commit-msg",
      'test -e "$OUT/ticket" || { echo "No ticket"; exit 1; }; sed -i "1s/$/ [T-1]/" "$1"',
      hooks,
    );
    box.script("pre-commit", "echo unchecked > step-1.txt; git add step-1.txt", hooks);
    const before = box.git("rev-parse", "main");

    expect((await box.json("merge", "feature")).data.decisions).toMatchObject([{ detail: "No ticket\n" }]);
    expect(box.git("rev-parse", "main")).toBe(before);

    box.write({ ticket: "" }, box.out);
    await box.pawl("merge", "feature");
    expect(box.git("log", "--format=%s", `${before}..main`)).toBe("feat!: export orders [T-1]");
    expect(box.git("diff", "pawl/feature", "main")).toBe("");
    expect(box.refs("refs/pawl/")).toEqual([]);
  });

  test("has a hook's ticket once", async () => {
    const box = project({
      plan: planOf([], [1]).replace("# Feature", "# Export orders"),
      coder: byStep(offers("Split the writer"), offers("ABC-7 Write CSV")),
    });
    box.script("prepare-commit-msg", 'echo "ABC-7 $(cat "$1")" > "$1"', join(box.root, ".git/hooks"));

    await box.pawl("run", "feature.md", "--merge", "--squash");

    expect(messageOf(box, "main")).toMatch(/^ABC-7 Export orders\n\n- ABC-7 Split the writer\n- ABC-7 Write CSV\n/);
  });

  test("begins with the ticket that its steps share", async () => {
    const box = project({
      plan: planOf([], [1]).replace("# Feature", "# Export orders"),
      coder: byStep(offers("ABC-7 Split the writer"), offers("ABC-7 Write CSV")),
    });

    await box.pawl("run", "feature.md", "--merge", "--squash");

    expect(messageOf(box, "main")).toMatch(/^ABC-7 Export orders\n/);
  });

  test("keeps the scope that its steps share, and none of their Change-Ids or marks for CI", async () => {
    const coder = byStep(
      offers("fix(csv): quote [skip ci]\n\nChange-Id: I1"),
      offers("feat(csv): write\n\nChange-Id: I2"),
    );
    const box = twoSteps({ coder });

    await box.pawl("run", "feature.md", "--merge", "--squash");

    expect(messageOf(box, "main")).toMatch(/^feat\(csv\): export orders\n/);
    expect(messageOf(box, "main")).not.toMatch(/Change-Id|skip ci/);
  });

  test("has the whole of a title with a full stop in it, and lists a step whose subject only begins the same", async () => {
    const box = project({
      plan: planOf([], [1]).replace("# Feature", "# Export orders incl. VAT"),
      coder: byStep(offers("Export orders"), offers("Add the VAT")),
    });

    await box.pawl("run", "feature.md", "--merge", "--squash");

    expect(messageOf(box, "main")).toMatch(/^Export orders incl\. VAT\n\n- Export orders\n- Add the VAT\n\nPawl-Task/);
  });

  test.each([
    ["Fix the redirect", "fix: the redirect"],
    ["Plan: Fix the redirect", "fix: the redirect"],
    ["Fix the redirect Implementation Plan", "fix: the redirect"],
    ["Fix and document the redirect", "fix: fix and document the redirect"],
    ["Fix: crash on save", "fix: crash on save"],
    ["Implementation Plan", "fix: keep the query"],
  ])("of a plan called %s names only the change", async (title, subject) => {
    const box = conventional({
      plan: planOf([], [1]).replace("Feature", title),
      coder: byStep(offers("fix: keep the query"), offers("fix: keep the fragment")),
    });

    await box.pawl("run", "feature.md", "--merge", "--squash");

    expect(messageOf(box, "main").split("\n")[0]).toBe(subject);
  });

  test("is led by its weightiest step if a hook refuses the title", async () => {
    const box = twoSteps({ coder: byStep(offers("refactor(io): split it"), offers("feat(csv): write CSV")) });
    box.script("commit-msg", 'head -1 "$1" | grep -q "): "', join(box.root, ".git/hooks"));

    const { stderr } = await box.pawl("run", "feature.md", "--merge", "--squash");

    expect(stderr).toContain('a hook refused the title "feat: export orders"');
    expect(messageOf(box, "main")).toMatch(/^feat\(csv\): write CSV\n\n- refactor\(io\): split it\n\nPawl-Task/);
  });

  test("of a follow-up has its step's message", async () => {
    const box = conventional({ config: { squash: true }, coder: offers("fix: make it blue\n\nRed alarms people.") });
    await box.pawl("run", "feature.md", "--merge");
    await box.pawl("revise", "feature", "Not red, please");

    await box.pawl("run", "feature-2", "--merge");

    expect(messageOf(box, "main")).toMatch(/^fix: make it blue\n\nRed alarms people\.\n\nPawl-Task: feature-2/);
  });

  test("keeps the message and the author of a person's commit, and says nothing of an undone step", async () => {
    const box = twoSteps();
    await box.pawl("run", "feature.md");
    box.git("switch", "--quiet", "pawl/feature");
    box.commit({ "hand.txt": "x" });
    box.git("commit", "--amend", "-m", "fix: drop XML\n\nBREAKING CHANGE: no XML", "--author", "Ada <ada@example.com>");
    box.git("switch", "--quiet", "main");
    await box.pawl("run", "feature");
    await box.pawl("approve", "feature");
    await box.pawl("run", "feature");
    await box.pawl("undo", "feature", "--step", "step-2");
    box.commit({ "theirs.txt": "x" }, "fix: theirs");

    await box.pawl("run", "feature", "--merge", "--squash");

    expect(messageOf(box, "main").split("\nPawl-Task")[0].split("\n\n")).toEqual([
      "refactor!: split the writer",
      "Two formats need it.",
      "- fix: drop XML",
      "BREAKING CHANGE: no XML",
      "Co-authored-by: Ada <ada@example.com>",
    ]);
  });

  test.each(["prepared", "committed"])(
    "from pawl.toml, killed once the target's move is %s, merges once",
    async (when) => {
      const box = twoSteps({ config: { squash: true } });
      const before = box.git("rev-parse", "main");
      const hook = `grep -q refs/heads/main && [ $1 = ${when} ] && mv "$OUT/pid" "$OUT/killed" || exit 0`;
      const kill = `kill -9 "$(cat "$OUT/killed")"; [ $1 = committed ]`;
      box.script("reference-transaction", `${hook}\n${kill}`, join(box.root, ".git/hooks"));
      const { child, done } = box.start(["run", "feature.md", "--merge"]);
      box.write({ pid: String(child.pid) }, box.out);
      expect((await done).signal).toBe("SIGKILL");

      expect((await box.json("run", "feature.md", "--merge")).data.merged).toBe(true);

      expect(box.git("log", "--format=%s", `${before}..main`)).toBe("feat!: export orders");
      expect(box.calls("coder")).toHaveLength(2);
    },
  );

  test("makes one commit of each item of a roadmap", async () => {
    const item = (slug) => ({
      [`todos/${slug}/implementation-plan.md`]: planOf([], [1]).replace("# Feature", `# Build ${slug}`),
      [`todos/${slug}/requirements.md`]: "It works.\n",
    });
    const box = project({
      files: { "todos/roadmap.md": "# Roadmap\n\n- [.] a\n- [.] b\n", ...item("a"), ...item("b") },
      coder: 'touch "$PAWL_TASK-$PAWL_STEP"',
    });

    expect((await box.json("run", "--all", "--squash")).code).toBe(0);

    const subjects = box.git("log", "--format=%s", "main").split("\n");
    expect(subjects.filter((each) => !each.startsWith("roadmap")).sort()).toEqual(["Build a", "Build b", "Start"]);
    expect(box.read("todos/roadmap.md")).toContain("- [x] a\n- [x] b");
  });

  test("does not get past a check that the target has gained", async () => {
    const box = twoSteps({ config: { limits: { attempts: 1, revisions: 0 } } });
    await box.pawl("run", "feature.md");
    box.configure({ checks: ["test ! -e step-2.txt"] });
    const before = box.commit({}, "chore: forbid it");

    expect((await box.json("merge", "feature", "--squash")).code).toBe(3);
    expect(box.git("rev-parse", "main")).toBe(before);
  });
});

describe("branch_prefix", () => {
  test("names a new task's branch, which the task keeps, and cleaning takes no branch of the user's", async () => {
    const box = project({ config: { branch_prefix: "ada/" } });
    box.git("branch", "ada/mine");
    expect((await box.json("run", "feature.md", "--dry-run")).data.branch).toBe("ada/feature");
    await box.pawl("run", "feature.md");
    box.configure({ branch_prefix: "bot-" });

    expect((await box.json("merge", "feature")).data).toMatchObject({ branch: "ada/feature", merged: true });
    await box.pawl("worktree", "cleanup", "--stale");

    expect(box.refs("refs/heads/")).toEqual(["refs/heads/ada/mine", "refs/heads/main"]);
  });

  test("does not make a branch of the user's the task's, even one with no work of its own", async () => {
    const box = project({ config: { branch_prefix: "" } });
    box.git("branch", "release");

    expect((await box.json("run", "feature.md", "--name", "release")).issues).toMatchObject([
      { code: "BRANCH_EXISTS" },
    ]);
  });

  test.each(["my tasks/", "-x/", "a//", "a..b/", "/a"])("%j is refused with an example", async (prefix) => {
    const { code, issues } = await project({ config: { branch_prefix: prefix } }).json("run", "feature.md");

    expect(code).not.toBe(0);
    expect(issues[0].message).toMatch(/branch_prefix.*such as "pawl\/"/);
  });
});
