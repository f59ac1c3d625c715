import { parseTree } from "jsonc-parser";
import { oneLine } from "../text/inert.ts";
import { some } from "../text/phrases.ts";
import type { Finding } from "./finding.ts";
import type { ChangedFiles } from "./guard/change.ts";

const LINTER_SETTINGS =
  /(?:^|\/)(?:\.[\w-]*lint(?:rc)?(?:[.-][^/]*)?|\w+lint\.config\.\w+|\.?shellcheckrc|\.bandit|\.clang-tidy|\.?(?:staticcheck|revive|detekt|phpstan)\.[\w.]+|biome\.jsonc?|\.?ruff\.toml|\.flake8|\.?pylintrc|\.?mypy\.ini|pyrightconfig\.json|\.golangci\.\w+|\.?clippy\.toml|\.rubocop[^/]*\.yml)$/;
const LINTER_IGNORES = /(?:^|\/)\.(?:\w+lint|prettier|semgrep)ignore$/;
/** In a file that holds other settings too, only these tables are a linter's. */
const LINTER_TABLE = /^\[(?:tool\.)?(?:ruff|flake8|mypy|pylint|pyright|(?:workspace\.)?lints)|^\[\[tool\.mypy/;
const SHARED_SETTINGS = /(?:^|\/)(?:pyproject\.toml|setup\.cfg|tox\.ini|Cargo\.toml)$/;
const MANIFEST = /(?:^|\/)package\.json$/;
const LINTER_KEY = /^(?:\w*lint(?:Config|Ignore)?|xo|(?:ts-)?standard)$/;
const EXEMPTS =
  /ignore|exclu|disable|skip|["']!|["': =](?:off|allow|warn)["',\s]*$|["'](?:off|allow)["']|(?<!\b(?:implicit_|allow|preview|bracket|use)\w{0,40}["']? ?)[:=]\s*false|\ballow\w*\s*=\s*true|["']: *0\b/i;

/** A line of a linter's settings either asks for something, or exempts something from it. */
interface Setting {
  number: number;
  text: string;
  exempts: boolean;
}

/** Finds the linters that a change has ask for less: by a new exemption, or by a rule that is removed or lowered. */
export async function judgeLinterSettings(files: ChangedFiles): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const changed of files.all) {
    const file = changed.after ?? changed.before ?? "";
    const isLinters = [LINTER_SETTINGS, LINTER_IGNORES, SHARED_SETTINGS, MANIFEST].some((pattern) =>
      pattern.test(file),
    );
    if (!isLinters) continue;
    const [old = [], now = []] = (await files.texts(changed)).map((text) =>
      settingsIn(file, MANIFEST.test(file) ? lintersPartOf(text) : text),
    );
    const report = (what: string, found: Setting[]) => {
      const named = found.map(({ number, text }) => `\`${oneLine(text, 60)}\` on line ${number}`);
      findings.push({ kind: "suppressed", file, test: null, message: `${what} ${some(named, 3)} of ${file}` });
    };
    const [exemptions, lost] = [onlyIn(now, old, true), onlyIn(old, now, false)];
    if (exemptions.length > 0) report("adds the exemption", exemptions);
    else if (lost.length > 0) report("removes or changes the linter's setting", lost);
  }
  return findings;
}

/** A package.json with only its linters' keys, each on the lines where it stands. */
function lintersPartOf(manifest: string): string {
  const keys = parseTree(manifest)?.children?.filter(({ children }) => LINTER_KEY.test(children?.[0]?.value)) ?? [];
  const isKept = (at: number) => keys.some(({ offset, length }) => at >= offset && at < offset + length);
  return manifest.replace(/\S/g, (character, at) => (isKept(at) ? character : " "));
}

/** The settings with a word that the other side has less often. So their order and their layout do not count. */
function onlyIn(ours: Setting[], theirs: Setting[], exempts: boolean): Setting[] {
  const ofKind = (settings: Setting[]) => settings.filter((each) => each.exempts === exempts);
  const wordsOf = ({ text }: Setting) => text.match(/[\w@*!/.-]+/g) ?? [];
  const surplus = new Map<string, number>();
  for (const word of ofKind(ours).flatMap(wordsOf)) surplus.set(word, (surplus.get(word) ?? 0) + 1);
  for (const word of ofKind(theirs).flatMap(wordsOf)) surplus.set(word, (surplus.get(word) ?? 0) - 1);
  const same = new Set(ofKind(theirs).map(({ text }) => text));
  const found = ofKind(ours).filter((each) => wordsOf(each).some((word) => (surplus.get(word) ?? 0) > 0));
  const changed = found.filter(({ text }) => !same.has(text));
  return changed.length > 0 ? changed : found;
}

/** A line exempts by itself, or by the key or the table that it stands under. */
function settingsIn(file: string, content: string): Setting[] {
  let table = "";
  let parents: string[] = [];
  const depth = (line: string) => line.search(/\S/);
  return content.split("\n").flatMap((line, index) => {
    const text = line.trim();
    if (!/[\w*]/.test(text) || /^(?:#|\/\/|"\$schema")/.test(text)) return [];
    if (LINTER_IGNORES.test(file)) return { number: index + 1, text, exempts: !text.startsWith("!") };
    parents = [...parents.filter((each) => depth(each) < depth(line)), line];
    if (/^\[+[\w.-]+/.test(line)) table = text;
    if (text === table || (SHARED_SETTINGS.test(file) && !LINTER_TABLE.test(table))) return [];
    return { number: index + 1, text, exempts: [...parents.slice(-2), table].some((each) => EXEMPTS.test(each)) };
  });
}
