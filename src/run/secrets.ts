import { loadConfig } from "../config/config.ts";
import type { Workspace } from "../engine/workspace.ts";
import { PawlError } from "../errors.ts";
import { SecretGate } from "../jobs/secrets/gate.ts";
import { knownSecrets, placesIn, type SecretPlaces } from "../jobs/secrets/known.ts";
import { messagesOf } from "../proof/finding.ts";
import { PROVIDER_KEYS } from "../system/environment.ts";
import { some } from "../text/phrases.ts";
import { createRedact, hideAll, SECRET_SHAPES } from "../text/redact.ts";

/** A search of a very large repository is given up. More is hidden then, and never less. */
const SEARCH_MS = 10_000;

/** Has a process that only looks hide all that a run hides. */
export async function learnSecrets(workspace: Workspace): Promise<void> {
  await hideSecrets(workspace, await usersPlaces(workspace));
}

/** Tells the workspace of the secrets in `places`, and of those that a tracked file makes public. */
export async function hideSecrets(workspace: Workspace, places: SecretPlaces): Promise<void> {
  const { git } = workspace.repository;
  const secrets = knownSecrets(workspace, places);
  const patterns = [...SECRET_SHAPES, ...secrets.map(({ value }) => value.replace(/[\\^$.*+?()[{|]/g, "\\$&"))];
  const args = ["grep", "-I", "-h", "-o", "-E", "--no-color", "--no-recurse-submodules", "-f", "-", "HEAD"];
  const { stdout } = await git.attempt(args, { input: patterns.join("\n"), timeoutMs: SEARCH_MS, maxBytes: 1 << 20 });
  workspace.hide({ secrets, keyNames: places.keyNames, tracked: stdout.toString() });
}

/** Has the workspace hide what the gate takes for a secret in patches of work that began at `base`. */
export async function learnSecretsIn(workspace: Workspace, patches: string[], base: string): Promise<void> {
  // With a sign before each of its lines, a private key would not be recognised.
  const text = patches.join("\n").replace(/^[-+ ]/gm, "");
  workspace.hideFound(await new SecretGate(workspace.repository.git, []).valuesIn(text, [base]));
  // What a change takes out was no example, although the base holds it.
  const removed = patches.flatMap((patch) => patch.match(/(?<=^-).*/gm) ?? []);
  workspace.hideFound(await secretsIn(workspace, removed.join("\n")));
}

/** A person's words, as far as they may go into a name that is pushed. */
export async function withoutSecrets(workspace: Workspace, text: string): Promise<string> {
  return createRedact([])(hideAll(await secretsIn(workspace, text), text)).replaceAll("[redacted]", "");
}

/** All that is known or looks like a secret, whether or not it is committed. */
async function secretsIn(workspace: Workspace, text: string): Promise<string[]> {
  if (!text) return [];
  const known = knownSecrets(workspace, await usersPlaces(workspace));
  return new SecretGate(workspace.repository.git, known).valuesIn(text, []);
}

/** The gate, for a command that has no coder to send a finding to. */
export async function refuseSecrets(workspace: Workspace, commit: string, bases: string[], fix: string): Promise<void> {
  const gate = new SecretGate(workspace.repository.git, knownSecrets(workspace, await usersPlaces(workspace)));
  const findings = await gate.judge([commit], bases);
  if (findings.length > 0) throw new PawlError("SECRET", `The change ${some(messagesOf(findings), 5)}. ${fix}`);
}

/** A broken pawl.toml does not keep anyone from looking. */
async function usersPlaces(workspace: Workspace): Promise<SecretPlaces> {
  try {
    return await placesIn(workspace, loadConfig(workspace.repository.root));
  } catch (error) {
    if (!(error instanceof PawlError)) throw error;
    return { keyNames: PROVIDER_KEYS, paths: [".env"] };
  }
}
