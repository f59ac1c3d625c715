import { oneLine } from "../text/inert.ts";

export type FindingKind =
  | "weakened"
  | "silenced"
  | "vanished"
  | "never-ran"
  | "replaced"
  | "passes-without-change"
  | "not-executed"
  | "suppressed";

/** One thing that the proof noticed in a change. */
export interface Finding {
  kind: FindingKind;
  file: string | null;
  test: string | null;
  /** It reads on from "the change". */
  message: string;
  /** What a step would have to name to allow it, where that is not just `test` or `file`. */
  names?: string[];
}

export function weakened(file: string, message: string, about: Pick<Partial<Finding>, "test" | "names"> = {}): Finding {
  return { kind: "weakened", file, test: null, message, ...about };
}

/** A finding as JSON gives it. */
export function findingData({ kind, file, test, message }: Finding): Omit<Finding, "names"> {
  return { kind, file, test, message };
}

export function messagesOf(findings: readonly Finding[]): string[] {
  return findings.map(({ message }) => message);
}

/** The line with which a step would allow these findings. */
export function lineToAllow(findings: readonly Finding[]): string {
  const all = new Set(findings.flatMap(({ names, test, file }) => names ?? test ?? file ?? []));
  return `**May weaken:** ${[...all].map((name) => (name.includes("`") ? `"${name}"` : `\`${name}\``)).join(", ")}`;
}

export function quoted(name: string): string {
  return `"${oneLine(name, 80)}"`;
}
