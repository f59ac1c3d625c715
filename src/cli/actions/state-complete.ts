import { type Completing, complete } from "../../modes/self-driven/complete.ts";
import { refuseDrift } from "../../modes/self-driven/open.ts";
import type { Reply } from "../reply.ts";
import { describeCompletion, type OwnerFlags, openAs, replyAbout } from "../state-reply.ts";

type Flags = OwnerFlags & Completing & { allowDrift?: boolean };

export async function completeStep(plan: string, step: string, flags: Flags): Promise<Reply> {
  const { open, caller } = await openAs(plan, flags);
  if (!flags.allowDrift) refuseDrift(open);
  const completed = await complete(open, step, caller, flags);
  const data = {
    anchor: completed.anchor,
    completed: true,
    forced: Boolean(flags.force),
    commit_hash: completed.commit,
    all_steps_completed: completed.allStepsCompleted,
  };
  return replyAbout(open, data, describeCompletion(open, completed));
}
