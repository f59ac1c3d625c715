import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { TestResult } from "../../proof/test-results.ts";
import { readIfPresent } from "../../system/files.ts";
import { inert } from "../../text/inert.ts";
import { jsonLines, type Runner, type Watch } from "./runner.ts";

/**
 * Stable Rust has no report but its text, in which only stderr says whose tests follow. `--quiet` names no test, and
 * `--nocapture` mixes what tests print into the lines that do.
 */
const SHIM = `case " $* " in *" --no-run "*) ;; " test "* | " t "* | " +"*" test "*)
  begin
  case " $* $RUST_TEST_NOCAPTURE" in *" -q "* | *" --quiet "* | *" --nocapture "* | *" --no-capture "* | *" --format"* | *" 1") exec "$pawl_real" "$@" ;; esac
  "$pawl_real" metadata --no-deps --offline --format-version 1 >> "$pawl_folder/metadata" 2>/dev/null
  case "$pawl_crosswise: $* " in *" --no-fail-fast "* | *": +"*) ;; 1:*) shift; set -- test --no-fail-fast "$@" ;; esac
  { "$pawl_real" "$@" 2>&1; echo $? > "$pawl_folder/status-$$"; } | tee "$pawl_out"
  read -r pawl_status < "$pawl_folder/status-$$"
  exit "$pawl_status"
esac`;

interface Metadata {
  packages: { targets: { name: string; src_path: string }[] }[];
}

const STATUS = { ok: "passed", FAILED: "failed", ignored: "skipped" } as const;

function read(outputs: string[], { folder }: Watch): TestResult[] {
  const metadata = jsonLines<Metadata>(readIfPresent(join(folder, "metadata"))?.toString() ?? "");
  const targets = metadata.flatMap(({ packages }) => packages).flatMap((each) => each.targets);
  return outputs
    .flatMap((text) => inert(text).split(/^ +(?=Running |Doc-tests )/m))
    .flatMap((part) => {
      const [, path, crate] = /^Running (?:unittests )?(.+) \(.*[/\\](\w+)-\w+\)/.exec(part) ?? [];
      const roots = targets.filter(
        ({ name, src_path }) => name.replaceAll("-", "_") === crate && src_path.endsWith(`/${path}`),
      );
      // Examples in documentation come and go with the comments that hold them, and are named by their line.
      if (part.startsWith("Doc-tests")) return [];
      const printed = new Map(
        part
          .split(/^---- /m)
          .map((text) => [text.split(" ", 1)[0], text.slice(text.indexOf("\n")).split(/^failures:/m)[0]]),
      );
      return [...part.matchAll(/^test (\S+)(?: - should panic)? \.\.\. (ok|FAILED|ignored)/gm)].map(
        ([, name = "", word]) => {
          const titles = name.split("::");
          const file = roots.length === 1 ? fileOf(roots[0]?.src_path ?? "", titles.slice(0, -1)) : null;
          return { file, titles, status: STATUS[word as keyof typeof STATUS], message: printed.get(name) };
        },
      );
    });
}

/** The file of the innermost module that has one. */
function fileOf(root: string, modules: string[]): string {
  if (modules.length === 0) return root;
  const base = join(dirname(root), ...modules);
  return [`${base}.rs`, join(base, "mod.rs")].find(existsSync) ?? fileOf(root, modules.slice(0, -1));
}

/** A program that a test starts can print into the middle of a line. Each summary says how many lines there should be. */
function isWhole(text: string): boolean {
  const counts = [...inert(text).matchAll(/^test result: \w+\. (\d+) passed/gm)].map(([, count]) => Number(count));
  return (inert(text).match(/^test .+ \.\.\. ok/gm)?.length ?? 0) >= counts.reduce((sum, count) => sum + count, 0);
}

export const cargo: Runner = {
  name: "cargo",
  extension: ".rs",
  shim: { programs: ["cargo"], lines: SHIM },
  isWhole,
  read,
};
