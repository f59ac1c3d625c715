import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { XMLParser } from "fast-xml-parser";
import picomatch from "picomatch";
import type { TestResult } from "../../proof/test-results.ts";
import type { Runner, Watch } from "./runner.ts";

export interface JUnitCase extends Pick<TestResult, "status" | "message"> {
  name: string;
  className: string;
  file: string | undefined;
}

interface Element {
  [child: string]: Element[] | string | undefined;
}

const parser = new XMLParser({
  ignoreAttributes: false,
  attributeNamePrefix: "@",
  alwaysCreateTextNode: true,
  parseTagValue: false,
  htmlEntities: true,
  isArray: (_name, _path, _isLeaf, isAttribute) => !isAttribute,
});

/** A file that is not XML, as after a crash, holds no cases. */
export function readJUnit(xml: string): JUnitCase[] {
  try {
    return casesIn(parser.parse(xml));
  } catch {
    return [];
  }
}

function casesIn(parent: Element): JUnitCase[] {
  const children = (element: Element, ...names: string[]) =>
    names.flatMap((name) => (element[name] ?? []) as Element[]);
  const text = (element: Element | undefined, name: string) => element?.[name] as string | undefined;
  const own = children(parent, "testcase").map((test): JUnitCase => {
    const [failure] = children(test, "failure", "error");
    const unlessFailed = test.skipped ? "skipped" : "passed";
    return {
      name: text(test, "@name") ?? "",
      className: text(test, "@classname") ?? "",
      file: text(test, "@file") ?? text(parent, "@file"),
      status: failure ? "failed" : unlessFailed,
      message: text(failure, "#text") || text(failure, "@message"),
    };
  });
  return [...own, ...children(parent, "testsuites", "testsuite").flatMap(casesIn)];
}

/** The files that match these globs and that this run wrote. An ignored folder may still hold an earlier run's. */
export function freshReports(globs: string[], { root, startedAtMs }: Watch): { path: string; xml: string }[] {
  const found = globs.flatMap((glob) => {
    const matches = picomatch(glob.replace(/^\.\//, ""), { dot: true });
    const { base, isGlob } = picomatch.scan(glob);
    return isGlob ? walk(root, base).filter((path) => matches(path)) : glob;
  });
  return [...new Set(found)]
    .filter((path) => (statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0) >= startedAtMs)
    .map((path) => ({ path, xml: readFileSync(join(root, path), "utf8") }));
}

function walk(root: string, folder: string): string[] {
  if (!existsSync(join(root, folder))) return [];
  return readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (!entry.isDirectory()) return path;
    return /^(?:node_modules|\.git|\.venv)$/.test(entry.name) ? [] : walk(root, path);
  });
}

/** For the `test_reports` setting. */
export function junitFiles(globs: string[]): Runner {
  return {
    name: "junit",
    extension: "",
    read: (_, watch) =>
      freshReports(globs, watch)
        .flatMap(({ xml }) => readJUnit(xml))
        .map(({ name, className, file = className, status, message }) => {
          const isFile = /\.\w+$/.test(file) && existsSync(resolve(watch.root, file));
          const titles = className && !(isFile && className === file) ? [className, name] : [name];
          return { file: isFile ? file : null, titles, status, message };
        }),
  };
}
