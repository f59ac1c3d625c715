import { Option } from "@commander-js/extra-typings";
import { graphPlan, newPlan, showPlan } from "../../api/plans.ts";
import { validate } from "../../api/validate.ts";
import { oneLine } from "../../text/inert.ts";
import { plural, shellWord, some } from "../../text/phrases.ts";
import { TAG } from "../arguments.ts";
import { paint, table } from "../paint.ts";
import { describeIssue, examples, type Program, replying } from "../reply.ts";

export function defineValidate(program: Program): void {
  program
    .command("validate")
    .description("check plans, by default Pawl's drafts and all in .pawl/plans and .tugtool")
    .argument("[plan...]")
    .addOption(
      new Option("--level <level>", "errors only, with warnings, or with notes too")
        .choices(["lenient", "normal", "strict"] as const)
        .default("normal" as const),
    )
    .option("--strict", "the same as --level strict")
    .addHelpText("after", examples("pawl validate feature.md", "pawl validate plans/*.md --level lenient --json"))
    .action(
      replying((names, { level, strict }) => {
        const result = validate(names, strict ? "strict" : level);
        const lines = result.data.files.flatMap(({ path, valid, error_count, warning_count }, index) => {
          const { summary = "", diagnostics = [] } = result.verdicts[index] ?? {};
          const notes = [
            summary,
            error_count && plural(error_count, "error"),
            warning_count && plural(warning_count, "warning"),
          ];
          return [
            `${path}: ${valid ? paint("green", "valid") : paint("red", "invalid")} (${notes.filter(Boolean).join(", ")})`,
            ...diagnostics.map((diagnostic) => describeIssue({ ...diagnostic, severity: "info" })),
          ];
        });
        return { ...result, text: () => lines.join("\n") };
      }),
    );
}

export function definePlan(program: Program): void {
  const plan = program.command("plan").description("show how a plan is read, draw it, or start one");
  plan
    .command("show")
    .description("a plan's steps, and the commands that Pawl would run")
    .argument("<plan>")
    .option(...TAG)
    .addHelpText("after", examples("pawl plan show feature.md", "pawl plan show .beads/issues.jsonl --json"))
    .action(
      replying((name, flags) => {
        const { file, outline, ...result } = showPlan(name, flags);
        const { format, title, steps } = result.data;
        const counts = `${format}, ${plural(steps.length, "step")}, ${steps.filter(({ done }) => done).length} done`;
        return {
          ...result,
          text: () => (steps.length > 0 ? `${paint("bold", oneLine(title ?? file))} (${counts})\n\n${outline}` : ""),
        };
      }),
    );
  plan
    .command("graph")
    .description("the order of a plan's steps, and its critical path")
    .argument("<plan>")
    .option("--mermaid", "print a Mermaid flowchart")
    .addHelpText("after", examples("pawl plan graph feature.md", "pawl plan graph feature.md --mermaid > feature.mmd"))
    .action(
      replying((name, { mermaid }) => {
        const graph = graphPlan(name);
        return { ...graph, text: () => (mermaid ? graph.data.mermaid : draw(graph)) };
      }),
    );
  plan
    .command("new")
    .description("write a skeleton to fill in")
    .argument("<name>", "a name, or a path ending in .md")
    .addHelpText("after", examples("pawl plan new rate-limits", "pawl plan new docs/plans/rate-limits.md"))
    .action(
      replying((name) => {
        const data = newPlan(name);
        return {
          data,
          text: () => `Wrote ${data.path}.\n\nFill it in, and then: pawl run ${shellWord(data.path)} --dry-run`,
        };
      }),
    );
}

/** One row a step, wave by wave, with a bracket around the steps that can be built side by side. */
function draw({ data: { steps, critical_path: critical }, unbuilt }: ReturnType<typeof graphPlan>): string {
  const [onPath, isUnbuilt] = [new Set(critical), new Set(unbuilt)];
  const placed = steps.toSorted((a, b) => a.wave - b.wave);
  const rows = placed.map(({ anchor, title, done, depends_on, wave }, index) => {
    const [opens, closes] = [placed[index - 1]?.wave !== wave, placed[index + 1]?.wave !== wave];
    const [middle, last] = opens ? "┌─" : "│└";
    const bracket = closes ? last : middle;
    const unbuiltMark = isUnbuilt.has(anchor) ? paint("dim", " (not built)") : "";
    const state = done ? paint("green", " (done)") : unbuiltMark;
    return [
      opens ? String(wave) : "",
      `${bracket} ${onPath.has(anchor) ? paint("cyan", `* ${anchor}`) : `  ${anchor}`}`,
      oneLine(title, 48) + state,
      depends_on.length > 0 ? paint("dim", `← ${some(depends_on, 4)}`) : "",
    ];
  });
  const length = `${critical.length} of ${plural(steps.length, "step")}`;
  return `${table(rows)}\n\n* Critical path (${length}): ${some(critical, 30).replaceAll(", ", " → ")}`;
}
