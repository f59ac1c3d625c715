import { randomBytes } from "node:crypto";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { tipOf } from "../src/git/branches.ts";
import { Git } from "../src/git/git.ts";
import { commitTree, fileAt, readCommit } from "../src/git/objects.ts";
import { sandbox } from "./support/sandbox.js";

function repository(files = {}) {
  const box = sandbox({ files });
  return { box, git: new Git(box.root, box.env) };
}

test("reads that are made at once each get their own file, whatever its size or name", async () => {
  const files = { big: randomBytes(3_000_000), empty: "", "two\nlines": "a\n\n", "in folder/é missing": "b" };
  const { git } = repository(files);
  const absent = ["no\nsuch\nfile", "in folder", "../outside", "./../outside", "nul\0/../big", "nothing"];
  const paths = absent.flatMap((path) => [path, ...Object.keys(files)]);

  const read = await Promise.all(paths.map((path) => fileAt(git, "refs/heads/main", path)));

  const wrong = paths.filter((path, index) =>
    path in files ? !read[index]?.equals(Buffer.from(files[path])) : read[index] !== null,
  );
  expect(wrong).toEqual([]);
});

test("a branch is read as it now is, after a commit, a repack, a deletion or a long wait", async () => {
  const { box, git } = repository();
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  expect(await tipOf(git, "other")).toBeNull();

  for (const upkeep of [() => {}, () => box.git("gc", "--quiet"), () => box.git("gc", "--quiet"), vi.runAllTimers]) {
    const commit = box.commit({ "file.txt": String(upkeep) });
    box.git("branch", "--force", "other");
    upkeep();
    expect(await tipOf(git, "other")).toEqual(commit);
    expect(String(await fileAt(git, commit, "file.txt"))).toEqual(String(upkeep));
  }

  box.git("branch", "--delete", "other");
  expect(await tipOf(git, "other")).toBeNull();
});

test("a commit that is made again keeps its author, its date and its message", async () => {
  const { box, git } = repository();
  const message = "Subject\n\nauthor Not <me@example.com> 1 +0000\n\nPawl-Step: step-1";
  const author = ["--author", "Zoë O'Neil <zoe@example.com>", "--date", "1970-01-02T03:04:05+05:30"];
  box.git("commit", "--quiet", "--allow-empty", "--message", message, ...author);
  const show = (commit) => box.git("show", "--no-patch", "--format=%T %an %ae %aI %B", commit);

  const again = await commitTree(git, { ...(await readCommit(git, "refs/heads/main")), parents: [] });

  expect(show(again)).toBe(show("main"));
});

test("a damaged object is an error with git's reason, and later reads still work", async () => {
  const { box, git } = repository({ "damaged.txt": randomBytes(50_000), "sound.txt": "sound" });
  const id = box.git("rev-parse", "main:damaged.txt");
  const object = `.git/objects/${id.slice(0, 2)}/${id.slice(2)}`;
  const start = readFileSync(join(box.root, object)).subarray(0, 20_000);
  rmSync(join(box.root, object));
  box.write({ [object]: start });

  await expect(fileAt(git, "main", "damaged.txt")).rejects.toThrow(/git cat-file failed.*fatal/);
  expect(String(await fileAt(git, "main", "sound.txt"))).toBe("sound");
});

test("a branch whose commit is damaged has not gone", async () => {
  const { box, git } = repository();
  const tip = box.git("rev-parse", "main");
  const object = `.git/objects/${tip.slice(0, 2)}/${tip.slice(2)}`;
  rmSync(join(box.root, object));
  box.write({ [object]: "" });

  expect(await tipOf(git, "main")).toBe(tip);
});

test("git that cannot be started is named", async () => {
  const { box } = repository();

  await expect(fileAt(new Git(box.root, { PATH: box.out }), "main", "file")).rejects.toThrow("Install git");
});
