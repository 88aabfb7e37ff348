# Made by `hsearch completions bash`.
_hsearch() {
    local word=${COMP_WORDS[COMP_CWORD]} last=${COMP_WORDS[COMP_CWORD-1]} command words
    for command in "${COMP_WORDS[@]:1:COMP_CWORD-1}" ""; do [[ $command == -* ]] || break; done
    case "$command $last $word" in
        " "*) words="index query tail status forget stop train mcp completions --help --version" ;;
        "index --engine "*) words="hare-mini hare-small hare hrm transformer" ;;
        "index --dims "*) words="64 128 256 768" ;;
        "index --device "*) words="auto cpu cuda mps" ;;
        "index "*" -"*) words="-w --watch --exclude --hidden --no-hidden --include-secrets --no-include-secrets --json --engine --model --dims --device --trust-remote-code --no-daemon --help" ;;
        "query --mode "*) words="hybrid semantic keyword" ;;
        "query --rewrite "*) words="replace merged" ;;
        "query --sort "*) words="score date" ;;
        "query --engine "*) words="hare-mini hare-small hare hrm transformer" ;;
        "query --dims "*) words="64 128 256 768" ;;
        "query --device "*) words="auto cpu cuda mps" ;;
        "query "*" -"*) words="-n --limit --per-file --mode --rerank --no-rerank --rewrite -g --glob -t --type --since --until --sort --all --explain --no-explain -C --context -l --files-with-matches -0 --null --vimgrep --open --json --engine --model --dims --device --no-daemon --help" ;;
        "tail --mode "*) words="hybrid semantic keyword" ;;
        "tail --judge "*) words="local llm none" ;;
        "tail --engine "*) words="hare-mini hare-small hare hrm transformer" ;;
        "tail --dims "*) words="64 128 256 768" ;;
        "tail --device "*) words="auto cpu cuda mps" ;;
        "tail "*" -"*) words="-w --watch --name -q --query --like --unlike --mode --judge --threshold -n --limit -C --context --from-start --exec --include-secrets --no-include-secrets --json --engine --model --dims --device --trust-remote-code --no-daemon --help" ;;
        "status --engine "*) words="hare-mini hare-small hare hrm transformer" ;;
        "status --dims "*) words="64 128 256 768" ;;
        "status "*" -"*) words="--json --engine --model --dims --no-daemon --help" ;;
        "forget "*" -"*) words="--no-daemon --help" ;;
        "stop "*" -"*) words="--help" ;;
        "train --from "*) words="hare-mini hare-small DIR" ;;
        "train --steps "*) words="N STAGE=N" ;;
        "train --device "*) words="auto cpu cuda mps" ;;
        "train "*" -"*) words="--out --base --layers --from --teacher --pairs --exclude --steps --batch --seed --device --json --help" ;;
        "mcp "*" -"*) words="--no-daemon --help" ;;
        "completions "*" -"*) words="--help" ;;
        "completions "*) words="bash zsh fish" ;;
    esac
    COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _hsearch hsearch
