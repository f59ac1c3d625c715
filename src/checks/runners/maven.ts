import { existsSync } from "node:fs";
import { join } from "node:path";
import { entriesOf } from "../../system/files.ts";
import { freshReports, readJUnit } from "./junit.ts";
import type { Runner } from "./runner.ts";

const BUILD_FILE = /^(?:pom\.xml|(?:build|settings)\.gradle(?:\.kts)?)$/;
const REPORTS = ["**/target/{surefire,failsafe}-reports/TEST-*.xml", "**/build/test-results/*/TEST-*.xml"];

/** The outermost folders with a build file, as far down as projects are detected: `backend/` and `services/api/`. */
function buildsIn(root: string, folder = ".", depth = 2): string[] {
  const entries = entriesOf(join(root, folder));
  if (entries.some(({ name }) => BUILD_FILE.test(name))) return [folder];
  if (depth === 0) return [];
  return entries
    .filter((entry) => entry.isDirectory() && !/^(?:\.|node_modules$)/.test(entry.name))
    .flatMap(({ name }) => buildsIn(root, join(folder, name), depth - 1));
}

/** Maven writes JUnit files unasked, and so does Gradle. */
export const maven: Runner = {
  name: "maven",
  extension: ".java",
  read(_, watch) {
    const globs = buildsIn(watch.root).flatMap((folder) => REPORTS.map((glob) => join(folder, glob)));
    return freshReports(globs, watch).flatMap(({ path, xml }) => {
      const module = path.replace(/(?:^|\/)(?:target|build\/test-results)\/[^/]+\/[^/]+$/, "");
      return readJUnit(xml).map(({ name, className, status, message }) => {
        const [outer = "", ...inner] = className.split("$");
        const source = (language: string, extension: string) =>
          join(module, "src/test", language, ...outer.split(".")) + extension;
        const file = [source("java", ".java"), source("kotlin", ".kt")].find((each) =>
          existsSync(join(watch.root, each)),
        );
        return { file: file ?? null, titles: [...(file ? inner : [className]), name].filter(Boolean), status, message };
      });
    });
  },
};
