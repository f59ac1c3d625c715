import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { readIfPresent } from "../../system/files.ts";
import { shellWord } from "../../text/phrases.ts";
import { readJUnit } from "./junit.ts";
import type { Runner } from "./runner.ts";

export const pytest: Runner = {
  name: "pytest",
  extension: ".py",
  environment: ({ folder, crosswise }, env) => ({
    PYTEST_ADDOPTS: `${env.PYTEST_ADDOPTS ?? ""} --junitxml=${shellWord(join(folder, "report.xml"))}${crosswise ? " --continue-on-collection-errors" : ""}`,
    // Python trusts bytecode if the source has the same size and second, which two checkouts in a row can give it.
    PYTHONDONTWRITEBYTECODE: "1",
  }),
  read(_, { root, folder }) {
    const cases = readJUnit(readIfPresent(join(folder, "report.xml"))?.toString() ?? "");
    // Names start at pytest's own root, which may be a folder of the repository.
    const homes = cases.length > 0 ? ["", ...readdirSync(root)] : [];
    return cases.map(({ name, className, status, message }) => {
      // A module that could not be collected has no class, and its own name in place of a test's.
      const parts = className ? [...className.split("."), name] : name.split(".");
      for (const home of homes) {
        for (let length = parts.length; length > 0; length--) {
          const file = `${join(home, ...parts.slice(0, length))}.py`;
          if (existsSync(join(root, file))) return { file, titles: parts.slice(length), status, message };
        }
      }
      return { file: null, titles: parts, status, message };
    });
  },
};
