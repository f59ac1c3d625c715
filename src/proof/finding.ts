import { oneLine } from "../text/inert.ts";

export type FindingKind =
  | "weakened"
  | "silenced"
  | "vanished"
  | "secret"
  | "never-ran"
  | "replaced"
  | "passes-without-change"
  | "not-executed"
  | "not-asserted"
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
  /** The lines that it is about, each with its text, and the commit in which they have those numbers. */
  lines?: [number, string][];
  commit?: string;
  /** Of a `secret`'s values, so that a person's approval follows them from commit to commit. */
  digests?: string[];
}

export function weakened(file: string, message: string, about: Pick<Partial<Finding>, "test" | "names"> = {}): Finding {
  return { kind: "weakened", file, test: null, message, ...about };
}

/** A finding as JSON gives it. */
export function findingData({
  kind,
  file,
  test,
  message,
}: Finding): Pick<Finding, "kind" | "file" | "test" | "message"> {
  return { kind, file, test, message };
}

export function messagesOf(findings: readonly Finding[]): string[] {
  return findings.map(({ message }) => message);
}

/** The line with which a step would allow these findings. No line allows a secret. */
export function lineToAllow(findings: readonly Finding[]): string {
  const allowable = findings.filter(({ kind }) => kind !== "secret");
  return lineNaming(allowable.flatMap(({ names, test, file }) => names ?? test ?? file ?? []));
}

export function lineNaming(things: readonly string[]): string {
  return `**May weaken:** ${[...new Set(things)].map((name) => (name.includes("`") ? `"${name}"` : `\`${name}\``)).join(", ")}`;
}

export function quoted(name: string): string {
  return `"${oneLine(name, 80)}"`;
}
