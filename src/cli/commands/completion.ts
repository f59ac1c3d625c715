import { Argument, type CommandUnknownOpts } from "@commander-js/extra-typings";
import { tasks, viewOf } from "../../api/view.ts";
import { PawlError } from "../../errors.ts";
import { here } from "../here.ts";
import { examples, type Program, replying } from "../reply.ts";

/**
 * Each asks `pawl complete` what may follow the words so far, and falls back on file names.
 * `run` takes a task or a plan's file, so it is offered both.
 */
const SCRIPTS = {
  bash: `_pawl() {
  local IFS=$'\\n' word=\${COMP_WORDS[COMP_CWORD]}
  COMPREPLY=($(pawl complete -- "\${COMP_WORDS[@]:1:COMP_CWORD-1}" "$word" 2>/dev/null))
  if [[ \${COMP_WORDS[1]} == run && \${#COMPREPLY[@]} -gt 0 ]]; then
    compopt -o filenames 2>/dev/null || true
    COMPREPLY+=($(compgen -f -- "$word" || true))
  fi
}
complete -o default -F _pawl pawl`,
  zsh: `_pawl() {
  local -a found=(\${(f)"$(pawl complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  compadd -a found || { _files; return }
  [[ $words[2] == run ]] && _files
  return 0
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
compdef _pawl pawl`,
  fish: `function __pawl_complete
  set -l before (commandline -opc)[2..]
  set -l word (commandline -ct)
  set -l found (pawl complete -- $before "$word" 2>/dev/null)
  string join \\n -- $found
  if not set -q found[1]; or test "$before[1]" = run
    complete -C "__pawl_any_file $word" # A command that fish does not know gets file names.
  end
end
complete -c pawl -f -a '(__pawl_complete)'`,
};

export function defineCompletion(program: Program): void {
  program
    .command("completion")
    .description("print a script that completes commands, flags, tasks and steps in your shell")
    .addArgument(new Argument("<shell>").choices(["bash", "zsh", "fish"] as const))
    .addHelpText(
      "after",
      examples(
        'eval "$(pawl completion bash)"    # in ~/.bashrc',
        'eval "$(pawl completion zsh)"     # in ~/.zshrc',
        "pawl completion fish | source     # in ~/.config/fish/config.fish",
      ),
    )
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
  const takingValue = (word?: string) =>
    command.options.find(({ long, short, required }) => required && word && [long, short].includes(word));
  const operands = before.filter((word, at) => !word.startsWith("-") && !takingValue(before[at - 1]));
  const inner = command.commands.find((each) => each.name() === operands[0]);
  if (inner) return candidates(inner, before.slice(before.indexOf(inner.name()) + 1), typed);
  const flag = takingValue(before.at(-1));
  if (flag?.long === "--step" || flag?.long === "--skip")
    return orNone(() => viewOf(here(), operands[0] ?? "").steps.map(({ anchor }) => anchor));
  if (flag) return flag.argChoices ?? [];
  const help = command.createHelp();
  if (typed.startsWith("-"))
    return [...help.visibleOptions(command), ...help.visibleGlobalOptions(command)].flatMap(({ long }) => long ?? []);
  if (command.commands.length > 0) return help.visibleCommands(command).map((each) => each.name());
  const [first] = command.registeredArguments;
  if (!first || operands.length > 0) return [];
  return first.argChoices ?? (first.name().includes("task") ? orNone(() => tasks(here()).map(({ name }) => name)) : []);
}

/** There is nothing to offer outside a repository, or for an unknown task. */
function orNone(words: () => string[]): string[] {
  try {
    return words();
  } catch (error) {
    if (error instanceof PawlError) return [];
    throw error;
  }
}
