import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import { join } from "node:path";

/** Makes a temporary repository whose one commit holds a copy of a folder and some more files. Gives its path. */
export function createRepository(folder, files) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "pawl-example-")));
  const git = (...args) => execFileSync("git", args, { cwd: root, stdio: ["ignore", "ignore", "inherit"] });
  cpSync(folder, root, { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(root, name), text);
  git("init", "--quiet", "--template=", "--initial-branch=main");
  mkdirSync(join(root, ".git/hooks"));
  // Pawl honours the user's identity, signing and hooks. A throwaway repository should need none of them.
  const settings = {
    "user.name": "Pawl example",
    "user.email": "example@pawl.invalid",
    "commit.gpgSign": "false",
    "merge.verifySignatures": "false",
    "core.hooksPath": join(root, ".git/hooks"),
    "core.excludesFile": devNull,
    "core.autocrlf": "false",
  };
  for (const [key, value] of Object.entries(settings)) git("config", key, value);
  git("add", "--all");
  git("commit", "--quiet", "--message", "feat: start the project");
  return root;
}
