# For tests of the readers and folds: lines of perf's text, and profiles in a short notation.
DIALECTS=$TESTS/fixtures/dialects

# dialect NUMBER: the path of one of the files that tests/fixtures/dialects/README describes.
dialect() {
	echo "$DIALECTS/$1"-*.txt
}

# mmap_line PID START LENGTH OFFSET PATH [PROTECTION [IDENTITY]]
mmap_line() {
	printf '%5d PERF_RECORD_MMAP2 %d/%d: [%s(%s) @ %s %s]: %s %s\n' \
		"$1" "$1" "$1" "$2" "$3" "$4" "${7:-08:02 0 0}" "${6:-r-xp}" "$5"
}

# fork_line PID:TID PARENT-PID:PARENT-TID, and exit_line likewise.
fork_line() {
	printf '%5d PERF_RECORD_FORK(%s):(%s)\n' "${2%:*}" "$1" "$2"
}

exit_line() {
	printf '%5d PERF_RECORD_EXIT(%s):(%s)\n' "${1%:*}" "$1" "$2"
}

# exec_line PID COMM
exec_line() {
	printf '%5d PERF_RECORD_COMM exec: %s:%d/%d\n' "$1" "$2" "$1" "$1"
}

# stack_line PID FROM/TO...: a sample, its newest entry first.
stack_line() {
	printf '%5d ' "$1"
	shift
	(($# == 0)) || printf ' %s/P/-/-/1/ ' "$@"
	echo
}

# add_up: sums lines of the notation below that differ only in their counts, and sorts them.
add_up() {
	awk '$1 == "R" || $1 == "I" { count[$1 " " $2] += $3 }
		$1 == "B" || $1 == "N" { key = $1 " " $2 " -> " $4; count[key] += $5; missed[key] += $6 }
		END { for (key in count) print key, count[key] (key in missed ? " " missed[key] : "") }' |
		sort
}

# summary: the profile on stdin, with places as MODULE+OFFSET, or ? outside every file.
#   B from -> to count mispredicts    a taken branch; N for one that was not taken
#   R start..end count                a range that ran straight through
#   I place count                     plain samples
summary() {
	awk 'function hex(offset) { sub(/^0x0*/, "", offset); return offset == "" ? 0 : offset }
		function place(key, offset) { sub(/@.*/, "", key); return key == "-" ? "?" : key "+" hex(offset) }
		$1 == "trace" && $4 != "none" {
			print $4 == "untaken" ? "N" : "B", place($5, $6), "->", place($7, $8), $2, $3
		}
		$1 == "trace" && $9 ~ /^0x/ { print "R", place($7, $8) ".." hex($9), $2 }
		$1 == "ip" { print "I", place($3, $4), $2 }' | add_up
}

# branches: just the branches of summary, without their mispredicts.
branches() {
	summary | awk '$1 == "B" { print $2, $3, $4, $5 }'
}

# long_pipe FOLD FILE [FOLD-OPTION...]
long_pipe() {
	pa-split -q "$2" | pa-mmap -q | "$1" -q "${@:3}"
}

# folds_to FOLD FILE [OPTION...]: both pipes give the same bytes, whose summary is the text on stdin.
folds_to() {
	"$1" "${@:3}" "$2" >short.pa </dev/null &&
		long_pipe "$@" >long.pa </dev/null &&
		cmp short.pa long.pa &&
		summary <short.pa >got.txt &&
		sort | same_as got.txt
}

# chain_lines PID FRAME...: a sample's call chain, innermost first. A frame is an address in hex,
# with whatever perf prints after it.
chain_lines() {
	printf '%5d \n' "$1"
	printf '\t%16s\n' "${@:2}"
	echo
}

# stacks: the stack records on stdin as "COUNT [COMMAND] MODULE+OFFSET;...", with ? in no module.
stacks() {
	awk '$1 == "stack" {
		line = ""
		for (i = 4; i < NF && $i != "#"; i += 2) {
			sub(/@.*/, "", $i)
			for (j = 1; j <= split($(i + 1), offsets, ","); j++) {
				sub(/^0x0*/, "", offsets[j])
				line = line ";" ($i == "-" ? "?" : $i "+" (offsets[j] == "" ? 0 : offsets[j]))
			}
		}
		print $2, ($3 == "-" ? "" : $3 " ") substr(line, 2)
	}' | sort
}
