import { isGutted, wordsOf } from "./body.ts";
import type { TestCase } from "./test-files.ts";

/** How many new cases an old one is compared with, so that the work stays linear. */
const CANDIDATES = 40;

/**
 * Says what became of each case: the case after the change that is the same one, however it was moved, renamed or
 * edited. A case with no successor was removed. `pathAfter` follows a file that was renamed.
 */
export function successorsOf(
  before: TestCase[],
  after: TestCase[],
  pathAfter: (path: string) => string,
): Map<TestCase, TestCase> {
  const successors = new Map<TestCase, TestCase>();
  const free = new Set(after);
  const pairBy = (key: (test: TestCase, path: string) => unknown[] | null) => {
    const waiting = indexBy([...free].reverse(), (test) => [JSON.stringify(key(test, test.path))]);
    waiting.delete("null");
    for (const old of before.filter((test) => !successors.has(test))) {
      const now = waiting.get(JSON.stringify(key(old, pathAfter(old.path))))?.pop();
      if (now && free.delete(now)) successors.set(old, now);
    }
  };
  // From the surest sign to the least sure.
  pairBy(({ name, groups, body }, path) => [path, groups, name, body.print]);
  pairBy(({ name, body }) => [name, body.print]);
  pairBy(({ name, groups, whole }, path) => [path, groups, whole || name]);
  pairBy(({ body }) => [body.print]);
  pairBy(({ name }, path) => [path, name]);
  pairBy(({ name, whole }) => (whole ? null : [wordsOf(name), wordsOf(name).length > 0 || name]));
  pairBy(({ body }) => (body.values.length > 0 && body.asserts ? [body.shape] : null));
  pairByLikeness(before, free, successors);
  return successors;
}

/** Pairs cases that were both renamed and edited, or folded into a table. */
function pairByLikeness(before: TestCase[], free: Set<TestCase>, successors: Map<TestCase, TestCase>): void {
  const fresh = indexBy([...free], ({ body }) => [...body.names, ...new Set(body.values)]);
  const spare = new Map([...free].map((test) => [test, tally(test.body.values)]));
  const titles = new Map([...free].map((test) => [test, new Set(wordsOf(test.name))]));
  for (const old of before.filter((test) => !successors.has(test))) {
    const { names, values } = old.body;
    const rarest = [...names, ...new Set(values)].map((token) => fresh.get(token) ?? []);
    rarest.sort((a, b) => a.length - b.length);
    const alike = [...new Set(rarest.flatMap((tests) => tests.slice(0, CANDIDATES)))]
      .slice(0, CANDIDATES)
      .filter(({ body }) => share([...names], body.names) >= 0.5 && !isGutted(old.body, body));
    // Several cases may become rows of one, as long as it holds all the values of each.
    const needed = [...tally(values)];
    const table = alike.find(
      (test) => needed.length > 0 && needed.every(([value, count]) => (spare.get(test)?.get(value) ?? 0) >= count),
    );
    const isEdit = (test: TestCase) => {
      const kept = [share(values, spare.get(test)), share(wordsOf(old.name), titles.get(test))];
      return kept.some((part) => part > 0.5) || kept.every((part) => part === 0.5);
    };
    const now = table ?? alike.find((test) => free.has(test) && isEdit(test));
    if (!now) continue;
    const left = spare.get(now);
    for (const [value, count] of needed) left?.set(value, (left.get(value) ?? 0) - count);
    free.delete(now);
    successors.set(old, now);
  }
}

/** The part of `items` that is in `others`. Nothing is lost from an empty list. */
function share(items: string[], others?: { has(item: string): boolean }): number {
  return items.length === 0 ? 1 : items.filter((item) => others?.has(item)).length / items.length;
}

function tally(items: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return counts;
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
