import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { isAlive, PROJECT, project } from "../support/sandbox.js";

/** A child with no tag in its environment. It gives its id once it runs. */
const CHILD = `env -i /bin/sh -c 'echo $$ > "$0.new"; "$1" "$0.new" "$0"; exec "$2" 600' "$OUT/child" "$(command -v mv)" "$(command -v sleep)" &
  until [ -e "$OUT/child" ]; do sleep 0.05; done`;

describe.each(["refused", "allowed"])("with no /proc, and ps %s", (PS) => {
  const start = (box) =>
    box.start(["run", "feature.md"], { node: ["--import", join(PROJECT, "test/support/like-macos.js")], env: { PS } });

  test("what a coder leaves running ends with its job", async () => {
    const box = project({ coder: `${CHILD}; touch work` });

    expect((await start(box).done).code).toBe(0);
    expect(isAlive(await box.signal("child"))).toBe(false);
  });

  test("Ctrl-C ends a coder that hangs, and its child", async () => {
    const box = project({ coder: `${CHILD}; sleep 600` });
    const run = start(box);
    const child = await box.signal("child");

    run.child.kill("SIGINT");

    expect((await run.done).code).toBe(130);
    expect(isAlive(child)).toBe(false);
  });
});
