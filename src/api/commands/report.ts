import { readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Workspace } from "../../engine/workspace.ts";
import { codeOf, PawlError, usageError } from "../../errors.ts";
import { writeAtomically } from "../../system/files.ts";
import { wholeChange } from "../change.ts";
import { about, command, TASK } from "../command.ts";
import { reportDataOf } from "../report-data.ts";

export const report = command({
  name: "report",
  summary: "write one HTML page to review a task's work from",
  group: "look",
  examples: ["pawl report feature", "pawl report feature --out feature.html"],
  args: TASK,
  flags: {
    out: { kind: "text", value: "file", help: "where to write it, in place of the repository's git directory" },
  },
  async handle({ task, out }, context) {
    const { workspace, drawReport } = context;
    if (!drawReport) throw usageError("Use `pawl report` to write a report.");
    const data = await reportDataOf(workspace, task);
    const file = saveReport(workspace, data.name, await drawReport(data, await wholeChange(workspace, task)), out);
    return about(context, workspace.driverFor(task), `Wrote the report on ${data.name} to ${file}`, { file });
  },
});

/** Writes a task's report, and gives its path. By default it goes beside the store, where git does not see it. */
function saveReport(workspace: Workspace, name: string, page: string, out: string | undefined): string {
  const file =
    out === undefined ? join(dirname(workspace.db.path), "reports", `${name}.html`) : resolve(workspace.cwd, out);
  const fix = `Name a file that can be written, as in --out ${name}.html.`;
  try {
    const existing = statSync(file, { throwIfNoEntry: false });
    const refuse = (why: string) => usageError(`${file} ${why}. ${fix}`);
    // A device or a pipe must not be replaced by a file, and nor must the plan, which is one slip of Tab away.
    if (existing?.isFile() === false) throw refuse("is not an ordinary file");
    if (existing?.size && !/\.html?$/i.test(file) && !/^<!doctype html>/i.test(readFileSync(file, "latin1")))
      throw refuse("exists and is not a web page, so it was left as it is");
    writeAtomically(file, page);
    return file;
  } catch (error) {
    if (error instanceof PawlError || codeOf(error) === "ENOSPC") throw error;
    throw new PawlError("REPORT_UNWRITABLE", `The report cannot be written to ${file} (${codeOf(error)}). ${fix}`);
  }
}
