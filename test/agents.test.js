import { expect, test, vi } from "vitest";
import { stayAwake } from "../src/system/stay-awake.ts";
import { connect } from "./mcp/support.js";
import { project } from "./roadmap/support.js";
import { isAlive, planOf, sandbox, until } from "./support/sandbox.js";

const ONE_STEP = { "feature.md": planOf([]) };

test("after a reviewer fails, the next agent is asked, even the one that wrote the change", async () => {
  const box = sandbox({ files: ONE_STEP, config: { checks: ["true"] } });
  const broken = box.agent({ reviewer: "exit 1", "final-reviewer": "echo garbled" }, "broken");
  box.configure({ agents: { good: box.agent({}, "good"), broken }, roles: { "final-reviewer": ["broken", "good"] } });

  const run = await box.json("run", "feature.md");

  expect(run.code, run.stderr).toBe(0);
  for (const role of ["reviewer", "final-reviewer"])
    expect(
      box.calls(role).map(({ agent }) => agent),
      role,
    ).toEqual(["broken", "good"]);
});

test("a client that is down at first is waited for, and spends no attempt", async () => {
  const roles = { reviewer: [], "final-reviewer": [], gardener: [] };
  const box = sandbox({ files: ONE_STEP, config: { checks: ["true"], limits: { attempts: 1 }, roles } });
  box.script(
    "codex",
    `if mkdir "$OUT/down"; then echo '{"type":"turn.failed","error":{"message":"Gremlins"}}'; exit 1; fi
    touch part.txt; echo '{"type":"turn.completed"}'`,
  );

  const run = await box.json("run", "feature.md");

  expect(run, run.stderr).toMatchObject({ code: 0, data: { steps: [{ attempts: 1 }] } });
  expect(run.stderr).toMatch(/codex is unavailable until .*Gremlins/);
});

test("what a coder was refused reaches the reviewer and the decision, though it changed a file", async () => {
  const box = sandbox({ files: ONE_STEP, agent: { reviewer: `result '{"verdict":"needs-human"}'` } });
  box.configure({ checks: ["true"], roles: { coder: ["claude"] } });
  const permission_denials = [
    { tool_name: "Bash", tool_input: { command: "terraform fmt" } },
    { tool_name: "Edit", tool_input: { file_path: ".npmrc" } },
  ];
  box.script(
    "claude",
    `touch part.txt; echo '${JSON.stringify({ type: "result", result: "Done", permission_denials })}'`,
  );

  const { data } = await box.json("run", "feature.md");

  expect(box.prompt("reviewer", "step-1")).toContain("- run `terraform fmt`\n- edit `.npmrc`");
  expect(data.decisions[0].message).toContain(
    'not allowed to run `terraform fmt`, or edit `.npmrc`; to let it, add "terraform fmt" to `allow`',
  );
});

test("a run says at the start which account will pay", async () => {
  const box = sandbox({ files: ONE_STEP, config: { checks: ["true"] } });
  for (const name of ["claude", "codex"]) box.script(name, "exit 1");

  const { issues } = await box.start(["run", "feature.md", "--dry-run", "--json"], {
    env: { ANTHROPIC_API_KEY: "made-up-key" },
  }).done;

  expect(issues.map(({ message }) => message)).toEqual([
    expect.stringMatching(/^claude is billed by use, through ANTHROPIC_API_KEY.*subscription/),
    "codex runs on its own login",
  ]);
});

test("doctor calls each agent only on request, and names the one that does not work", async () => {
  const box = sandbox({ config: { checks: ["true"] } });
  box.configure({ agents: { good: box.agent({}, "good"), broken: box.agent({ reviewer: "exit 7" }, "broken") } });

  expect({ code: (await box.pawl("doctor")).code, calls: box.calls() }).toEqual({ code: 0, calls: [] });
  const { code, data } = await box.json("doctor", "--call");

  expect(code).toBe(1);
  expect(data.checks.filter(({ name }) => name.startsWith("agent "))).toEqual([
    { name: "agent good", status: "pass", message: "it answered" },
    { name: "agent broken", status: "fail", message: "it exited with code 7" },
  ]);
});

test("a command agent and an MCP caller are told the role's effort", async () => {
  const box = project(["[.] a"]);
  const agent = box.agent({ coder: 'echo "$PAWL_EFFORT" > effort.txt' });
  box.configure({ agents: { "stand-in": { ...agent, effort: "high", efforts: { coder: "low" } } } });
  box.commit(ONE_STEP);

  await box.pawl("run", "feature.md");
  const { job } = await (await connect(box)).settled("next_work", { slug: "a" });

  expect(box.git("show", "pawl/feature:effort.txt")).toBe("low");
  expect(job).toMatchObject({ role: "coder", effort: "low" });
});

test("a Mac is kept awake until that is no longer needed", async () => {
  const box = sandbox();
  box.script("caffeinate", `echo "$$ $*" > "${box.out}/new"; mv "${box.out}/new" "${box.out}/awake"; exec sleep 600`);
  const platform = vi.spyOn(process, "platform", "get").mockReturnValue("darwin");

  const allowSleep = stayAwake(box.env);
  platform.mockRestore();
  const [pid, ...args] = (await box.signal("awake")).split(" ");
  allowSleep();

  expect(args).toEqual(["-i", "-w", String(process.pid)]);
  await until(() => !isAlive(pid));
});

test("on Windows it says at once to use WSL", async () => {
  const box = sandbox({ files: ONE_STEP, agent: {} });
  const node = ["--import", 'data:text/javascript,Object.defineProperty(process,"platform",{value:"win32"})'];

  const run = await box.start(["run", "feature.md"], { node }).done;

  expect(run).toMatchObject({ code: 1, stderr: expect.stringContaining("WSL") });
});
