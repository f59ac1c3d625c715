// What a coder can get wrong has the same result, whoever drives it.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { MODES } from "../support/modes.js";
import { planOf, project } from "../support/sandbox.js";

const PLAN = planOf([]);
const MARKERS = "<<<<<<< ours\\na\\n=======\\nb\\n>>>>>>> theirs\\n";
const COMMIT = "git add -f -A; git commit -qm mine";
const hook = (body) => (box) => box.script("pre-commit", body, join(box.root, ".git/hooks"));

/**
 * `merges` is every file that the merge adds or changes, with its text. `held` is what Pawl says instead, when the
 * target must not move. `modes` are those that a case applies to, if not all.
 */
const CASES = [
  {
    name: "repositories made in folders, with and without a commit",
    coder: `for f in one two two/deep; do git init -q $f; echo $f > $f/a; done; cd one; ${COMMIT}`,
    merges: { "one/a": "one\n", "two/a": "two\n", "two/deep/a": "two/deep\n" },
  },
  {
    name: "the coder's own commit of a nested repository, a rewritten plan and caches",
    coder: `git init -q lib; (cd lib; echo a > a; ${COMMIT}); echo Done > feature.md; touch .DS_Store; ${COMMIT}`,
    merges: { "lib/a": "a\n" },
  },
  {
    name: "a rewritten plan, caches, packages and a link that leads out",
    coder: `echo a > a; echo Done > feature.md; mkdir -p src/__pycache__; touch src/__pycache__/a.pyc .DS_Store
      mkdir -p web/node_modules/x env/lib; touch web/node_modules/x/a env/pyvenv.cfg env/lib/a; ln -s ../../elsewhere link`,
    merges: { a: "a\n" },
  },
  { name: "conflict markers", coder: `printf '${MARKERS}' > a`, held: /markers are left in a/ },
  {
    name: "conflict markers that the step asks for",
    plan: planOf({ title: "Add a sample of a conflict" }),
    coder: `printf '${MARKERS}' > a`,
    merges: { a: MARKERS.replaceAll("\\n", "\n") },
  },
  {
    name: "a last step that only verifies",
    plan: planOf([], { after: [1], lines: ["**Commit:** `N/A (verification only)`"] }),
    coder: "echo a > a",
    merges: { a: "a\n" },
  },
  {
    name: "copies and what the setup left, with no provider key for the setup, the hooks or the checks",
    files: { ".gitignore": ".env\n" },
    config: {
      copy: [".env"],
      setup: ['test -z "$OPENAI_API_KEY" && touch made'],
      checks: ['test -z "$OPENAI_API_KEY"'],
    },
    prepare(box) {
      box.write({ ".env": "A=1\n" });
      box.env.OPENAI_API_KEY = "made-up-key";
      hook('test -z "$OPENAI_API_KEY"')(box);
    },
    coder: "test -e made && cp .env a; git add -f -A",
    merges: { a: "A=1\n" },
  },
  {
    name: "a hook that makes a commit in a scratch repository",
    prepare: hook('mkdir "$OUT/scratch"; cd "$OUT/scratch"; git init -q; touch x; git add x; git commit -qm scratch'),
    coder: "echo a > a",
    merges: { a: "a\n" },
  },
  {
    name: "a stash and a pop, with nothing to stash",
    modes: ["local", "pulled"],
    files: { notes: "old\n" },
    prepare(box) {
      box.write({ notes: "private\n", draft: "private\n" });
      box.git("stash", "--include-untracked");
    },
    coder: "git stash; git stash pop; echo a > a",
    merges: { a: "a\n" },
  },
  { name: "no change", coder: "", held: /changed nothing|Nothing has changed/ },
  { name: "a red check", config: { checks: ["test ! -e a"] }, coder: "touch a", held: /test ! -e a/ },
  { name: "a hook that refuses", prepare: hook("exit 1"), coder: "touch a", held: /hook refused/ },
  {
    name: "a deleted test",
    files: { "test/old.test.js": 'test("old", () => expect(old()).toBe(1));\n' },
    coder: "rm test/old.test.js",
    held: /test\/old\.test\.js/,
  },
];

describe.each(Object.keys(MODES))("%s", (mode) => {
  const cases = CASES.filter(({ modes = [mode] }) => modes.includes(mode));
  test.for(cases)("$name", async ({ plan = PLAN, files, config, prepare, coder, merges, held }) => {
    const box = project({ plan, files, config });
    prepare?.(box);
    const usersGit = () => ({ settings: box.read(".git/config"), stash: box.git("stash", "list") });
    const before = usersGit();
    const start = box.git("rev-parse", "main");

    const said = await MODES[mode](box, coder);

    const changed = box.git("diff", "--name-only", start, "main").split("\n").filter(Boolean);
    const merged = Object.fromEntries(changed.map((path) => [path, box.read(path)]));
    expect(merged, said).toEqual(held ? {} : { "feature.md": plan.replaceAll("[ ]", "[x]"), ...merges });
    expect(usersGit()).toEqual(before);
    if (held) expect(said).toMatch(held);
  });
});
