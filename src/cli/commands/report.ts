import { pathToFileURL } from "node:url";
import { reportDataOf } from "../../api/report-data.ts";
import { saveReport } from "../../api/report-file.ts";
import { status } from "../../api/status.ts";
import { here } from "../here.ts";
import { paint } from "../paint.ts";
import type { Program } from "../reply.ts";
import { examples, replying } from "../reply.ts";

export function defineReport(program: Program): void {
  program
    .command("report")
    .description("write one HTML page to review a task's work from")
    .argument("<task>")
    .option("--out <file>", "where to write it, in place of the repository's git directory")
    .addHelpText("after", examples("pawl report feature", "pawl report feature --out feature.html"))
    .action(
      replying(async (task, { out }) => {
        const workspace = here();
        const { reportPage } = await import("../../web/report/page.ts");
        const report = await reportDataOf(workspace, task);
        const { id, name } = report.progress.task;
        const file = saveReport(workspace, name, reportPage(report), out);
        return {
          data: { ...status(workspace, id), file },
          text: () =>
            `Wrote the report on ${name} to ${file}\nOpen it in a browser: ${paint("cyan", pathToFileURL(file).href)}`,
        };
      }),
    );
}
