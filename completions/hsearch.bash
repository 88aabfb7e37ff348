# Made by `hsearch completions bash`.
_hsearch() {
    local word=${COMP_WORDS[COMP_CWORD]} last=${COMP_WORDS[COMP_CWORD-1]} command words
    for command in "${COMP_WORDS[@]:1:COMP_CWORD-1}" ""; do [[ $command == -* ]] || break; done
    case "$command $last $word" in
        " "*) words="index query list browse read tail events alert status forget service stop train mcp completions --help --version" ;;
        "index --engine "*) words="hare-mini hare-small hare hrm transformer" ;;
        "index --dims "*) words="64 128 256 768" ;;
        "index --device "*) words="auto cpu cuda mps" ;;
        "index "*" -"*) words="-w --watch --exclude --hidden --no-hidden --pictures --no-pictures --ray --log --include-secrets --no-include-secrets --json --engine --model --dims --device --trust-remote-code --no-daemon --help" ;;
        "query --mode "*) words="hybrid semantic keyword" ;;
        "query --rewrite "*) words="replace merged" ;;
        "query --sort "*) words="score date" ;;
        "query --color "*) words="auto always ansi never" ;;
        "query --engine "*) words="hare-mini hare-small hare hrm transformer" ;;
        "query --dims "*) words="64 128 256 768" ;;
        "query --device "*) words="auto cpu cuda mps" ;;
        "query "*" -"*) words="--like -e --regex -n --limit --per-file --mode --rerank --no-rerank --rewrite -i --ignore-case -g --glob -t --type --since --until --sort --all --explain --no-explain -C --context -A --after-context -B --before-context -l --files-with-matches -c --count -0 --null --vimgrep --lines --open --save --color --json --engine --model --dims --device --no-daemon --help" ;;
        "list --color "*) words="auto always ansi never" ;;
        "list --engine "*) words="hare-mini hare-small hare hrm transformer" ;;
        "list --dims "*) words="64 128 256 768" ;;
        "list "*" -"*) words="-n --limit -g --glob -t --type --since --until -l --files-with-matches -0 --null --save --color --json --engine --model --dims --no-daemon --help" ;;
        "browse --mode "*) words="hybrid semantic keyword" ;;
        "browse --engine "*) words="hare-mini hare-small hare hrm transformer" ;;
        "browse --dims "*) words="64 128 256 768" ;;
        "browse --device "*) words="auto cpu cuda mps" ;;
        "browse "*" -"*) words="--print -0 --null -e --regex -i --ignore-case --like --per-file --mode -g --glob -t --type --since --until --engine --model --dims --device --no-daemon --help" ;;
        "read "*" -"*) words="--vtt --include-secrets --no-daemon --help" ;;
        "tail --mode "*) words="hybrid semantic keyword" ;;
        "tail --judge "*) words="local llm none" ;;
        "tail --color "*) words="auto always ansi never" ;;
        "tail --engine "*) words="hare-mini hare-small hare hrm transformer" ;;
        "tail --dims "*) words="64 128 256 768" ;;
        "tail --device "*) words="auto cpu cuda mps" ;;
        "tail "*" -"*) words="-w --watch --name -q --query --like --unlike --mode --judge --threshold -n --limit -C --context -A --after-context -B --before-context -i --ignore-case --color --from-start --from-now --exec --include-secrets --no-include-secrets --json --engine --model --dims --device --trust-remote-code --no-daemon --help" ;;
        "events --color "*) words="auto always ansi never" ;;
        "events "*" -"*) words="-q --query --since --until --new --timeline --around -n --limit --color --json --no-daemon --help" ;;
        "alert --mode "*) words="hybrid semantic keyword" ;;
        "alert --judge "*) words="local llm none" ;;
        "alert --color "*) words="auto always ansi never" ;;
        "alert "*" -"*) words="-q --query --like --unlike --mode --judge --threshold -C --context --from-start --include-secrets --at-least --silent --exec --notify -n --limit --color --json --no-daemon --help" ;;
        "alert "*) words="add list remove history wrong" ;;
        "status --color "*) words="auto always ansi never" ;;
        "status --engine "*) words="hare-mini hare-small hare hrm transformer" ;;
        "status --dims "*) words="64 128 256 768" ;;
        "status "*" -"*) words="--color --json --engine --model --dims --no-daemon --help" ;;
        "forget "*" -"*) words="--no-daemon --help" ;;
        "service "*" -"*) words="--help" ;;
        "service "*) words="install uninstall status" ;;
        "stop "*" -"*) words="--help" ;;
        "train --from "*) words="hare-mini hare-small DIR" ;;
        "train --steps "*) words="N STAGE=N" ;;
        "train --device "*) words="auto cpu cuda mps" ;;
        "train "*" -"*) words="--out --base --layers --from --teacher --pairs --exclude --steps --batch --seed --device --json --help" ;;
        "mcp --mode "*) words="hybrid semantic keyword" ;;
        "mcp --engine "*) words="hare-mini hare-small hare hrm transformer" ;;
        "mcp --dims "*) words="64 128 256 768" ;;
        "mcp --device "*) words="auto cpu cuda mps" ;;
        "mcp "*" -"*) words="--print-config -n --limit --per-file --mode -g --glob -t --type --since --until --engine --model --dims --device --no-daemon --help" ;;
        "completions "*" -"*) words="--help" ;;
        "completions "*) words="bash zsh fish" ;;
    esac
    COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _hsearch hsearch
