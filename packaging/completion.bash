# Bash completion for fabric-check.

_fabric_check() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} command='' typed source
  local -A options=(
    [node]='--root --fabric --export --name --user --json'
    [env]='--root --fabric --export --name --why'
    [exec]='--fabric --export'
    [explain]='--fabric --export --json'
    [snapshot]='--root'
    [report]='--json'
    [status]='--since --html --json'
    [test]='--partition --job --good --share --full --strict --json'
    [sweep]='--partition --time-limit --json'
    [resume]='--all --verify'
    [release]='--all'
    [ticket]='--json'
    [survey]=''
    [doctor]='--all --validate --json'
    [withdraw]=''
    [prolog]=''
    [epilog]=''
    [health]=''
  )

  # Bash splits --option=value at the equals sign.
  if [[ $word == = ]]; then
    word=''
  elif [[ $previous == = ]]; then
    previous=${COMP_WORDS[COMP_CWORD - 2]}
  fi
  for typed in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    if [[ -z $command && " ${!options[*]} " == *" $typed "* ]]; then command=$typed; fi
  done

  case $previous in
    --root) source=(-d) ;;
    --config | --html | --share | --validate) source=(-f) ;;
    --user) source=(-u) ;;
    --name) source=(-A hostname) ;;
    --fabric) source=(-W 'ib roce iwarp efa opa cxi tcp') ;;
    --export) source=(-W 'needed always never') ;;
    *)
      if [[ -z $command ]]; then
        source=(-W "${!options[*]} --config --help --version")
      elif [[ $word != -* && $command == exec ]]; then
        source=(-c -f)
      elif [[ $word != -* && ($command == explain || $command == snapshot) ]]; then
        source=(-f)
      else
        source=(-W "${options[$command]} --config --help")
      fi
      ;;
  esac
  [[ ${source[0]} != -[df] ]] || compopt -o filenames 2>/dev/null
  mapfile -t COMPREPLY < <(compgen "${source[@]}" -- "$word")
}

complete -F _fabric_check fabric-check
