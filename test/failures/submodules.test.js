import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { planOf, project } from "../support/sandbox.js";

const FILES = ["-c", "protocol.file.allow=always"];

/** Makes a repository beside the project's. Gives a function that commits a version of it. */
function library(box, name) {
  const folder = join(box.top, name);
  mkdirSync(folder);
  box.git("-C", folder, "init", "--quiet", "--initial-branch", "main");
  const release = (version) => {
    box.write({ version }, folder);
    box.git("-C", folder, "add", ".");
    box.git("-C", folder, "commit", "--quiet", "--message", version);
    return box.git("-C", folder, "rev-parse", "HEAD");
  };
  release("1");
  return release;
}

function withSubmodule(options) {
  const box = project(options);
  const release = library(box, "library");
  box.git(...FILES, "submodule", "--quiet", "add", join(box.top, "library"), "lib");
  box.commit({});
  return { box, release };
}

function uninitialise(box) {
  box.git("submodule", "--quiet", "deinit", "lib");
  rmSync(join(box.root, ".git/modules"), { recursive: true });
}

test("a submodule that the user never initialised, and that cannot be fetched, is left empty", async () => {
  const { box } = withSubmodule({ plan: planOf([], []) });
  uninitialise(box);
  rmSync(join(box.top, "library"), { recursive: true });
  const [settings, pointer] = [box.read(".git/config"), box.git("rev-parse", "main:lib")];

  const { code, stderr } = await box.pawl("run", "feature.md", "--merge");

  expect(code, stderr).toBe(0);
  expect(stderr.match(/the submodule lib is left empty/g)).toHaveLength(1);
  expect([box.read(".git/config"), box.git("rev-parse", "main:lib")]).toEqual([settings, pointer]);
});

test("one that can be fetched is there for the checks, and stays uninitialised for the user", async () => {
  const { box } = withSubmodule({ config: { checks: ["test -e lib/version"] } });
  uninitialise(box);
  box.git("config", "--global", "protocol.file.allow", "always");
  const settings = box.read(".git/config");

  const { code, stderr } = await box.pawl("run", "feature.md");

  expect(code, stderr).toBe(0);
  expect(box.read(".git/config")).toBe(settings);
});

test.each([
  ["from its origin", "git fetch -q origin && git checkout -q origin/main"],
  ["by its id", 'git fetch -q "$OUT/../library" "$(cat "$OUT/id")" && git checkout -q FETCH_HEAD'],
])("a step moves a submodule to a commit that the user has not fetched, %s", async (_, bump) => {
  const { box, release } = withSubmodule({
    plan: planOf([], [], [1]),
    config: { checks: ["test -e lib/version"] },
    coder: `if [ "$PAWL_STEP" = step-1 ]; then cd lib && ${bump}; else cp lib/version "$PAWL_STEP"; fi`,
  });
  const id = release("2");
  box.write({ id }, box.out);

  const { code, stderr } = await box.pawl("run", "feature.md", "--merge");

  expect(code, stderr).toBe(0);
  expect([box.git("rev-parse", "main:lib"), box.read("step-3")]).toEqual([id, "2"]);
  expect(box.refs("refs/pawl")).toEqual([]);
});

test("a commit that a coder made inside a submodule does not land", async () => {
  const { box } = withSubmodule({ coder: "cd lib; echo mine > version; git commit -qam Mine" });

  expect((await box.json("run", "feature.md")).data.decisions).toMatchObject([
    { message: expect.stringContaining("submodule lib") },
  ]);
});

test("a submodule's own submodules come from the user's clones too", async () => {
  const { box } = withSubmodule({ config: { checks: ["test -e lib/inner/version"] } });
  library(box, "inner");
  box.git("-C", "lib", ...FILES, "submodule", "--quiet", "add", join(box.top, "inner"), "inner");
  box.git("-C", "lib", "commit", "--quiet", "--message", "Add inner");
  box.commit({});
  for (const name of ["library", "inner"]) rmSync(join(box.top, name), { recursive: true });

  const { code, stderr } = await box.pawl("run", "feature.md");

  expect(code, stderr).toBe(0);
});

test("a merge that replaces a submodule waits for the user's work in it", async () => {
  const { box } = withSubmodule({ coder: "git mv lib moved && ln -s moved lib" });
  box.write({ "lib/notes": "mine" });

  const { code, stdout } = await box.pawl("run", "feature.md", "--merge");

  expect([code, box.read("lib/notes")]).toEqual([3, "mine"]);
  expect(stdout).toContain("this replaces the submodule lib");
});

test("a step can put plain files in a submodule's place", async () => {
  const { box } = withSubmodule({ coder: "git rm -qf lib && mkdir -p lib && echo own > lib/version" });

  expect((await box.pawl("run", "feature.md")).code).toBe(0);
  expect(box.git("show", "pawl/feature:lib/version")).toBe("own");
});

test("Pawl's own git commands obey no setting that a job gave a submodule", async () => {
  const { box } = withSubmodule({ plan: planOf([], [1]) });
  box.write({ "mine/notes": "kept" }, box.out);
  box.agent({ coder: 'touch "$PAWL_STEP"; git -C lib config core.worktree "$OUT/mine"' });

  expect((await box.pawl("run", "feature.md")).code).toBe(0);
  expect([box.read("mine/notes", box.out), box.read("mine/version", box.out)]).toEqual(["kept", null]);
});
