import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { createApp } from "../app.js";
import { AppError, invalid } from "../lib/errors.js";
import { COMMANDS, OPTIONS } from "./commands.js";

function openApp({ DEPOT_HOME: home = ".", DEPOT_TODAY: today }) {
  return createApp({
    file: join(home, "depot.json"),
    today: today ? () => today : undefined,
    mailer: { send: (mail) => appendFileSync(join(home, "mail.jsonl"), `${JSON.stringify(mail)}\n`) },
  });
}

function parse(args) {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    throw invalid(error.message);
  }
}

function help() {
  return Object.entries(COMMANDS)
    .map(([name, { usage }]) => `depot ${name} ${usage}`.trim())
    .join("\n");
}

function execute([name = "help", ...args], env) {
  if (name === "help") return help();
  if (!Object.hasOwn(COMMANDS, name)) throw invalid(`Unknown command: ${name}`);
  const command = COMMANDS[name];
  const { positionals, values } = parse(args);
  const app = openApp(env);
  const result = command.run(app, positionals, values, env);
  if (command.changes) app.outbox.deliver();
  return typeof result === "string" ? result : JSON.stringify(result, null, 2);
}

export function main(args, env) {
  try {
    return { status: 0, stdout: `${execute(args, env)}\n`, stderr: "" };
  } catch (error) {
    if (!(error instanceof AppError)) throw error;
    return { status: 1, stdout: "", stderr: `${error.message}\n` };
  }
}
