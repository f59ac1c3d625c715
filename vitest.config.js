import { readFileSync } from "node:fs";
import { defineConfig } from "vitest/config";

/** Prompts and migrations are imported as text, as the bundler does it. */
const textFiles = {
  name: "text-files",
  enforce: "pre",
  load: (id) => (/\.(?:md|sql)$/.test(id) ? `export default ${JSON.stringify(readFileSync(id, "utf8"))};` : null),
};

/** Each folder here has a script of its own. These need programs other than Node and git. */
const WITH_TOOLS = ["boundary", "clients", "forge", "install", "remote", "runners", "screens", "tiny-model"];
const FOLDERS = [...WITH_TOOLS, "failures", "slow"];

/** Scenarios that would take `npm test` past two minutes. */
const LONG = [
  "account/*",
  "builtin/plan",
  "ceremony",
  "eval",
  "history",
  "init-try",
  "lifecycle",
  "mcp/pulling",
  "proof/rewritten",
  "proof/tasks",
  "review/*",
  "revise",
  "roadmap/editing",
  "state/*",
].map((name) => `test/${name}.test.js`);

/** These start no process, and need no build. */
const UNITS = "test/**/*.unit.test.js";

/** These drive other people's programs and servers, which have flakes of their own. A retry shows in the report. */
const THIRD_PARTY = ["clients", "install", "remote"];

const project = (name, test) => ({
  plugins: [textFiles],
  test: { name, testTimeout: 120_000, hookTimeout: 300_000, expect: { requireAssertions: true }, ...test },
});

export default defineConfig({
  test: {
    maxWorkers: 3,
    projects: [
      project("unit", { include: [UNITS] }),
      project("quick", {
        include: ["test/**/*.test.js"],
        exclude: [UNITS, ...LONG, ...FOLDERS.map((name) => `test/${name}/**`)],
      }),
      project("long", { include: LONG }),
      ...FOLDERS.map((name) =>
        project(name, {
          include: [`test/${name}/*.test.js`],
          testTimeout: 1_200_000,
          retry: THIRD_PARTY.includes(name) ? 1 : 0,
        }),
      ),
    ],
  },
});
