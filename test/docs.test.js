import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { withCodes } from "../scripts/errors-page.js";
import { withDiagrams } from "../scripts/mermaid.js";
import { createProgram } from "../src/cli/program.ts";
import { parseConfig } from "../src/config/parse.ts";
import { fileSchema } from "../src/config/schema.ts";
import { PROJECT } from "./support/sandbox.js";

const read = (page) => readFileSync(join(PROJECT, page), "utf8");
const PAGES = [
  "README.md",
  "AGENTS.md",
  "CHANGELOG.md",
  ...readdirSync(join(PROJECT, "docs")).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
];

test("the state diagrams are those of the machines (npm run docs)", () => {
  const page = read("docs/architecture.md");
  expect(page).toContain("stateDiagram-v2");
  expect(withDiagrams(page)).toBe(page);
});

test("the error codes are those of the code (npm run docs), and every notice's code is in a page", () => {
  const sources = readdirSync(join(PROJECT, "src"), { recursive: true }).filter((path) => path.endsWith(".ts"));
  const codes = sources.flatMap((path) =>
    [...read(`src/${path}`).matchAll(/(?:code: |warn(?:ing)?\(|problem\()\s*"([A-Z][A-Z_\d]+)"/g)].map(
      ([, code]) => code,
    ),
  );
  const listed = read("docs/errors.md") + read("docs/plans.md");

  expect(withCodes(read("docs/errors.md"))).toBe(read("docs/errors.md"));
  expect(codes.length).toBeGreaterThan(20);
  expect(codes.filter((code) => !listed.includes(code))).toEqual([]);
});

test("every link between pages leads somewhere, and the README lists every page", () => {
  const broken = PAGES.flatMap((page) =>
    [
      ...read(page)
        .replace(/```[\s\S]*?```|`[^`\n]*`/g, "")
        .matchAll(/\]\((?!https?:|#)([^)#]+)/g),
    ]
      .map(([, link]) => join(dirname(page), link))
      .filter((path) => !existsSync(join(PROJECT, path))),
  );
  expect(broken).toEqual([]);
  expect(PAGES.slice(1).filter((page) => !read("README.md").includes(`(${page})`))).toEqual([]);
});

test("every link to a section names one of that page's headings", () => {
  const anchorsOf = (page) =>
    [...read(page).matchAll(/^#+ (.+)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\(([\w./-]*)#([\w-]+)\)/g)]
      .filter(([, path, anchor]) => !anchorsOf(path ? join(dirname(page), path) : page).includes(anchor))
      .map(([link]) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test("every pawl.toml in the docs is valid", () => {
  const samples = PAGES.flatMap((page) => [...read(page).matchAll(/```toml\n([\s\S]*?)```/g)].map(([, text]) => text));
  expect(samples.length).toBeGreaterThan(3);
  for (const sample of samples) expect(() => parseConfig(sample), sample).not.toThrow();
});

test("every command and every setting is in its reference page", async () => {
  const program = await createProgram();
  const commands = program
    .createHelp()
    .visibleCommands(program)
    .map((command) => command.name())
    .filter((name) => name !== "help");
  const settings = [...Object.keys(fileSchema.shape), ...Object.keys(parseConfig("").limits)];
  expect(commands.filter((name) => !read("docs/commands.md").includes(`\`${name}`))).toEqual([]);
  expect(settings.filter((key) => !new RegExp(`\`\\[?${key}\\b`).test(read("docs/configuration.md")))).toEqual([]);
});

test("every flag is in the manual", async () => {
  const flagsOf = (command) => [
    ...command.options.filter((option) => !option.hidden).map((option) => option.long),
    ...command.commands.flatMap(flagsOf),
  ];
  const manual = PAGES.filter((page) => page.startsWith("docs/"))
    .map(read)
    .join("\n");
  const flags = new Set(flagsOf(await createProgram()));
  expect(flags.size).toBeGreaterThan(50);
  expect([...flags].filter((flag) => !new RegExp(`${flag}(?![\\w-])`).test(manual))).toEqual([]);
});
