import { planOf } from "../../support/sandbox.js";
import { clientSandbox } from "./harness.js";

export const NAMES = ["claude", "codex", "gemini", "opencode"];

/**
 * A plan of one step that a real client builds, with no other role unless `roles` names it. `replies(client, request)`
 * gives the model's replies to a prompt, in order.
 */
export function oneStep(name, replies, { roles, files, tools, ...config } = {}) {
  return clientSandbox([name], (request, client) => replies(client, request)[request.turn], {
    files: { "feature.md": planOf([]), ...files },
    tools,
    config: {
      checks: ["true"],
      ...config,
      roles: { default: [name], reviewer: [], "final-reviewer": [], gardener: [], ...roles },
    },
  });
}

export const build = (client) => [client.write("part.txt", "built\n"), client.result({ summary: "Built it" })];

export async function warningsOf(box) {
  const { data } = await box.json("log", "feature");
  const warnings = data.events.filter(({ type }) => type === "warning").map(({ message }) => message);
  // A client's default model may be newer than the price list, and these checks are no test runners.
  return warnings.filter((message) => !/is counted at a high one|no test was seen to run/.test(message));
}
