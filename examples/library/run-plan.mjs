// Runs a plan in the current repository and merges it: node run-plan.mjs feature.md
import { open, readPlan } from "pawl";

const [plan] = process.argv.slice(2);
console.log(`${plan} has ${readPlan(plan).steps.length} steps.`);

const pawl = await open({ cwd: process.cwd() });
try {
  const task = await pawl.run(plan, {
    merge: true,
    signal: AbortSignal.timeout(8 * 60 * 60 * 1000),
    onEvent: ({ type, step, message }) => type === "LANDED" && console.log(`${step} ${message}`),
  });
  for (const { message, commands } of task.decisions) console.log(`Needs you: ${message}. Try: ${commands[0]}`);
  console.log(task.merged ? `Merged, for $${task.usage.cost_usd}.` : `Stopped while ${task.state}.`);
} finally {
  await pawl.close();
}
