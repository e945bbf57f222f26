#include <fmt/core.h>

#include "base/process.h"
#include "base/text.h"
#include "cli/manual.h"

namespace accelkit {
namespace {

// It needs no bash-completion package, but uses one to complete the program that accelkit runs.
constexpr std::string_view bash_script = R"sh(_accelkit() {{
  local typed=() places=() words='' valued='' runs=0 i
  COMPREPLY=()
  # Bash splits words at = and :, so join them again.
  for ((i = 0; i <= COMP_CWORD; i++)); do
    if ((i > 2)) && [[ ${{COMP_WORDS[i]}} == [=:] || ${{COMP_WORDS[i - 1]}} == [=:] ]]; then
      typed[-1]+=${{COMP_WORDS[i]}}
    else
      typed+=("${{COMP_WORDS[i]}}") places+=("$i")
    fi
  done
  local word=$2 option=${{typed[-2]}}
  [[ ${{typed[-1]}} == --*=* ]] && option=${{typed[-1]%%=*}}

  if ((COMP_CWORD == 1)); then
    words='{names} help --help --version'
  elif [[ ${{typed[1]}} == help ]]; then
    ((COMP_CWORD == 2)) || return
    words='{names} --man --bash --zsh'
  fi
  if [[ $words ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
    return
  fi
  case ${{typed[1]}} in
{commands}  esac

  for ((i = 2; runs && i < ${{#typed[@]}}; i++)); do
    if [[ ${{typed[i - 1]}} == -- ]] ||
      [[ ${{typed[i]}} != -* && " $valued " != *" ${{typed[i - 1]}} "* ]]; then
      if declare -F _command_offset >/dev/null; then
        _command_offset "${{places[i]}}"
      elif ((places[i] == COMP_CWORD)); then
        mapfile -t COMPREPLY < <(compgen -c -- "$word")
      fi
      return
    fi
  done

  if [[ " $valued " == *" $option "* ]]; then
    case "${{typed[1]}} $option" in
{choices}      *) return ;;
    esac
    # What follows a colon qualifies a choice, until the next comma.
    [[ ${{typed[-1]##*,}} == *:* ]] && return
    mapfile -t COMPREPLY < <(compgen -P "${{word%"${{word##*,}}"}}" -W "$words" -- "${{word##*,}}")
    [[ ${{COMPREPLY[*]}} != *: ]] || compopt -o nospace
  elif [[ $word == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
  fi
}}
complete -o default -F _accelkit accelkit
)sh";

constexpr std::string_view zsh_script = R"sh(#compdef accelkit

if ((CURRENT == 2)) || [[ $words[2] == help ]]; then
  local -a names=({names}
  )
  _describe command names
  if ((CURRENT == 2)); then compadd help; else compadd -- --man --bash --zsh; fi
  return
fi
shift words
((CURRENT--))
case $words[1] in
{commands}esac
)sh";

std::vector<std::string> spellings_of(const Option& option) {
  std::vector<std::string> all{std::string("--") + option.name};
  if (option.letter != 0) all.push_back({'-', option.letter});
  return all;
}

std::string zsh_escaped(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (std::string_view("[]:\\`$").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c == '\n' ? ' ' : c;
  }
  return escaped;
}

// One of _arguments's. The * lets an option be repeated.
std::string zsh_specification(const Option& option, const std::string& spelling) {
  if (option.value_name == nullptr)
    return fmt::format("{}[{}]", spelling, zsh_escaped(option.help));
  const std::string choices = zsh_escaped(join(option.choices, " "));
  const bool is_list = std::string_view(option.value_name).ends_with(",...");
  return fmt::format("*{}{}[{}]:{}:{}", spelling, spelling.size() > 2 ? '=' : '+',
                     zsh_escaped(option.help), zsh_escaped(option.value_name),
                     option.choices.empty() ? "_files"
                     : is_list              ? "{compset -P '*,'; compadd -qS , -- " + choices + "}"
                                            : '(' + choices + ')');
}

}  // namespace

std::string bash_completion(std::span<const CommandHelp> commands) {
  std::vector<std::string> names;
  std::string cases;
  std::string choices;
  for (const CommandHelp& command : commands) {
    names.emplace_back(command.name);
    std::vector<std::string> words{"--help"};
    std::vector<std::string> valued;
    for (const Option& option : command.line.options) {
      words.push_back(spellings_of(option)[0]);
      if (option.value_name == nullptr) continue;
      std::vector<std::string> patterns;
      for (const std::string& spelling : spellings_of(option)) {
        valued.push_back(spelling);
        patterns.push_back(fmt::format("'{} {}'", command.name, spelling));
      }
      if (option.choices.empty()) continue;
      choices += fmt::format("      {}) words='{}' ;;\n", join(patterns, " | "),
                             join(option.choices, " "));
    }
    cases += fmt::format("    {}) words='{}' valued='{}' runs={:d} ;;\n", command.name,
                         join(words, " "), join(valued, " "), command.line.operands_are_a_command);
  }
  return fmt::format(bash_script, fmt::arg("names", join(names, " ")), fmt::arg("commands", cases),
                     fmt::arg("choices", choices));
}

std::string zsh_completion(std::span<const CommandHelp> commands) {
  std::string names;
  std::string cases;
  for (const CommandHelp& command : commands) {
    names += "\n    " + shell_quoted(fmt::format("{}:{}", command.name, command.summary));
    const bool runs = command.line.operands_are_a_command;
    cases += fmt::format("  {}) _arguments -s -S : --help \\\n", command.name);
    for (const Option& option : command.line.options) {
      for (const std::string& spelling : spellings_of(option))
        cases += "    " + shell_quoted(zsh_specification(option, spelling)) + " \\\n";
    }
    cases += runs ? "    '(-)1:command:_command_names -e' '*::arguments:_normal' ;;\n"
                  : "    '*:file:_files' ;;\n";
  }
  return fmt::format(zsh_script, fmt::arg("names", names), fmt::arg("commands", cases));
}

}  // namespace accelkit
