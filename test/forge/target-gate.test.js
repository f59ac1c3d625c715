// `run --all --pr` brings what GitHub has merged into the user's own target.
import { expect, test } from "vitest";
import { planOf } from "../support/sandbox.js";
import { team } from "./team.js";

const CHECK = 'echo ran >> "$OUT/checks"; test ! -e a-step-1.txt || test ! -e clash';

/** Item a is a green pull request, and b waits for it. Runs of the check are counted from here. */
async function inReview() {
  const documents = ["a", "b"].flatMap((slug) => [
    [`todos/${slug}/implementation-plan.md`, planOf([])],
    [`todos/${slug}/requirements.md`, "It works.\n"],
  ]);
  const made = await team({
    files: { "todos/roadmap.md": "- [.] a\n- [ ] b (after: a)\n", ...Object.fromEntries(documents) },
    config: { checks: [CHECK] },
  });
  const { box, hub } = made;
  const run = () => box.json("run", "--all", "--pr", "--merge", "--once");
  await run();
  hub.check(hub.pulls[0].headRefOid(), "test", "SUCCESS");
  box.write({ checks: "" }, box.out);
  return { ...made, run };
}

test("the tree that the item's last run passed is not checked again", async () => {
  const { box, run } = await inReview();

  await run();

  expect(box.files("main")).toContain("a-step-1.txt");
  expect(box.read("checks", box.out)).toBe("");
});

test("a merge with the user's own commit is checked once, and leaves no worktree", async () => {
  const { box, run } = await inReview();
  box.commit({ "mine.txt": "" });

  await run();

  expect(box.files("main")).toEqual(expect.arrayContaining(["a-step-1.txt", "mine.txt"]));
  expect(box.read("checks", box.out)).toBe("ran\n");
  expect(box.git("worktree", "list").split("\n")).toHaveLength(1);
});

test("a run that is killed while it checks the merge leaves the target, and the next one moves it", async () => {
  const { box, run } = await inReview();
  const waits = 'test -e "$OUT/begun" || { touch "$OUT/begun"; until [ -e "$OUT/killed" ]; do sleep 0.1; done; }';
  box.configure({ checks: [waits] });
  const before = box.commit({});
  const killed = box.start(["run", "--all", "--pr", "--merge", "--once"]);
  await box.signal("begun");
  killed.child.kill("SIGKILL");
  await killed.done;
  box.write({ killed: "" }, box.out);
  expect(box.git("rev-parse", "main")).toBe(before);

  await run();

  expect(box.files("main")).toContain("a-step-1.txt");
  expect(box.git("worktree", "list")).not.toContain("prove-");
});

test.each([
  ["the user's own commit", ({ box }) => box.commit({ clash: "" })],
  ["a colleague's commit", ({ colleague }) => colleague("main", { clash: "" })],
  [
    "a check that the user has added",
    ({ box }) => {
      box.configure({ checks: ["test ! -e a-step-1.txt"] });
      box.commit({});
    },
  ],
])("the target stays where it is when %s makes the result red", async (_, change) => {
  const made = await inReview();
  const { box, run } = made;
  change(made);
  const before = box.git("rev-parse", "main");

  const runs = [await run(), await run()];

  for (const { code, issues } of runs) {
    expect(code).not.toBe(0);
    expect(issues).toContainEqual(
      expect.objectContaining({ code: "TARGET_BEHIND", message: expect.stringContaining("would fail there") }),
    );
  }
  expect(box.git("rev-parse", "main")).toBe(before);
});
