import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { expect, test } from "vitest";

const root = fileURLToPath(new URL("..", import.meta.url));

// Vitest gives `undefined` for a name that the source no longer exports, and most suites are not run with this one.
test("every name that a test, a script or a benchmark imports from the source is there", async () => {
  const entryPoints = ["test", "scripts", "bench"].flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true })
      .filter((path) => path.endsWith(".js") && !path.includes("node_modules"))
      .map((path) => join(root, folder, path)),
  );
  const { errors } = await build({
    entryPoints,
    bundle: true,
    splitting: true,
    write: false,
    outdir: "unused",
    format: "esm",
    platform: "node",
    packages: "external",
    loader: { ".css": "text", ".md": "text", ".sql": "text" },
    logLevel: "silent",
  }).catch((failure) => failure);
  expect(errors.map(({ location, text }) => `${location?.file}: ${text}`)).toEqual([]);
});
