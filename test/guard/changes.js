import { execFileSync } from "node:child_process";
import { afterAll, expect, test } from "vitest";
import { Git } from "../../src/git/git.ts";
import { diff } from "../../src/git/objects.ts";
import { Asked } from "../../src/proof/asked.ts";
import { lineToAllow, messagesOf } from "../../src/proof/finding.ts";
import { guardChange } from "../../src/proof/guard.ts";
import { Sandbox } from "../support/sandbox.js";

const box = new Sandbox();
box.git("init", "--quiet");
afterAll(() => box.dispose());

function commitOf(branch, files) {
  const entries = Object.entries(files).map(
    ([path, text]) => `M 644 inline ${JSON.stringify(path)}\ndata ${Buffer.byteLength(text)}\n${text}\n`,
  );
  return `commit refs/heads/${branch}\ncommitter Test <test@example.com> 0 +0000\ndata 0\n${entries.join("")}\n`;
}

/** An edit is a file's new text, null to delete it, or `[from, to]` to replace a part of it. */
function edited(files, edits) {
  const entries = Object.entries({ ...files, ...edits }).filter(([, edit]) => edit !== null);
  return Object.fromEntries(
    entries.map(([path, edit]) => {
      if (!Array.isArray(edit)) return [path, edit];
      const text = files[path].replace(edit[0], edit[1]);
      expect(text, `the edit to ${path}`).not.toBe(files[path]);
      return [path, text];
    }),
  );
}

/** What the guard finds in git's own diff of these edits. */
export async function guard(files, edits, { asked = "", title = "A step", ...rules } = {}) {
  const sides = { before: files, after: edited(files, edits) };
  const input = commitOf("before", sides.before) + commitOf("after", sides.after);
  execFileSync("git", ["fast-import", "--quiet", "--force"], { cwd: box.root, env: box.env, input });
  const listing = await diff(new Git(box.root, box.env), "before", "after", [], ["--name-status", "-z"]);
  const read = async (side, path) => sides[side][path] ?? null;
  const search = async (side, folder, pattern) =>
    Object.keys(sides[side]).filter(
      (path) => path.startsWith(folder) && new RegExp(pattern, "m").test(sides[side][path]),
    );
  return guardChange(
    { listing, read, search, paths: async (side) => Object.keys(sides[side]) },
    { checks: [], protect: [], rewritten: [], asked: new Asked([{ title, body: `## ${title}\n${asked}` }]), ...rules },
  );
}

export const findings = async (...args) => messagesOf(await guard(...args));

/**
 * One test for each row: its name, its edits, and then each finding in full. A row without findings must pass,
 * and so must any other once its step has the line that Pawl advises.
 */
export function table(files, rows, rules) {
  for (const [name, edits, ...found] of rows) {
    test(`${found.length > 0 ? "notices" : "allows"} ${name}`, async () => {
      expect(await findings(files, edits, rules)).toEqual(found);
      if (found.length === 0) return;
      const asked = lineToAllow(await guard(files, edits, rules));
      expect(await findings(files, edits, { ...rules, asked }), `under ${asked}`).toEqual([]);
    });
  }
}
