import { Argument, type CommandUnknownOpts } from "@commander-js/extra-typings";
import { tasks } from "../../api/status.ts";
import { PawlError } from "../../errors.ts";
import { here } from "../here.ts";
import { examples, type Program, replying } from "../reply.ts";

/** Each asks `pawl complete` what may follow the words so far, and falls back on file names. */
const SCRIPTS = {
  bash: `_pawl() {
  local IFS=$'\\n' word=\${COMP_WORDS[COMP_CWORD]}
  COMPREPLY=($(pawl complete -- "\${COMP_WORDS[@]:1:COMP_CWORD-1}" "$word" 2>/dev/null))
}
complete -o default -F _pawl pawl`,
  zsh: `_pawl() {
  local -a found=(\${(f)"$(pawl complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  compadd -a found || _files
}
compdef _pawl pawl`,
  fish: `complete -c pawl -a '(pawl complete -- (commandline -opc)[2..] (commandline -ct | string collect --allow-empty) 2>/dev/null)'`,
};

export function defineCompletion(program: Program): void {
  program
    .command("completion")
    .description("print a script that completes commands, flags and tasks in your shell")
    .addArgument(new Argument("<shell>").choices(["bash", "zsh", "fish"] as const))
    .addHelpText("after", examples('eval "$(pawl completion bash)"', "pawl completion fish | source"))
    .action(replying((shell) => ({ data: { script: SCRIPTS[shell] }, text: () => SCRIPTS[shell] })));
  program
    .command("complete", { hidden: true })
    .argument("[words...]")
    .action(
      replying((words) => {
        const typed = words.at(-1) ?? "";
        const found = candidates(program, words.slice(0, -1), typed).filter((word) => word.startsWith(typed));
        return { data: { words: found }, text: () => found.join("\n") };
      }),
    );
}

function candidates(command: CommandUnknownOpts, before: string[], typed: string): string[] {
  const inner = command.commands.find((each) => each.name() === before[0]);
  if (inner) return candidates(inner, before.slice(1), typed);
  const help = command.createHelp();
  if (typed.startsWith("-"))
    return [...help.visibleOptions(command), ...help.visibleGlobalOptions(command)].flatMap(({ long }) => long ?? []);
  if (command.commands.length > 0) return help.visibleCommands(command).map((each) => each.name());
  const [first] = command.registeredArguments;
  if (!first || before.length > 0) return [];
  return first.argChoices ?? (first.name().includes("task") ? taskNames() : []);
}

/** Outside a repository there are none. */
function taskNames(): string[] {
  try {
    return tasks(here()).map(({ name }) => name);
  } catch (error) {
    if (error instanceof PawlError) return [];
    throw error;
  }
}
