// A stand-in for a coding client. Its nth start plays the nth list of moves in $OUT/moves.json, and records what it was
// given in $OUT/start-<n>.json. A move is an event to print, or one of those that `play` names.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const { OUT } = process.env;
const all = JSON.parse(readFileSync(join(OUT, "moves.json"), "utf8"));
const number = all.findIndex((_, index) => !existsSync(join(OUT, `start-${index}.json`)));
const start = { args: process.argv.slice(2), env: process.env, pids: [process.pid], input: [] };
const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const print = (text, stream = process.stdout) => new Promise((resolve) => stream.write(text, resolve));
let requestId;

/** In one step, since it may be ended at any moment. */
function save() {
  writeFileSync(join(OUT, "saving"), JSON.stringify(start));
  renameSync(join(OUT, "saving"), join(OUT, `start-${number}.json`));
}

async function readLine() {
  const { value, done } = await lines.next();
  if (!done) start.input.push(value);
  save();
  return value;
}

function play(move) {
  const moves = {
    async readAll() {
      while ((await readLine()) !== undefined);
    },
    async expect() {
      const { id, method = "response" } = JSON.parse(await readLine());
      if (method !== move.expect) throw new Error(`Expected ${move.expect}, and got ${method}`);
      if (method !== "response") requestId = id;
    },
    respond: () => print(`${JSON.stringify({ jsonrpc: "2.0", id: requestId, ...move.respond })}\n`),
    async raw() {
      for (let left = move.times ?? 1; left > 0; left--) await print(move.raw);
    },
    stderr: () => print(`${move.stderr}\n`, process.stderr),
    file: () => writeFileSync(move.file, move.content),
    sleepMs: () => sleep(move.sleepMs),
    exit: () => process.exit(move.exit),
    hang() {
      const child = spawn("sleep", ["600"], { detached: true, stdio: "inherit" });
      start.pids.push(child.pid);
      save();
      return once(child, "exit");
    },
  };
  const kind = Object.keys(moves).find((name) => move[name]);
  return kind ? moves[kind]() : print(`${JSON.stringify(move)}\n`);
}

save();
for (const move of all[number]) await play(move);
process.exit();
