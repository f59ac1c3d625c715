// Writes the parts of the manual that come from the code: the state diagrams and the error codes. A test fails when they are out of date.
import { readFileSync, writeFileSync } from "node:fs";
import { importSource } from "./import-source.js";

const { withDiagrams } = await importSource(new URL("./mermaid.js", import.meta.url));
const { withCodes } = await importSource(new URL("./errors-page.js", import.meta.url));

function rewrite(name, change) {
  const page = new URL(`../docs/${name}`, import.meta.url);
  writeFileSync(page, change(readFileSync(page, "utf8")));
}

rewrite("architecture.md", withDiagrams);
rewrite("errors.md", withCodes);
