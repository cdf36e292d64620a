# Completion for bumpfit. Commands, options and choices are read from its --help.
_bumpfit() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} help words=
  if ((COMP_CWORD == 1)); then
    words="--help --version $("$1" --help | sed -nE 's/^  ([a-z]+)  .*/\1/p')"
  else
    help=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null)
    if [[ $current == -* ]]; then
      words=$(grep -E '^ +-' <<<"$help" | grep -oE -- '--[a-z-]+')
    elif [[ $previous == init ]]; then
      words=$(grep -oE '\{[a-z,]+\}' <<<"$help" | tr '{},' ' ')
    elif [[ $previous == --* ]]; then
      words=$(grep -F -- "$previous " <<<"$help" | grep -oE '[a-z-]+(\|[a-z-]+)+' | tr '|' ' ')
    fi
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _bumpfit bumpfit
