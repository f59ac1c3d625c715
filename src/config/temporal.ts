import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Server } from "../../packages/temporal/src/contract.ts";
import { PawlError, usageError } from "../errors.ts";
import { readIfPresent } from "../system/files.ts";
import { shellWord } from "../text/phrases.ts";
import type { Config } from "./config.ts";

const PACKAGE = "pawl-temporal";

/** Throws what `openLink` would find wrong on this machine, without reaching any other. */
export function requireLinkSettings(config: Config, root: string, env: NodeJS.ProcessEnv): void {
  serverOf(config.temporal ?? {}, root, env);
  findPackage(root);
}

export function serverOf(settings: NonNullable<Config["temporal"]>, root: string, env: NodeJS.ProcessEnv): Server {
  const { address, namespace = "default", task_queue: taskQueue = "pawl", api_key_env: keyName } = settings;
  const bad = (message: string) => new PawlError("BAD_CONFIG", message);
  if (!address || !/^(?:[\w.-]+|\[[\da-f:.]+\])(?::\d{1,5})?$/i.test(address)) {
    const fault = address ? `"${address}" is not a host and a port` : "No Temporal server is named";
    const fix = "Give one, as in `--temporal localhost:7233`, or set `address` under [temporal] in pawl.toml.";
    throw usageError(`${fault}. ${fix}`);
  }
  const apiKey = keyName && env[keyName];
  if (keyName && !apiKey) throw bad(`The variable ${keyName}, which \`temporal.api_key_env\` names, is not set.`);
  const [ca, crt, key] = (["tls_ca_file", "tls_cert_file", "tls_key_file"] as const).map((name) => {
    const path = settings[name];
    const bytes = path === undefined ? undefined : readIfPresent(resolve(root, path));
    if (bytes === null) throw bad(`There is no file ${path}, which \`temporal.${name}\` names.`);
    return bytes;
  });
  if (!crt !== !key) throw bad("`temporal.tls_cert_file` and `temporal.tls_key_file` go together. Set both.");
  const hasTls = settings.tls ?? Boolean(apiKey || ca || crt);
  return { address, namespace, taskQueue, apiKey, tls: hasTls && { ca, certificate: crt && key && { crt, key } } };
}

/** Looks in the clone that Pawl runs from, beside Pawl, in the project, and among the global packages. */
export function findPackage(root: string): string {
  const dist = dirname(fileURLToPath(import.meta.url));
  const inClone = join(dist, "..", "packages", "temporal");
  if (existsSync(join(inClone, "dist", "index.js"))) return join(inClone, "dist", "index.js");
  try {
    const global = join(dirname(process.execPath), "..", "lib");
    return createRequire(import.meta.url).resolve(PACKAGE, { paths: [dist, root, global] });
  } catch {
    const fix = existsSync(inClone)
      ? `Install it with \`npm ci --prefix ${shellWord(inClone)}\`.`
      : "Install it from a clone of Pawl, with `npm ci --prefix packages/temporal && npm install --global ./packages/temporal`.";
    throw new PawlError("NO_TEMPORAL", `Running on other machines needs the optional package ${PACKAGE}. ${fix}`);
  }
}
