import { spawn } from "node:child_process";

/** Keeps a Mac from idle sleep until the function that it gives is called, or this process ends. A closed lid still sleeps. */
export function stayAwake(env: NodeJS.ProcessEnv): () => void {
  if (process.platform !== "darwin") return () => {};
  const child = spawn("caffeinate", ["-i", "-w", String(process.pid)], { env: { PATH: env.PATH }, stdio: "ignore" });
  child.on("error", () => {}).unref();
  return () => void (child.pid && child.kill());
}
