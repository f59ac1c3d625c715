import { randomUUID } from "node:crypto";
import { mkdirSync, rmSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";

/** Imports a module that uses the TypeScript source, which Node 20 cannot load by itself. */
export async function importSource(url) {
  const folder = fileURLToPath(new URL("../node_modules/.cache/pawl", import.meta.url));
  const outfile = `${folder}/${randomUUID()}.mjs`;
  mkdirSync(folder, { recursive: true });
  const loader = { ".md": "text", ".sql": "text" };
  await build({
    entryPoints: [fileURLToPath(url)],
    outfile,
    bundle: true,
    packages: "external",
    format: "esm",
    platform: "node",
    loader,
  });
  try {
    return await import(pathToFileURL(outfile));
  } finally {
    rmSync(outfile);
  }
}
