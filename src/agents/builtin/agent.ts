import { messageOf } from "../../errors.ts";
import { clip } from "../../text/clip.ts";
import type { Agent, AgentOutcome, AgentRequest } from "../agent.ts";
import { effortFor } from "../settings.ts";
import { Conversation } from "./conversation.ts";
import { runLoop } from "./loop.ts";
import { modelInfo } from "./model/catalog.ts";
import { type Settings, textEndpoint, visionEndpoint } from "./model/endpoint.ts";
import { modelsFor } from "./model/model.ts";
import { phaseOf } from "./phases.ts";
import system from "./prompts/system.md";
import { createToolContext, type ToolContext } from "./tools/context.ts";
import { readInside } from "./tools/paths.ts";
import { createToolbox } from "./tools/toolbox.ts";
import { Vision } from "./vision.ts";

const GUIDES = ["AGENTS.md", "CLAUDE.md"];

/** Pawl's own coding agent, for anyone with an API key or a local model. */
export function create(settings: Settings): Agent {
  return (request) =>
    work(settings, request).catch((error) => ({ kind: "failed", reason: `it broke down: ${messageOf(error)}` }));
}

async function work(settings: Settings, request: AgentRequest): Promise<AgentOutcome> {
  const phase = phaseOf(request);
  const endpoint = textEndpoint(settings, settings.models?.[request.role] ?? settings.model, request.env);
  if ("fault" in endpoint) return { kind: "unusable", reason: endpoint.fault };
  const { whyNoSandbox } = request.boundary;
  if (settings.sandbox && whyNoSandbox && phase.tools.includes("bash"))
    return { kind: "unusable", reason: `pawl.toml asks for a sandbox, and ${whyNoSandbox}` };

  const open = modelsFor(request);
  const model = open(endpoint, modelInfo(endpoint, settings), effortFor(settings, request.role));
  const visionAt = settings.vision_model ? visionEndpoint(settings, settings.vision_model, request.env) : null;
  const describer = visionAt && "url" in visionAt ? open(visionAt, modelInfo(visionAt, {})) : visionAt;
  const vision = new Vision(request, model.info.sees ? "unneeded" : describer);
  const images = await vision.attached();
  if ("kind" in images) return images;

  const context = createToolContext(request, {
    confinement: settings.sandbox === false ? null : request.commands.confinement,
    vision,
    hosts: settings.fetch,
    model,
  });
  const toolbox = createToolbox(
    phase.tools.filter((name) => (name === "fetch" || name === "web_search" ? settings[name] : true)),
    context,
  );
  const conversation = new Conversation(
    {
      system: [system, phase.prompt, guideOf(context)].join("\n").trim(),
      tools: toolbox.specs,
      task: [{ type: "text", text: context.hideKeys(request.prompt) }, ...images],
    },
    model.info,
    context.outputs.keep,
  );
  return runLoop({ request, model, conversation, toolbox, maxTurns: settings.max_turns ?? phase.maxTurns });
}

/** The repository's own instructions. They are read once, so the system prompt stays the same if they are edited. */
function guideOf({ root, outputs, hideKeys }: ToolContext): string {
  for (const name of GUIDES) {
    const text = readInside(root, name)?.trim();
    if (text)
      return `The repository's ${name} follows. Where it conflicts with your job, your job wins.\n\n${clip(hideKeys(text), outputs.maxChars)}`;
  }
  return "";
}
