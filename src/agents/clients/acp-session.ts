import type * as acp from "@agentclientprotocol/sdk";
import { type AcpSettings, effortFor } from "../settings.ts";
import { clientErrorOf } from "./acp-responses.ts";
import type { Turn } from "./turn.ts";

/** Begins or resumes a session, with the model and the effort of the settings. Gives its id, or null if the model is refused. */
export async function openSession(
  agent: acp.ClientContext,
  can: acp.AgentCapabilities,
  turn: Turn,
  settings: AcpSettings,
): Promise<string | null> {
  const { sessionId, configOptions } = await beginOrResume(agent, can, turn);
  let options = configOptions ?? [];
  /** False if the agent has no such option. A model brings its own options. */
  const choose = async (category: string, value: string) => {
    const configId = options.find((option) => option.category === category)?.id;
    if (configId)
      options = (await agent.request("session/set_config_option", { sessionId, configId, value }))?.configOptions ?? [];
    return configId !== undefined;
  };
  const { model } = settings;
  try {
    // Older agents have a method for it instead.
    if (model && !(await choose("model", model)))
      await agent.request("session/set_model", { sessionId, modelId: model });
  } catch (error) {
    const reason = `it refused the model "${model}" (${clientErrorOf(error).message}). Check \`model\` in pawl.toml`;
    turn.finish({ kind: "unusable", reason });
    return null;
  }
  const effort = effortFor(settings, turn.request.role);
  // A model that offers no such level keeps its own.
  if (effort) await choose("thought_level", effort).catch(() => {});
  return sessionId;
}

async function beginOrResume(
  agent: acp.ClientContext,
  can: acp.AgentCapabilities,
  { request, conversation }: Turn,
): Promise<acp.NewSessionResponse> {
  const place: acp.NewSessionRequest = { cwd: request.cwd, mcpServers: [] };
  const sessionId = conversation.id;
  if (sessionId) {
    const method = can.sessionCapabilities?.resume ? "session/resume" : "session/load";
    return { ...(await agent.request(method, { sessionId, ...place })), sessionId };
  }
  const session = await agent.request("session/new", place);
  if (can.loadSession || can.sessionCapabilities?.resume) conversation.id = session.sessionId;
  return session;
}
