import { once } from "node:events";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { findTool, planOf, sandbox } from "../support/sandbox.js";
import { GitHub, HOST } from "./github.js";

if (!findTool("gh")) throw new Error("These tests need the GitHub CLI. Put `gh` on PATH.");

export const says = (result) => `result '${JSON.stringify(result)}'`;

/**
 * A user's clone of acme/app, whose `gh` and `git` reach only a stand-in for GitHub. `coders` are shell snippets by
 * step, and any other step writes `<step>.txt`.
 */
export async function team({ files, config, coders = {}, roles, plan = planOf([]), tools = [] } = {}) {
  const cases = Object.entries(coders).map(([step, snippet]) => `${step}) ${snippet};;`);
  const box = sandbox({
    files: { "feature.md": plan, "app.txt": "one\n", ...files },
    config: {
      checks: ["test ! -e broken"],
      roles: { "final-reviewer": [], gardener: [] },
      github: { poll_seconds: 0.1 },
      ...config,
    },
    agent: {
      coder: `case "$PAWL_STEP" in ${cases.join(" ")} *) echo "$PAWL_TASK" > "$PAWL_TASK-$PAWL_STEP.txt";; esac`,
      ...roles,
    },
    tools: ["gh", ...tools],
  });
  const folder = join(box.top, "hub");
  const socket = join(box.top, "hub.sock");
  const offline = 'if [ -e "$OUT/offline" ]; then echo "ssh: Could not resolve hostname" >&2; exit 255; fi';
  Object.assign(box.env, {
    GH_HOST: HOST,
    GH_TOKEN: "made-up-token",
    GH_TELEMETRY: "false",
    DO_NOT_TRACK: "1",
    GIT_SSH: box.script("ssh-to-hub", `${offline}\ncd '${folder}' && eval "git \${2#git-}"`, box.top),
    GIT_SSH_VARIANT: "simple",
  });
  box.write({ ".config/gh/config.yml": `version: "1"\nhttp_unix_socket: ${socket}\n` }, box.env.HOME);
  const hub = new GitHub(folder, box.env);
  await once(hub.server.listen(socket), "listening");
  onTestFinished(() => void hub.server.close());

  const addRemote = (name, owner) => {
    box.git("init", "--quiet", "--bare", "--initial-branch", "main", join(folder, owner, "app.git"));
    box.git("remote", "add", name, `git@${HOST}:${owner}/app.git`);
    box.git("push", "--quiet", name, "main");
  };
  addRemote("origin", "acme");
  box.git("branch", "--set-upstream-to", "origin/main");

  /** A colleague commits in a clone of their own, and pushes. Gives the commit. */
  let clones = 0;
  const colleague = (branch, changes, ...commitFlags) => {
    const clone = join(box.top, `colleague-${++clones}`);
    box.git("clone", "--quiet", "--branch", branch, join(folder, "acme/app.git"), clone);
    box.write(changes, clone);
    box.git("-C", clone, "add", "--all");
    box.git("-C", clone, "commit", "--quiet", ...(commitFlags.length > 0 ? commitFlags : ["-m", "By a colleague"]));
    box.git("-C", clone, "push", "--quiet", "--force");
    return box.git("-C", clone, "rev-parse", "HEAD");
  };
  const follow = (...flags) => box.json("follow", "feature", "--once", ...flags);
  return { box, hub, addRemote, colleague, follow };
}

/** A team for whom feature.md has been built, and is an open pull request. */
export async function teamWithPull(options) {
  const made = await team(options);
  const { code, stderr, stdout } = await made.box.json("run", "feature.md", "--pr");
  if (code !== 0) throw new Error(stderr + stdout);
  return { ...made, pull: made.hub.pulls[0] };
}

/** What Pawl has posted, among the comments of a thread or a pull request. */
export function repliesIn({ said }) {
  return said.flatMap(({ body }) => /^([\s\S]*)\n\n<!-- pawl:reply \w+ -->$/.exec(body)?.[1] ?? []);
}

export const waitingFor = ({ data }) => data.pull_request_status.waiting_for;
