import type { AgentOutcome, AgentRequest } from "../agent.ts";
import { createLoopPolicy } from "../loop-guard.ts";
import { resultFromText } from "../reply.ts";
import type { Conversation, Turn } from "./conversation.ts";
import type { Model, Unfinished } from "./model/model.ts";
import type { Reply } from "./model/stream.ts";
import type { Toolbox } from "./tools/toolbox.ts";

export interface Job {
  request: AgentRequest;
  model: Model;
  conversation: Conversation;
  toolbox: Toolbox;
  maxTurns: number;
}

/** How many replies in a row may neither finish nor make a whole call. */
const MOST_IDLE_REPLIES = 3;
/** How many turns before the limit the model is told of it. */
const LAST_TURNS = 3;

const CUT_SHORT =
  "Your reply was cut off at the output limit. Give all of it again, shorter, or work in smaller pieces.";
const UNFINISHED = "Your reply neither called a tool nor came to an end. Call a tool, or give your final result.";
/** llama.cpp, for one, drops the tools without a word. */
const NO_TOOLS =
  "the coder's model called no tool. If it runs on your own server, check that its chat template supports tools";
const NEARLY_OUT = `You have ${LAST_TURNS} turns left. Finish now with what you have, and give your final result.`;

/** Runs turns until the model means to stop. Every other ending is a failure, or a wait. */
export async function runLoop(job: Job): Promise<AgentOutcome> {
  const { request, conversation, maxTurns } = job;
  const advise = createLoopPolicy();
  let idle = 0;
  let hasCalled = false;
  for (let left = maxTurns - 1; left >= 0; left--) {
    const reply = await nextReply(job);
    if (reply.kind !== "reply") return reply;
    idle = reply.calls.some(({ whole }) => whole) ? 0 : idle + 1;
    const ending = endingOf(reply, request, { idle, hasCalled });
    if (ending) return ending;
    hasCalled ||= reply.calls.length > 0;
    const turn = await runCalls(reply, job, advise);
    if ("kind" in turn) return turn;
    turn.followUp.push(...remindersAfter(reply, left).map((text) => ({ type: "text" as const, text })));
    conversation.add(turn);
  }
  return { kind: "failed", reason: `it had not finished after ${maxTurns} turns (max_turns)` };
}

async function nextReply({ request, model, conversation }: Job): Promise<Reply | Unfinished> {
  for (let compacted = conversation.makeRoom(); ; compacted = true) {
    if (compacted) request.onActivity({ type: "text", text: "The context was compacted." });
    const answer = await model.ask(conversation.prompt);
    if (answer.kind !== "overflow") return answer;
    if (!conversation.shrink())
      return {
        kind: "failed",
        reason: `the prompt does not fit the model's context (${answer.reason}). Give the server a larger one, or use another model`,
      };
  }
}

/** Calls run in the order given, since a later one may need what an earlier one wrote. */
async function runCalls(
  reply: Reply,
  { request, toolbox }: Job,
  advise: ReturnType<typeof createLoopPolicy>,
): Promise<Turn | Unfinished> {
  const turn: Turn = { reply, results: [], followUp: [] };
  let nudged = false;
  for (const call of reply.calls) {
    if (request.signal.aborted) return { kind: "failed", reason: "it was interrupted" };
    const { text, error = false, edits = false, shown = [] } = await toolbox.run(call);
    request.onActivity({ type: "tool", tool: call.name, input: describeInput(call.input), output: text, error });
    turn.results.push({ call, text, error });
    turn.followUp.push(...shown);
    // The rest of a reply was written before the model could read the nudge.
    if (nudged) continue;
    const advice = advise({ tool: call.name, input: call.input, output: text, error: error && !edits, edits });
    if (advice?.action === "stop")
      return { kind: "failed", reason: advice.reason, detail: `${call.name} ${describeInput(call.input)}\n${text}` };
    if (advice) {
      nudged = true;
      request.onActivity({ type: "warning", text: `the agent is in a loop, and was told so: ${advice.reason}` });
      turn.followUp.push({ type: "text", text: advice.message });
    }
  }
  return turn;
}

/** The arguments that say what a call is about, without the bulk of a write. */
function describeInput(input: unknown): string {
  if (!input || typeof input !== "object") return String(input);
  const named = Object.entries(input).filter(([key, value]) => typeof value === "string" && key !== "content");
  return named.map(([, value]) => value).join(" ");
}

/** Passes a reply's words on, and gives the outcome if the work ends with it. `idle` counts this reply too. */
function endingOf(
  { text, finish, calls }: Reply,
  request: Job["request"],
  past: { idle: number; hasCalled: boolean },
): AgentOutcome | null {
  if (text.trim()) request.onActivity({ type: "text", text });
  if (finish === "content-filter")
    return { kind: "failed", reason: "the provider's content filter stopped the reply", detail: text };
  if (finish === "stop" && calls.length === 0) {
    if (request.role === "coder" && !past.hasCalled) request.onActivity({ type: "warning", text: NO_TOOLS });
    return { kind: "finished", result: resultFromText(request.role, text) };
  }
  if (past.idle <= MOST_IDLE_REPLIES) return null;
  const why = finish === "length" ? "were cut off at the output limit (max_output_tokens)" : "came to nothing";
  return { kind: "failed", reason: `${past.idle} replies in a row ${why}`, detail: text };
}

function remindersAfter({ calls, finish }: Reply, turnsLeft: number): string[] {
  const goOn = finish === "length" ? CUT_SHORT : UNFINISHED;
  return [...(calls.length === 0 ? [goOn] : []), ...(turnsLeft === LAST_TURNS ? [NEARLY_OUT] : [])];
}
