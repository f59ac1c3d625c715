import { mayEdit } from "../../roles/roles.ts";
import { oneLine } from "../../text/inert.ts";
import { type Agent, type AgentOutcome, type AgentRequest, outage } from "../agent.ts";
import { createLoopPolicy } from "../loop-guard.ts";
import { isOverflow } from "./client-error.ts";
import { Conversation } from "./conversation.ts";
import { describeAllowed, Permissions } from "./permissions.ts";
import { watchForStrayFiles } from "./stray-files.ts";
import { type Ending, Turn } from "./turn.ts";

/** What differs from one coding client to the next. */
export interface Client {
  /** How a user signs it in. */
  login: string;
  /** Whether a conversation can go on in another worktree, with no way of writing to the one that it began in. */
  movable: boolean;
  /** Whether a coder may run only the everyday commands and those in `allow`. */
  listsCommands: boolean;
  /** Starts the client, and tells the turn what it does. */
  run(turn: Turn): Promise<Ending>;
}

export function clientAgent(client: Client): Agent {
  return async (request) => {
    try {
      const removeStrayFiles = watchForStrayFiles(request.cwd);
      const outcome = await converse(client, request);
      removeStrayFiles();
      return outcome;
    } catch (error) {
      return { kind: "failed", reason: `it could not be run: ${error}` };
    }
  };
}

/**
 * Gives the client its prompt, in the step's earlier conversation if it can. A nudge is one more turn of the same
 * conversation. This ends: the loop policy nudges once, and only a turn that resumes can fail to.
 */
async function converse(client: Client, request: AgentRequest): Promise<AgentOutcome> {
  const watchForLoops = createLoopPolicy();
  const permissions = new Permissions(request);
  let { conversation, moved } = takeUp(client, request);
  let nudge = "";
  const task = taskOf(client, request);
  for (;;) {
    const resumes = conversation.id !== null;
    const prompt = (resumes && nudge) || [...task, resumes ? moved : nudge].filter(Boolean).join("\n\n");
    const turn = new Turn({ request, prompt, conversation, permissions, login: client.login, watchForLoops });
    const ending = await client.run(turn);
    if (request.signal.aborted) return { kind: "failed", reason: "it was interrupted" };
    if (ending.kind === "looping") {
      nudge = ending.nudge;
    } else if (ending.kind === "failed" && wasNotResumed(resumes, turn)) {
      request.onActivity({
        type: "text",
        text: `The conversation could not be resumed, so a new one begins: ${ending.reason}`,
      });
      conversation = new Conversation(request.cwd);
    } else return outcomeOf(ending, turn, { conversation, permissions });
  }
}

function taskOf({ listsCommands }: Client, { prompt, role, runsCommands, allow }: AgentRequest): string[] {
  return listsCommands && (runsCommands || role === "coder") ? [prompt, describeAllowed(allow)] : [prompt];
}

/** The conversation to go on with, and what to tell it if its worktree is now another. */
function takeUp(client: Client, { session, cwd }: AgentRequest): { conversation: Conversation; moved: string } {
  const earlier = Conversation.fromSession(session);
  if (!earlier || (earlier.cwd !== cwd && !client.movable)) return { conversation: new Conversation(cwd), moved: "" };
  const moved = earlier.cwd === cwd ? "" : `Your worktree is now ${cwd}. Use no path under ${earlier.cwd}.`;
  earlier.cwd = cwd;
  return { conversation: earlier, moved };
}

function wasNotResumed(resumes: boolean, { progressed, stopped }: Turn): boolean {
  return resumes && !progressed && !stopped;
}

function outcomeOf(
  ending: AgentOutcome,
  turn: Turn,
  { conversation, permissions }: { conversation: Conversation; permissions: Permissions },
): AgentOutcome {
  if (ending.kind === "failed" && !turn.progressed && !isOverflow(ending.reason)) {
    // The model has done nothing yet, so whatever the words are, this is not its fault.
    const said = ending.detail?.trim().split("\n").at(-1) ?? "";
    return outage(ending.reason.includes(said) ? ending.reason : oneLine(`${ending.reason}: ${said}`, 400));
  }
  const session = conversation.toSession();
  if (ending.kind === "failed") return { ...ending, session };
  if (ending.kind !== "finished") return ending;
  const refusals = mayEdit(turn.request.role) && { refused: [...permissions.refused], denied: [...permissions.denied] };
  return { ...ending, session, ...refusals };
}
