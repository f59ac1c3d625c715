import { randomBytes } from "node:crypto";
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Git } from "../src/git/git.ts";
import { sandbox } from "./support/sandbox.js";

/** A `git` that is a script. It gets the arguments that follow Pawl's settings. */
function standIn(body) {
  const box = sandbox();
  const git = new Git(box.root, box.env);
  box.script("git", `shift ${git.settings.length}\n${body}`);
  return { box, git };
}

test("any argument and any folder reach git as they are", async () => {
  const { box } = standIn(`printf '%s\\0' "$PWD" "$@"`);
  const pieces = [..."'\"\\ \t\r\n*?;&|<>#~%!-\x01\x7f\x81é用😀", "$(touch ran)", "`touch ran`", "$HOME", "-n"];
  const text = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 5 });

  await fc.assert(
    fc.asyncProperty(text, fc.array(text, { maxLength: 3 }), async (name, args) => {
      const folder = join(box.out, `in${name}`);
      mkdirSync(folder, { recursive: true });
      expect(await new Git(folder, box.env).list(args)).toEqual([folder, ...args]);
    }),
    { seed: 1, numRuns: 60 },
  );
});

test("commands that run at once each get their own output and exit code", async () => {
  const { box, git } = standIn('cat "$OUT/$1"; printf "said $1" >&2; exit "$2"');
  const files = [0, 1, 35, 36, 37, 65_536, 3_000_000].map((size, index) => [size, randomBytes(size), index * 42]);
  box.write(Object.fromEntries(files), box.out);

  const results = await Promise.all(files.map(([size, , code]) => git.attempt([String(size), String(code)])));

  expect(results.map(({ code, stdout, stderr }, at) => ({ code, whole: stdout.equals(files[at][1]), stderr }))).toEqual(
    files.map(([size, , code]) => ({ code, whole: true, stderr: `said ${size}` })),
  );
});

test("output past the limit is dropped, and git waits for no input", async () => {
  const { git } = standIn('cat; yes | head -c "$1"');

  const flood = await git.bytes(["20000000"], { maxBytes: 1000 });

  expect(flood.length).toBeGreaterThanOrEqual(1000);
  expect(flood.length).toBeLessThan(1_000_000);
});

test("a git that is killed is a failure and never a no", async () => {
  const { git } = standIn("kill -9 $$");

  await expect(git.ask(["fatal"])).rejects.toThrow(/git fatal failed .* it was killed/);
});

test("a read of an object that gets no answer ends", async () => {
  const { git } = standIn("exec sleep 600");
  git.objects.limitMs = 100;

  await expect(git.objects.read("HEAD")).rejects.toThrow("gave no answer in 0.1s");
});

test("a folder or a git that has gone is named", async () => {
  const { box, git } = standIn("true");
  await git.text(["first"]);

  await expect(new Git(join(box.top, "gone"), box.env).text(["status"])).rejects.toThrow(/The folder .*gone has gone/);
  rmSync(join(box.bin, "git"));
  await expect(git.text(["status"])).rejects.toThrow("found none on PATH");
});

test("a daemon that git leaves holding its pipes holds up no command", async () => {
  const { git } = standIn('setsid sh -c "while [ -d \\"$OUT\\" ]; do sleep 0.1; done" & echo fine');

  expect(await git.text(["status"])).toBe("fine");
});
