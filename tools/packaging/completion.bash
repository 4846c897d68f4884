# Bash completion for every pa- command. It reads the command's --help, so it cannot go stale.
# Each command has a copy of this file under its own name.

# The options that start the lines of the help, one a line. Each is followed by its value's name,
# if it takes one, and by the description.
_pa_options() {
	"$1" --help 2>/dev/null | awk '
		/^ +-/ {
			sub(/^ +/, "")
			split($0, columns, /  +/)
			count = split(columns[1], words, /[ ,=]+/)
			value = words[count] ~ /^-/ ? "" : words[count]
			for (i = 1; i <= count; i++)
				if (words[i] ~ /^-/)
					print words[i], value
		}'
}

# The choices of an option, which the command lists when it is given none of them.
_pa_choices() {
	"$1" "$2" '' --version 2>&1 </dev/null |
		sed -n "/ takes [^ ]*\(, [^ ]*\)* or [^ ]*, not ''/{s/.* takes //; s/, not ''.*//; s/,\| or//g; p;}"
}

# With no reply, bash completes a file name.
_pa_complete() {
	local command=$1 word=$2 previous=$3 option value words=

	# Bash splits --format=fdata at the sign.
	if [[ $previous == = ]]; then
		previous=${COMP_WORDS[COMP_CWORD - 2]}
	fi
	while read -r option value; do
		if [[ $option == "$previous" && $value ]]; then
			words=$(_pa_choices "$command" "$option")
			break
		elif [[ $word == -* ]]; then
			words+=" $option"
		fi
	done < <(_pa_options "$command")
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _pa_complete "${BASH_SOURCE[0]##*/}"
