// Writes the pages that come from the code: the state diagrams and the error codes. A test fails when they are out of date.
import { readFileSync, writeFileSync } from "node:fs";
import { importSource } from "./import-source.js";

const { withDiagrams } = await importSource(new URL("./mermaid.js", import.meta.url));
const { errorsPage } = await importSource(new URL("./errors-page.js", import.meta.url));
const page = new URL("../docs/state-machines.md", import.meta.url);
writeFileSync(page, withDiagrams(readFileSync(page, "utf8")));
writeFileSync(new URL("../docs/errors.md", import.meta.url), errorsPage());
