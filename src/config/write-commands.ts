import { parse } from "smol-toml";
import type { Toolchain } from "./toolchains/toolchain.ts";

export function listLine(key: string, values: string[]): string {
  return `${key} = [${values.map((value) => JSON.stringify(value)).join(", ")}]`;
}

/** The text of a pawl.toml with these lists. One that they replace stays as a comment, and so does all else. */
export function withCommands(text: string, commands: Partial<Toolchain>): string {
  const end = text.includes("\r\n") ? "\r\n" : "\n";
  const lines = text.split(/\r?\n/);
  for (const key of ["checks", "setup"] as const) {
    const values = commands[key];
    if (!values) continue;
    const line = listLine(key, values);
    const start = lines.findIndex((each, at) => startsKey(each, key) && isAtTop(lines.slice(0, at)));
    if (start < 0) {
      const example = lines.findIndex((each, at) => each.startsWith(`# ${key} =`) && isAtTop(lines.slice(0, at)));
      lines.splice(Math.max(0, example), lines[example] === `# ${line}` ? 1 : 0, line);
      continue;
    }
    const last = lines.findIndex((_, at) => at >= start && tableOf(lines.slice(start, at + 1)) !== null);
    const old = lines.slice(start, last + 1);
    if (JSON.stringify(tableOf(old)?.[key]) !== JSON.stringify(values))
      lines.splice(start, old.length, ...old.map((each) => `# ${each}`), line);
  }
  return lines.join(end);
}

function startsKey(line: string, key: string): boolean {
  return new RegExp(`^\\s*["']?${key}["']?\\s*=`).test(line);
}

/** Whether a key that followed these lines would be in no table, and in no other value. */
function isAtTop(lines: string[]): boolean {
  return tableOf([...lines, "probe = true"])?.probe === true;
}

function tableOf(lines: string[]): Record<string, unknown> | null {
  try {
    return parse(lines.join("\n"));
  } catch {
    return null;
  }
}
