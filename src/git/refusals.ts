import { oneLine } from "../text/inert.ts";

/** What git says when it refuses, and the cause and the fix in plain words. `$1` and `$2` are the pattern's groups. */
const REFUSALS: [RegExp, string][] = [
  [
    /'refs\/heads\/([^']+)' exists; cannot create 'refs\/heads\/(.+?)'/,
    "The branch $1 keeps git from making the branch $2. Rename it, as in `git branch -m $1 old-$1`",
  ],
  [
    /(?:Unable to create '(.+?\.lock)': File exists)/,
    "$1 is in the way. Wait for the git command that holds it or, if none is running, delete that file",
  ],
  [
    /(?:^|\n)fatal: (.+?): (?:smudge|clean) filter '?(.+?)'? failed/,
    "The git filter $2 failed on $1. Install or unlock that tool, as with `git lfs install` or `git-crypt unlock`",
  ],
  [
    /fatal: (?:CRLF|LF) would be replaced by \w+ in (.+)/,
    "core.safecrlf refuses the line ends of $1. Convert them, or mark that file `-text` in .gitattributes",
  ],
  [
    /dubious ownership in repository at '(.+?)'/,
    "Git does not trust $1, since another user owns it. Allow it with `git config --global --add safe.directory $1`",
  ],
  [/must be run in a work tree/, "Git takes the repository for a bare one. Run `git config core.bare false`"],
  [/No space left on device|Disk quota exceeded/, "The disk is full. Free some space"],
  [
    /insufficient permission for adding an object to repository database (.+)/,
    "Git may not write to $1. Make yourself the owner of the repository's files",
  ],
  [
    /(?:unlink old|create file|directory at|open\() ?['"]?(.+?)['"]?\)?: Permission denied/,
    "Git may not use $1. Check its permissions",
  ],
  [
    /object file (.+?) is empty|object (\w+) .*is corrupt/,
    "The git object $1$2 is damaged. `git fsck` says what is lost",
  ],
  [
    /clone of '(.+?)' into submodule path '(.+?)' failed/,
    "The submodule $1 cannot be fetched. Run `git submodule update --init` in your checkout",
  ],
];

/** The cause and the fix, without a full stop, or null for a refusal that is not known here. */
export function explainRefusal(stderr: string): string | null {
  for (const [pattern, text] of REFUSALS) {
    const said = pattern.exec(stderr)?.[0];
    if (said) return oneLine(said.replace(pattern, text), 600);
  }
  return null;
}
