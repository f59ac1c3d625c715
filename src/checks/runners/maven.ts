import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { freshReports, readJUnit } from "./junit.ts";
import type { Runner } from "./runner.ts";

const BUILD_FILE = /^(?:pom\.xml|(?:build|settings)\.gradle(?:\.kts)?)$/;
const REPORTS = ["**/target/{surefire,failsafe}-reports/TEST-*.xml", "**/build/test-results/*/TEST-*.xml"];

/** Maven writes JUnit files unasked, and so does Gradle. */
export const maven: Runner = {
  name: "maven",
  extension: ".java",
  read(_, watch) {
    if (!readdirSync(watch.root).some((name) => BUILD_FILE.test(name))) return [];
    return freshReports(REPORTS, watch).flatMap(({ path, xml }) => {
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
