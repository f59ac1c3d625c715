// Builds dist/: the command and the library, as ES modules that share their chunks.
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { licencesOf } from "./licences.js";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const { dependencies, bin } = JSON.parse(readFileSync("package.json", "utf8"));

/** The command's file keeps the name that users' links and MCP settings hold. */
const COMMAND = '#!/usr/bin/env node\nimport("./main.js");\n';

/** Tables that Pawl never reads, and that most commands would load: zod's translations, and iconv's East Asian encodings. */
const withoutUnusedTables = {
  name: "without-unused-tables",
  setup({ onLoad }) {
    onLoad({ filter: /zod.v4.locales.index\.js$|iconv-lite.encodings.dbcs-data\.js$/ }, () => ({ contents: "" }));
  },
};

/** secretlint's profiler keeps every mark for the life of the process, and searches them all for each new one. */
const withoutProfiler = {
  name: "without-profiler",
  setup({ onLoad }) {
    const contents = "export const secretLintProfiler = { mark() {} };";
    onLoad({ filter: /@secretlint.profiler.module.node\.js$/ }, () => ({ contents }));
  },
};

rmSync("dist", { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: { main: "src/cli/main.ts", background: "src/cli/background.ts", index: "src/index.ts" },
  // Every chunk lies directly in this folder, as src/system/installation.ts expects.
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  minifyWhitespace: true,
  sourcemap: true,
  sourcesContent: false,
  // Only packages with native code are installed. The rest are development dependencies, and are bundled.
  // Ink names React's development tools, which src/tui/load.ts keeps it from loading.
  external: [...Object.keys(dependencies), "react-devtools-core"],
  loader: { ".css": "text", ".md": "text", ".sql": "text" },
  // The default build of jsonc-parser loads its parts in a way that cannot be bundled.
  alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
  define: { "process.env.NODE_ENV": '"production"' },
  // Bundled CommonJS packages call `require` for Node's own modules.
  banner: {
    js: 'import { createRequire as requireFor } from "node:module"; const require = requireFor(import.meta.url);',
  },
  plugins: [withoutUnusedTables, withoutProfiler],
  metafile: true,
  logLevel: "warning",
});
const browser = await build({
  entryPoints: { board: "src/web/browser/board.ts", page: "src/web/browser/page.ts" },
  outdir: "dist",
  bundle: true,
  target: "es2023",
  minify: true,
  metafile: true,
  logLevel: "warning",
});
writeFileSync(bin.pawl, COMMAND, { mode: 0o755 });
writeFileSync(
  "dist/THIRD-PARTY-LICENSES.txt",
  licencesOf({ outputs: { ...metafile.outputs, ...browser.metafile.outputs } }),
);
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "--project", "tsconfig.library.json"], {
  stdio: "inherit",
});
