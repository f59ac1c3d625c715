import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { transformSync } from "esbuild";
import { expect, test } from "vitest";
import { parseAst } from "vitest/node";
import { filesUnder } from "../../src/system/files.ts";
import { PROJECT } from "../support/sandbox.js";

process.env.RECHECK_SYNC_BACKEND = "pure";
const { checkSync } = createRequire(import.meta.url)("recheck");

/**
 * All that reads what comes from a forge: comments, issues, logs, and the answers of gh and git. An issue becomes a plan.
 * Then some readers of an agent's commands and of a branch's settings.
 */
const READERS = filesUnder(join(PROJECT, "src"), /\.ts$/).filter((file) =>
  [
    /\/src\/(?:forge|jobs\/follow|jobs\/secrets)\//,
    /\/src\/jobs\/(?:pull-request|task-message|images)/,
    /\/src\/(?:run\/issue|git\/message|plan\/(?:one-step|name|context|documents|markdown\/document))\.ts/,
    /\/src\/(?:plan\/read|config\/parse|agents\/clients\/permissions|proof\/guard\/(?:hooks|scripts))\.ts/,
    /\/src\/text\/(?:visible|comments|inert|markdown|redact|secrets)\.ts/,
  ].some((pattern) => pattern.test(file)),
);

/**
 * The search is seeded, and counts steps and not time. Its limit lets through a pattern whose steps grow with the square
 * of the text. For a comment's 65,536 characters that is seconds at worst, where the cube is hours.
 */
const SEARCH = {
  checker: "fuzz",
  maxAttackStringSize: 800,
  attackLimit: 3_000_000,
  maxIteration: 2,
  maxInitialGenerationSize: 50,
  maxGenerationSize: 20,
  mutationSize: 20,
  crossoverSize: 10,
  ...Object.fromEntries(["timeout", "attackTimeout", "incubationTimeout", "seedingTimeout"].map((key) => [key, null])),
};

function stalls({ pattern, flags }) {
  const { status, attack } = checkSync(pattern, flags, SEARCH);
  return status === "safe" ? [] : `/${pattern}/ is ${status}: ${attack?.pattern}`;
}

function patternsIn(node) {
  if (typeof node !== "object" || node === null) return [];
  return node.regex ?? Object.values(node).flatMap(patternsIn);
}

test.each(["^(?:ok|:\\w+:|\\W)*$", "<a[^>]*x[^>]*x[^>]*>"])("the search finds that /%s/ stalls", (pattern) => {
  expect(stalls({ pattern, flags: "" })).toContain("vulnerable");
});

test("no pattern that meets outside text can be made to stall", { timeout: 600_000 }, () => {
  const sources = READERS.map((file) => transformSync(readFileSync(file, "utf8"), { loader: "ts" }).code);
  const patterns = sources.flatMap((source) => patternsIn(parseAst(source)));

  expect(patterns.length).toBeGreaterThan(40);
  expect(patterns.flatMap(stalls)).toEqual([]);
});
