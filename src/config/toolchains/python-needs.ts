// What a Python project's tests need installed. It may say so in its CI, its manifest, tox's settings or a file of requirements.
import { parse } from "smol-toml";
import { wordsOf } from "../../text/shell.ts";
import { RUNS_TESTS } from "../command-kinds.ts";
import type { Project } from "./toolchain.ts";

export type Needs = Record<"extras" | "groups" | "files" | "packages", string[]>;

const FOR_TESTS = ["test", "tests", "testing"];
const FOR_DEVELOPERS = ["dev", "develop", "development"];
const filesNamed = (name: string) => [
  `requirements-${name}.txt`,
  `requirements_${name}.txt`,
  `${name}-requirements.txt`,
  `${name}_requirements.txt`,
  `requirements/${name}.txt`,
  `${name}/requirements.txt`,
];
/** The CI installs these for itself. */
const CI_TOOLS = /^(?:pip|wheel|tox|nox|uv|poetry|hatch|pdm|pipenv|build|twine|codecov|coveralls|pre-commit)\b/;

export function testNeeds(project: Project): Needs {
  const { has, read, ci } = project;
  const declared = { ...declaredIn(read), files: [...FOR_TESTS, ...FOR_DEVELOPERS].flatMap(filesNamed).filter(has) };
  const job = ci.find((each) => each.some(({ text, words }) => RUNS_TESTS.test(text) && !words.includes("install")));
  const installs = (job ?? []).filter(({ text }) => /\b(?:pip3? install|uv (?:sync|run)|poetry install)\b/.test(text));
  const lists = [...installs.map(({ words }) => argumentsOf(words)), toxArguments(read("tox.ini"))];
  const given = lists.flat();
  const after = (flag: RegExp) => given.filter((_, at) => flag.test(given[at - 1] ?? "")).flatMap(splitList);
  const named = {
    extras: given.includes("--all-extras")
      ? declared.extras
      : [...after(/^(?:--extras?|-E)$/), ...given.flatMap((word) => splitList(/^\.\/?\[(.*)\]$/.exec(word)?.[1]))],
    groups: after(/^--(?:group|with)$/),
    files: after(/^(?:-r|--requirement)$/).filter(has),
  };
  // What is meant for the tests, or failing that for developers, if nothing says what to install.
  const hasAny = (names: string[]) => Object.values(declared).some((all) => all.some((each) => isFor(names, each)));
  const usual = hasAny(FOR_TESTS) ? FOR_TESTS : FOR_DEVELOPERS;
  const pick = (kind: "extras" | "groups") =>
    declared[kind].filter((name) => named[kind].includes(name) || usual.includes(name));
  const files = named.files.length > 0 ? named.files : declared.files.filter((file) => isFor(usual, file));
  return {
    extras: pick("extras"),
    groups: pick("groups"),
    files: [...new Set([...["requirements.txt"].filter(has), ...files])],
    packages: lists.flatMap(packagesIn).filter((word) => !CI_TOOLS.test(word) && !has(word)),
  };
}

/** None if they come from another index: on the public one, the same names may be a stranger's. */
function packagesIn(words: string[]): string[] {
  if (words.some((word) => /^-[if]$|^--.*(?:index|find-links)/.test(word))) return [];
  const isName = (word: string) => /^[a-z][\w.-]*(?:\[[\w,-]+\])?(?:[<>=~!][^$ ]*)?$/i.test(word);
  return words.filter((word, at) => isName(word) && !takesValue(words[at - 1] ?? ""));
}

/** Any other flag is taken to have a value, which must not be installed as a stranger's package. */
const BARE_FLAG =
  /^(?:-[Uqv]+|--(?:upgrade|quiet|user|system|pre|dev|frozen|locked|force-reinstall|all-.*|no-(?!binary).*))$/;
const takesValue = (word: string) => word.startsWith("-") && !BARE_FLAG.test(word);
const splitList = (list = "") => list.split(/[\s,]+/).filter(Boolean);
const isFor = (names: string[], nameOrFile: string) => nameOrFile.split(/[/_.-]/).some((part) => names.includes(part));

/** After `uv run` come its flags and then a program, which is nothing to install. */
function argumentsOf(words: string[]): string[] {
  const verb = words.findIndex((word) => /^(?:install|sync|run)$/.test(word));
  const rest = words.slice(verb + 1).flatMap((word) => word.replace(/^(--[\w-]+)=|^(-r)(?=.)/, "$1$2\0").split("\0"));
  const program = rest.findIndex((word, at) => !word.startsWith("-") && !takesValue(rest[at - 1] ?? ""));
  return words[verb] === "run" ? rest.slice(0, program) : rest;
}

/** The settings of tox's default environment, as the arguments of an install. A line with a condition is for some others. */
function toxArguments(text: string): string[] {
  const lines = (key: string) =>
    iniValue(iniSection(text, "testenv"), key)
      .split("\n")
      .map((line) => line.replace("{toxinidir}/", "").replace(/(?:^| )#.*| (?=[<>=~!])|(?<=[<>=]) /g, ""))
      .filter((line) => !/[:;{]/.test(line))
      .map((line) => line.trim());
  return [
    ...argumentsOf(["install", ...lines("deps").flatMap((line) => (line.startsWith("-") ? wordsOf(line) : line))]),
    ...["--extra", lines("extras").join(), "--group", lines("dependency_groups").join()],
  ];
}

function iniSection(text: string, name: string): string {
  const sections = text.replaceAll("\r", "").split(/^(?=\[)/m);
  return sections.find((section) => section.startsWith(`[${name}]`)) ?? "";
}

function iniValue(section: string, key: string): string {
  return new RegExp(`^${key} *=(.*(?:\\n[ \\t].*)*)`, "m").exec(section)?.[1] ?? "";
}

function declaredIn(read: Project["read"]): Pick<Needs, "extras" | "groups"> {
  const manifest = parseToml(read("pyproject.toml"));
  const keysAt = (...path: string[]) =>
    Object.keys(path.reduce((table, key) => (table[key] ?? {}) as Record<string, unknown>, manifest));
  const inSetupPy = /extras_require\W+\{([^}]*)/.exec(read("setup.py"))?.[1] ?? "";
  return {
    extras: [
      ...keysAt("project", "optional-dependencies"),
      ...keysAt("tool", "poetry", "extras"),
      ...(iniSection(read("setup.cfg"), "options.extras_require").match(/^[\w-]+(?= *=)/gm) ?? []),
      ...(inSetupPy.match(/(?<=["'])[\w-]+(?=["'] *:)/g) ?? []),
    ],
    groups: [...keysAt("dependency-groups"), ...(read("poetry.lock") ? keysAt("tool", "poetry", "group") : [])],
  };
}

function parseToml(text: string): Record<string, unknown> {
  try {
    return parse(text.replace(/^\ufeff/, ""));
  } catch {
    // The install will say what is wrong with it.
    return {};
  }
}
