import { describeReproduced } from "../text/demos.ts";
import { bullets } from "../text/markdown.ts";

export interface Verdict {
  verdict: "approve" | "revise" | "needs-human" | "already-done";
  summary: string;
  findings: string[];
  /** Disputed commands that the reviewer agrees are wrong. */
  upheld: string[];
  agent: string;
  /** The reviewer's commands that Pawl saw fail on the change. */
  reproduced?: (Shown & { command: string })[];
  /** Each of its other commands, and why it counts for nothing. */
  dropped?: { command: string; why: string }[];
  demos?: Demo[];
}

/** What a reviewer's command did when Pawl ran it. */
export interface Shown {
  commit: string;
  /** Such as "exit 1". */
  ending: string;
  output: string;
  /** `file` is where Pawl keeps the picture. */
  pictures: { name: string; type: string; file: string }[];
}

/** A command that shows a criterion, without the change and with it. */
export interface Demo {
  criterion: string;
  command: string;
  before: Shown;
  after: Shown;
}

/** A review's result. Without a verdict, `fault` says what came instead. */
export interface Reviewed {
  type: "REVIEWED";
  verdict: Verdict | null;
  fault?: string;
}

export function reasonsOf({ summary, findings, reproduced = [], dropped = [] }: Verdict): string {
  const shown = reproduced.map((each) => describeReproduced(each));
  return [summary, bullets(findings), ...shown, bullets(dropped.map(describeDropped))].filter(Boolean).join("\n\n");
}

export function describeDropped({ command, why }: { command: string; why: string }): string {
  return `The reviewer's command \`${command}\` was dropped: ${why}`;
}

/** The commands that must pass from now on, because of this verdict. */
export function reproductionsIn(verdict: Verdict | null): string[] {
  return verdict?.reproduced?.map(({ command }) => command) ?? [];
}
