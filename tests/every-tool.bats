# What all the tools have in common.
# shellcheck disable=SC2154 # bats sets stderr and stderr_lines
load common
load traces

FILTERS=(pa-split pa-mmap pa-brstack pa-ip pa-stack)

@test "--help has an example, and --version names the tool" {
	for path in "$PA_BUILD"/bin/*; do
		tool=${path##*/}
		[[ $($tool --help) == "Usage: $tool "*Example:*"$tool"* ]]
		[[ $($tool --version) == "$tool (pa-tools) "[0-9]* ]]
	done
}

@test "a bad command line is status 2" {
	ends_with 2 "unknown option '--frobnicate'" pa-brstack --frobnicate
	ends_with 2 "unknown option '-Z'" pa-brstack -Z
	ends_with 2 'is it --kernel?' pa-brstack --kern
	ends_with 2 '--pid needs a value' pa-brstack --pid
	ends_with 2 '--kernel takes no value' pa-brstack --kernel=1
	ends_with 2 "--max-samples takes a whole number, not '-1'" pa-brstack --max-samples -1
	ends_with 2 '--input-format takes auto, script' pa-brstack --input-format json
}

@test "-o writes what stdout would have had, through a link too" {
	ln -s real.txt link.txt
	touch real.txt
	for tool in "${FILTERS[@]}"; do
		$tool "$(dialect 04)" -o link.txt | same_as /dev/null
		$tool <"$(dialect 04)" | cmp real.txt
	done
}

@test "-q silences warnings, but not errors" {
	run --separate-stderr pa-brstack -q "$(dialect 35)"
	[[ $status -eq 0 && -z $stderr ]]
	refuses --show-mmap-events pa-brstack -q "$(dialect 34)"
}

@test "--timings gives wall, CPU and peak memory by phase" {
	for tool in "${FILTERS[@]}"; do
		ends_with 0 "$tool: total" "$tool" --timings "$(dialect 04)"
		[[ ${#stderr_lines[@]} -ge 3 && ${stderr_lines[1]} == *' s wall '*' s CPU '*' MiB peak' ]]
	done
}

@test "a full disk is an error" {
	for tool in "${FILTERS[@]}"; do
		ends_with 1 'cannot write /dev/full: No space left' "$tool" -o /dev/full "$(dialect 04)"
		ends_with 1 'cannot write stdout: No space left' bash -c "$tool '$(dialect 04)' >/dev/full"
	done
}

@test "a closed pipe ends a tool quietly, even where SIGPIPE is ignored" {
	random-trace 1 20000 pid >trace.txt
	run bash -c 'trap "" PIPE; pa-split trace.txt | head -n 1; echo ${PIPESTATUS[0]}'
	[ "$output" = $'#pa/1\n141' ]
}

@test "a long read shows its progress on a terminal, and only there" {
	slowly="{ random-trace 1 2000 pid; sleep 1.2; random-trace 1 2000 pid; } | pa-brstack -o out.pa"
	script --quiet --return --command "$slowly" /dev/null </dev/null | has_line 'pa-brstack: read [0-9]* MB'
	bash -c "$slowly" 2>&1 | same_as /dev/null
}

@test "a path stays one line of text, and cannot drive a terminal" {
	path=$'/opt/a  b\\x41\t\e[31m\xff/caf\xc3\xa9 $(app)'
	{ mmap_line 1 0x1000 0x1000 0 "$path" && stack_line 1 0x1020/0x1010; } >trace.txt
	long_pipe pa-brstack trace.txt | pa-merge | grep '^module' | sed 's/@[0-9a-f]*//' >got.txt
	same_as got.txt <<-'END'
		module caf_____app_ - file /opt/a \x20b\x5cx41\x09\x1b[31m\xff/café $(app)
	END
}
