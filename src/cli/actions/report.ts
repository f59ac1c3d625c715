import { readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { reportDataOf } from "../../api/report-data.ts";
import { taskData } from "../../api/task-data.ts";
import { codeOf, EXIT, PawlError } from "../../errors.ts";
import { reportPage } from "../../report/page.ts";
import { writeAtomically } from "../../system/files.ts";
import { learnSecrets } from "../../tasks/preflight.ts";
import { here } from "../here.ts";
import { paint } from "../paint.ts";
import type { Reply } from "../reply.ts";

export async function report(task: string, { out }: { out?: string }): Promise<Reply> {
  const workspace = here();
  const {
    taskId,
    task: { name },
  } = workspace.driverFor(task);
  // Beside the store, git does not see it.
  const file = out === undefined ? join(dirname(workspace.db.path), "reports", `${name}.html`) : resolve(out);
  await learnSecrets(workspace);
  const report = await reportDataOf(workspace, taskId);
  write(file, reportPage(report), name);
  return {
    data: { ...taskData(report.progress), file },
    text: () =>
      `Wrote the report on ${name} to ${file}\nOpen it in a browser: ${paint("cyan", pathToFileURL(file).href)}`,
  };
}

function write(file: string, page: string, name: string): void {
  const fix = `Name a file that can be written, as in --out ${name}.html.`;
  try {
    const existing = statSync(file, { throwIfNoEntry: false });
    const refuse = (why: string) => new PawlError("USAGE", `${file} ${why}. ${fix}`, { exit: EXIT.usage });
    // A device or a pipe must not be replaced by a file, and nor must the plan, which is one slip of Tab away.
    if (existing?.isFile() === false) throw refuse("is not an ordinary file");
    if (existing?.size && !/\.html?$/i.test(file) && !/^<!doctype html>/i.test(readFileSync(file, "latin1")))
      throw refuse("exists and is not a web page, so it was left as it is");
    writeAtomically(file, page);
  } catch (error) {
    if (error instanceof PawlError || codeOf(error) === "ENOSPC") throw error;
    throw new PawlError("REPORT_UNWRITABLE", `The report cannot be written to ${file} (${codeOf(error)}). ${fix}`);
  }
}
