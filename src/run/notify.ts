import type { Config } from "../config/config.ts";
import type { Driver } from "../engine/driver.ts";
import { follow } from "../engine/follow.ts";
import type { Workspace } from "../engine/workspace.ts";
import { hasEnded } from "../machines/states.ts";
import type { LoggedEvent } from "../store/events.ts";
import { runShell } from "../system/launch.ts";
import { oneLine } from "../text/inert.ts";
import { shellWord } from "../text/phrases.ts";

const TIMEOUT_MS = 30_000;

/**
 * Runs the user's `notify` command whenever a decision opens or the task ends, until the returned function is called.
 * The message travels in variables, so no shell reads it. A failure is only a warning.
 */
export function startNotifying(
  { repository, env, tag }: Workspace,
  driver: Driver,
  notify: Config["notify"],
): () => Promise<void> {
  if (!notify) return async () => {};
  const command = Array.isArray(notify) ? notify.map(shellWord).join(" ") : notify;
  let queue = Promise.resolve();
  const send = async ({ type, state, step, message }: LoggedEvent) => {
    const variables = {
      PAWL_EVENT: type === "decision" ? type : state,
      PAWL_TASK: driver.task.name,
      PAWL_STEP: step ?? "",
      PAWL_MESSAGE: oneLine(message, 1000),
    };
    const owner = { tag: `${tag}/job`, record: () => {} };
    const { code, output } = await runShell(command, {
      cwd: repository.root,
      env: { ...env, ...variables },
      owner,
      timeoutMs: TIMEOUT_MS,
      maxChars: 500,
    });
    if (code !== 0) driver.log({ type: "warning", message: `the notify command failed: ${oneLine(output)}` });
  };
  const stop = follow(driver, (event) => {
    const isEnd = hasEnded(event.state) && event.data.to === event.state && event.data.from !== event.state;
    if (event.type === "decision" || isEnd) queue = queue.then(() => send(event));
  });
  return () => {
    stop();
    return queue;
  };
}
