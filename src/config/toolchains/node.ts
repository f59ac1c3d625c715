import type { Project, Toolchain } from "./toolchain.ts";

const NODE_MANAGERS = [
  { lockfile: "pnpm-lock.yaml", name: "pnpm", install: "pnpm install --frozen-lockfile" },
  { lockfile: "yarn.lock", name: "yarn", install: "yarn install --frozen-lockfile" },
  { lockfile: "bun.lock", name: "bun", install: "bun install --frozen-lockfile" },
  { lockfile: "bun.lockb", name: "bun", install: "bun install --frozen-lockfile" },
  { lockfile: "package-lock.json", name: "npm", install: "npm ci" },
];

export function node({ has, read }: Project): Toolchain | null {
  if (!has("package.json")) return null;
  const { scripts = {}, dependencies = {}, devDependencies = {} } = parseManifest(read("package.json"));
  const manager = NODE_MANAGERS.find(({ lockfile }) => has(lockfile));
  const name = manager?.name ?? "npm";
  const needsPackages = Object.keys({ ...dependencies, ...devDependencies }).length > 0 && has("node_modules");
  const install = has(".yarnrc.yml") ? "yarn install --immutable" : manager?.install;
  const command = (script: string) => {
    if (script === "test" && name !== "bun") return `${name} test`;
    // A linter that repairs what it finds passes on code that it would refuse.
    const repairs = /^eslint [^&|;]*--fix\b[^&|;]*$/.test(scripts[script] ?? "");
    return `${name} run ${script}${repairs ? `${name === "npm" ? " --" : ""} --no-fix` : ""}`;
  };
  return {
    setup: install ? [install] : needsPackages ? ["npm install --no-package-lock"] : [],
    checks: checkScripts(scripts).map(command),
  };
}

const TYPE_CHECKER = /\b(?:tsc|tsgo|svelte-check|astro check|flow)\b/;

/** The type check, the linter and the tests, less any that another of them runs. */
function checkScripts(scripts: Record<string, string>): string[] {
  const typeChecks = ["check", "types", "tsc"].filter((script) => TYPE_CHECKER.test(scripts[script] ?? ""));
  const kinds = [
    ["typecheck", "type-check", "check-types", "check:types", "test:types", ...typeChecks],
    ["lint:check", "lint"],
    ["test"],
  ];
  const chosen = kinds.flatMap(
    (synonyms) => synonyms.find((script) => scripts[script] && !scripts[script].includes("no test specified")) ?? [],
  );
  const reachedFrom = (start: string) => {
    const reached = new Set([start]);
    for (const script of reached) {
      const text = [`pre${script}`, script, `post${script}`].map((each) => scripts[each] ?? "").join(" && ");
      for (const [, words = ""] of text.matchAll(/\b(?:npm|pnpm|yarn|bun|node --run|run-[sp]|npm-run-all) ([\w: -]+)/g))
        for (const word of words.split(" ")) if (Object.hasOwn(scripts, word)) reached.add(word);
    }
    return reached;
  };
  return chosen.filter(
    (script) => !chosen.some((other) => reachedFrom(other).has(script) && !reachedFrom(script).has(other)),
  );
}

export function parseManifest(text: string): Record<string, Record<string, string> | undefined> {
  try {
    return JSON.parse(text.replace(/^\ufeff/, "")) ?? {};
  } catch {
    return {};
  }
}
