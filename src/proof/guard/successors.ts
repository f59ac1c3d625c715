import type { Body } from "./body.ts";
import type { TestCase } from "./test-files.ts";

/** How many new cases an old one is compared with, so that the work stays linear. */
const CANDIDATES = 40;

/**
 * Says what became of each case: the one with its body, or its name, or else most of what it says. Of the rest, only
 * running can tell a rewrite from a removal. `pathAfter` follows a file that was renamed.
 */
export function successorsOf(
  before: TestCase[],
  after: TestCase[],
  pathAfter: (path: string) => string,
): Map<TestCase, TestCase> {
  const successors = new Map<TestCase, TestCase>();
  const free = new Set(after);
  const pair = (find: (old: TestCase) => TestCase | undefined) => {
    for (const old of before.filter((test) => !successors.has(test))) {
      const now = find(old);
      if (now && free.delete(now)) successors.set(old, now);
    }
  };
  const pairBy = (key: (test: TestCase, path: string) => unknown[] | null) => {
    const waiting = indexBy([...free].reverse(), (test) => [JSON.stringify(key(test, test.path))]);
    waiting.delete("null");
    pair((old) => waiting.get(JSON.stringify(key(old, pathAfter(old.path))))?.pop());
  };
  // A body is surer than a name, which may be a number that has shifted.
  pairBy(({ name, groups, body }, path) => [path, groups, name, body.print]);
  pairBy(({ name, body }) => [name, body.print]);
  pairBy(({ body }) => (body.asserts ? [body.print] : null));
  pairBy(({ name, groups, whole }, path) => [path, groups, whole || name]);
  pairBy(({ body }) => [body.print]);
  pairBy(({ name }, path) => [path, name]);
  pairBy(({ name }) => [name]);
  const byTerm = indexBy([...free], ({ body }) => termsOf(body));
  pair(({ body }) => {
    const rarestFirst = termsOf(body)
      .map((term) => byTerm.get(term) ?? [])
      .sort((a, b) => a.length - b.length);
    const candidates = rarestFirst.flatMap((tests) => tests.slice(0, CANDIDATES)).filter((test) => free.has(test));
    return candidates.slice(0, CANDIDATES).find((test) => keepsMost(body, test.body));
  });
  return successors;
}

function termsOf({ names, values }: Body): string[] {
  return [...new Set([...names, ...values])];
}

/** Names alone would not do, since the tests of one file set things up alike. */
function keepsMost(old: Body, now: Body): boolean {
  const kept = new Set(termsOf(now));
  const margin = (terms: string[]) => 2 * terms.filter((term) => kept.has(term)).length - terms.length;
  return margin(termsOf(old)) > 0 && margin([...new Set(old.values)]) >= 0;
}

function indexBy(tests: TestCase[], keysOf: (test: TestCase) => string[]): Map<string, TestCase[]> {
  const index = new Map<string, TestCase[]>();
  for (const test of tests) {
    for (const key of keysOf(test)) {
      if (!index.has(key)) index.set(key, []);
      index.get(key)?.push(test);
    }
  }
  return index;
}
