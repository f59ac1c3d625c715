import * as z from "zod";
import { type Preparing, prepareNext } from "../../api/pull-prepare.ts";
import { clip } from "../../text/clip.ts";
import { some } from "../../text/phrases.ts";
import { slug } from "../arguments.ts";
import { type Answer, tool } from "../tool.ts";
import { answerTo } from "./work.ts";

const REQUIREMENTS_ADVICE =
  "Say what is to be true afterwards, what is out of scope, and how one would tell that it works.";
const PLAN_ADVICE = `Split the work into steps that can each pass the checks, in this form:

## Step 1: Add the module
- [ ] Export \`greet(name)\` from \`greet.js\`

## Step 2: Add the command
**Depends on:** #step-1
**Tasks:**
- [ ] Print the greeting
**Checkpoint:**
- [ ] \`node cli.js Ada\` succeeds`;

export const nextPrepare = tool({
  name: "next_prepare",
  description:
    "Get a roadmap item ready. It needs requirements.md and implementation-plan.md in todos/<slug>/. Once both exist, this marks it ready and answers PREPARED.",
  input: z.object({
    slug: slug.optional(),
    hitl: z
      .boolean()
      .default(true)
      .describe("True: you write what is missing, with the user. False: the refiner and the planner do"),
  }),
  async run({ slug, hitl }, call) {
    const next = await prepareNext(call, slug, hitl);
    switch (next.kind) {
      case "choose":
        return choosing(next.pending.slice(0, 50));
      case "write":
        return guiding(next);
      case "prepared": {
        const { item } = next;
        const waits = item.blocked ? ` It waits for ${some(item.waits_for)}.` : "";
        const message = `${item.slug} is ${item.state.replace("_", " ")}.${waits}`;
        return {
          status: "PREPARED",
          message,
          next: "Call next_work, or next_prepare for another item.",
          data: { item },
        };
      }
      case "wait":
        return answerTo(next, `Call next_prepare again with slug "${next.tasks[0]?.name}" and hitl false.`);
      default:
        return answerTo(next);
    }
  },
});

function choosing(pending: string[]): Answer {
  if (pending.length === 0)
    return { status: "OK", message: "No item is pending.", next: "Call next_work, or add_item.", data: { pending } };
  const message = `Choose with the user which item to prepare. Pending: ${pending.join(", ")}.`;
  return { status: "OK", message, next: "Call next_prepare with its slug.", data: { pending } };
}

function guiding({ item, write, missing, isPlan }: Extract<Preparing, { kind: "write" }>): Answer {
  const note = item.description && `\n\nThe roadmap says: ${clip(item.description, 2000)}`;
  return {
    status: "OK",
    message: `Write ${missing[0]} with the user. ${isPlan ? PLAN_ADVICE : REQUIREMENTS_ADVICE}${note}`,
    next: `Call next_prepare again with slug "${item.slug}".`,
    data: { item, write, missing },
  };
}
