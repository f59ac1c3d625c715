import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PROJECT, planOf, sandbox } from "../support/sandbox.js";
import { freePort, said } from "./cluster.js";
import { BUILD, hold, holder, withServer } from "./scenario.js";

const setUp = withServer({ durable: true });
const plain = (config) => sandbox({ files: { "feature.md": planOf([]) }, config, agent: {} });

test("with no worker a run says so, gives up in the end, and carries on once there is one", async () => {
  const { box, cluster } = setUp({ temporal: { wait_minutes: 0.01 } });

  const first = await cluster.start("run", "feature.md").done;
  expect((await box.pawl("status", "feature")).stdout).toContain("To carry on: pawl run feature");
  box.configure({ temporal: { task_queue: cluster.queue, wait_minutes: 10 } });
  const second = cluster.start("run", "feature.md");
  await said(second, "no worker serves");
  await cluster.startWorker("late");

  expect(first).toMatchObject({ code: 1, issues: [{ code: "NO_WORKER" }] });
  expect(first.issues[0].message).toContain(`pawl worker --temporal ${cluster.server.address}`);
  expect(await second.done).toMatchObject({ code: 0, data: { steps: [{ attempts: 1, proven: true }] } });
  expect(box.calls("coder")).toHaveLength(1);
  expect(cluster.remoteRefs()).toEqual(["refs/heads/main"]);
});

test("a run outlasts a server that is killed and started again", async () => {
  const { box, cluster, server } = setUp({
    agent: { coder: `${hold("coder")}; ${BUILD}` },
    temporal: { heartbeat_seconds: 600 },
  });
  await cluster.startWorker("a");
  const running = cluster.start("run", "feature.md");
  const { release } = await holder(box, "coder");

  await server.kill();
  await said(running, "does not answer");
  await server.start();
  release();

  const run = await running.done;
  expect(run, run.stderr).toMatchObject({ code: 0, data: { state: "complete" } });
  expect(box.calls("coder")).toHaveLength(1);
});

test("while the server is gone, a run gives up and a worker can be stopped, and neither loses work", async () => {
  const coder = `if [ ! -e "$OUT/coder" ]; then echo half > draft; ${hold("coder")}; fi; ${BUILD}`;
  const { box, cluster, server } = setUp({ agent: { coder }, temporal: { wait_minutes: 0.2 } });
  const worker = await cluster.startWorker("a");
  const running = cluster.start("run", "feature.md");
  await holder(box, "coder");

  await server.kill();
  const first = await running.done;
  worker.child.kill("SIGTERM");
  const stopped = await worker.done;
  await server.start();
  await cluster.startWorker("b");
  const second = await cluster.start("run", "feature.md").done;

  expect(first).toMatchObject({ code: 1, issues: [{ code: "NO_SERVER" }] });
  expect(stopped, stopped.stderr).toMatchObject({ code: 0 });
  expect(second, second.stderr).toMatchObject({ code: 0, data: { steps: [{ attempts: 1 }] } });
  expect(box.refs("refs/pawl").flatMap((ref) => box.files(ref))).toContain("draft");
  expect(cluster.remoteRefs()).toEqual(["refs/heads/main"]);
});

test("with no server, a run and a worker say so, and the task can still be run here", async () => {
  const box = plain();
  const address = `127.0.0.1:${await freePort()}`;

  for (const command of [["run", "feature.md"], ["worker"]]) {
    const { code, issues } = await box.json(...command, "--temporal", address);
    expect(code).toBe(1);
    expect(issues[0].code).toBe("NO_SERVER");
    expect(issues[0].message).toContain(address);
  }
  expect(box.calls()).toEqual([]);
  expect(await box.json("run", "feature.md", "--reset-flags")).toMatchObject({ code: 0, data: { remote_jobs: [] } });
});

test("settings that cannot work are named before any job starts", async () => {
  const { box, server } = setUp();
  const { address } = server;
  const cases = [
    [{ address: `http://${address}` }, 2, "is not a host and a port"],
    [{ address, namespace: "nowhere" }, 1, "nowhere"],
    [{ address, remote: "elsewhere" }, 1, 'the remote "elsewhere"'],
    [{ address, api_key_env: "MY_KEY" }, 1, "MY_KEY"],
    [{ address, tls_ca_file: "ca.pem" }, 1, "no file ca.pem"],
    [{ address, tls_cert_file: "feature.md" }, 1, "go together"],
    [{ address, tls: true }, 1, "cannot be used"],
  ];
  for (const [temporal, code, words] of cases) {
    box.configure({ temporal });
    const run = await box.json("run", "feature.md");
    expect(run.code).toEqual(code);
    expect(run.issues[0]?.message).toContain(words);
  }
  expect(box.calls()).toEqual([]);
  expect(await plain().json("worker")).toMatchObject({ code: 2, issues: [{ code: "USAGE" }] });
});

test("a mistyped address makes no task", async () => {
  const box = plain();

  const run = await box.json("run", "feature.md", "--temporal", "not an address");

  expect(run.code).toBe(2);
  expect(box.refs("refs/heads")).toEqual(["refs/heads/main"]);
  expect((await box.json("status")).data.tasks).toEqual([]);
});

test("a clone has one worker", async () => {
  const { cluster, server } = setUp();
  await cluster.startWorker("a");

  const second = await cluster.machine("a").json("worker", "--temporal", server.address);

  expect(second).toMatchObject({ code: 1, issues: [{ code: "WORKER_RUNNING" }] });
});

test("an installed Pawl says how to get the package, and finds it once it is beside it or in the project", async () => {
  const address = `127.0.0.1:${await freePort()}`;
  const messageWith = (linkAt) => {
    const box = plain();
    const installed = join(box.top, "lib/node_modules/pawl");
    for (const name of ["dist", "package.json"])
      cpSync(join(PROJECT, name), join(installed, name), { recursive: true });
    symlinkSync(join(PROJECT, "node_modules"), join(installed, "node_modules"));
    if (linkAt) {
      mkdirSync(join(box.top, linkAt), { recursive: true });
      symlinkSync(join(PROJECT, "packages/temporal"), join(box.top, linkAt, "pawl-temporal"));
    }
    const args = [join(installed, "dist/pawl.cjs"), "worker", "--temporal", address];
    return spawnSync(process.execPath, args, { cwd: box.root, env: box.env, encoding: "utf8" }).stderr;
  };

  expect(messageWith(null)).toMatch(/optional package pawl-temporal.*npm install --global \.\/packages\/temporal/);
  expect(messageWith("lib/node_modules")).toContain("The Temporal server");
  expect(messageWith("repo/node_modules")).toContain("The Temporal server");
});
