#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets stderr
# shellcheck disable=SC2086 # a shape is several words
load ../common
load ../traces
load ../perf-data

mappings() {
	exec_line 7 app
	mmap_line 7 0x55d0c0a01000 0x2000 0x1000 /opt/app
	mmap_line 7 0x7f3a5c212000 0x3000 0x2000 /opt/libwork.so
}

kernel_mapping() {
	echo '    0 PERF_RECORD_MMAP -1/0: [0xffffffff9a000000(0x1400000) @ 0xffffffff9a000000]: x [kernel.kallsyms]_text'
}

# stacks_are FILE [OPTION...]: both pipes give the same bytes, whose stacks are those on stdin.
stacks_are() {
	pa-stack -q "${@:2}" "$1" >short.pa </dev/null
	long_pipe pa-stack "$@" </dev/null | cmp short.pa
	stacks <short.pa >got.txt
	sort | same_as got.txt
}

@test "chains cross modules, and a caller is known by the byte before its return address" {
	{
		mappings
		chain_lines 7 7f3a5c212418 55d0c0a01245 55d0c0a01125
		chain_lines 7 55d0c0a01130
		chain_lines 7 7f3a5c212418 55d0c0a01245 55d0c0a01125
		chain_lines 7 55d0c0a01300 7f3a5c212455 55d0c0a01245 55d0c0a01245 55d0c0a01125
	} >trace.txt
	stacks_are trace.txt <<-'END'
		2 app+1124;app+1244;libwork.so+2418
		1 app+1130
		1 app+1124;app+1244;app+1244;libwork.so+2454;app+1300
	END
	sed 's/@[0-9a-f]*//g' short.pa | has_line -x 'stack 2 - app 0x00001124,0x00001244 libwork.so 0x00002418'
	[ "$(tally stack.used short.pa)" -eq 4 ]
}

@test "a frame that cannot be placed stays, as unknown" {
	{
		mappings
		chain_lines 7 55d0c0a01130 7ffd00000008 0 55d0c0a01125 ffffffffffffffc0
		chain_lines 7 7ffd00000008 55d0c0a01125
		chain_lines 7 7ffd00000008
	} >trace.txt
	stacks_are trace.txt <<-'END'
		1 ?;app+1124;?;?;app+1130
		1 app+1124;?
		1 ?
	END
	ends_with 0 '1 of 3 samples have no frame in a known module' pa-stack trace.txt
}

@test "the kernel was entered at the first user frame, which is no return address" {
	{
		kernel_mapping
		mappings
		chain_lines 7 ffffffff9a000500 ffffffff9a000405 55d0c0a01200 55d0c0a01125
	} >trace.txt
	stacks_are trace.txt <<<'1 app+1124;app+1200;kernel.kallsyms+404;kernel.kallsyms+500'
}

@test "an exec is called from the old program, until the new one runs" {
	{
		kernel_mapping
		mappings
		exec_line 7 next
		chain_lines 7 ffffffff9a000500 7f3a5c212418 55d0c0a01125
		mmap_line 7 0x560000001000 0x1000 0x1000 /opt/next
		chain_lines 7 ffffffff9a000600 7f3a5c212418
		chain_lines 7 ffffffff9a000700 560000001010
		chain_lines 7 ffffffff9a000800 7f3a5c212418
	} >trace.txt
	stacks_are trace.txt <<-'END'
		1 app+1124;libwork.so+2418;kernel.kallsyms+500
		1 libwork.so+2418;kernel.kallsyms+600
		1 next+1010;kernel.kallsyms+700
		1 ?;kernel.kallsyms+800
	END
}

@test "perf 6.1's file offsets need their files, and an inlined call is not a frame" {
	{
		mappings
		chain_lines 7 '2418 inner+0x8 (inlined)' '2418 work+0x18 (/opt/libwork.so)' \
			'1245 step(int; char)+0x45 (/opt/app)' '1245 step(int; char)+0x45 (/opt/app)'
	} >trace.txt
	stacks_are trace.txt <<<'1 app+1244;app+1244;libwork.so+2418'
	refuses 'add dso to its -F' pa-stack "$(dialect 11)"
	chain_lines 7 '2418 work+0x18 (/opt/libwork.so)' '1125 start+0x5 (inlined)' >>trace.txt
	ends_with 0 'in 1 sample a frame names no file' pa-stack trace.txt
	stacks <<<"$output" | has_line -xF '1 ?;libwork.so+2418'
	refuses --no-inline pa-stack --strict trace.txt
}

@test "every dialect that has ips gives them as stacks of one frame, with a warning" {
	for number in 04 05 08 09 13 26 27 28; do
		pa-ip -q --kernel "$(dialect $number)" | summary | awk '{ print $3, $2 }' >want
		[ -s want ]
		stacks_are "$(dialect $number)" <want
	done
	ends_with 0 'have no call chain; record with -g' pa-stack "$(dialect 26)"
	refuses 'neither an ip nor a call chain' pa-stack "$(dialect 02)"
}

@test "stacks with no known frame at all are no profile" {
	chain_lines 7 55d0c0a01130 55d0c0a01125 >trace.txt
	refuses --show-mmap-events pa-stack trace.txt
	pa-stack --allow-empty trace.txt | stacks | diff - <(echo '1 ?;?')
}

# many_chains SAMPLES: perf's text, and in `want` what an awk program makes of the same samples.
many_chains() {
	mappings | sed 's/^ *7 /    7\/7     1.000000: /'
	awk -v samples="$1" 'BEGIN {
		srand(5)
		for (i = 1; i <= samples; i++) {
			printf "    7/7     1.%06d:       cycles:u: \n", i
			line = ""
			for (depth = 1 + int(rand() * 5); depth--;) {
				offset = 4112 + 16 * int(rand() * 6)
				printf "\t    55d0c0a0%x\n", offset
				line = sprintf("app+%x", offset - (line != "")) (line == "" ? "" : ";" line)
			}
			print ""
			count[line]++
		}
		for (line in count)
			print count[line], line | "sort >want"
	}'
}

@test "any shape of perf.data, thread count and batch size gives the counts that awk finds" {
	many_chains 30000 >trace.txt
	pa-stack -j1 trace.txt >one.pa
	stacks <one.pa | same_as want
	PA_BATCH_SIZE=4096 pa-stack -j8 trace.txt | cmp one.pa
	for shape in "${SHAPES[@]:0:4}" --defer '--cpus 4 --compress 81'; do
		write-perf-data $shape -o perf.data trace.txt
		pa-stack perf.data | stacks | same_as want
	done
}

@test "its records stand alone, and add up" {
	many_chains 3000 >trace.txt
	pa-stack trace.txt >whole.pa
	pa-stack --time ,1.001000 trace.txt >first.pa
	pa-stack --time 1.001001, trace.txt >second.pa
	pa-merge second.pa first.pa | grep ^stack | diff - <(grep ^stack whole.pa)
	sort -r whole.pa | sed 's/ /\t /; /^stack/s/$/ # main+0x1;f+0x2\r/' | pa-merge | cmp whole.pa
	grep ^stack whole.pa | pa-merge --weighted-input=2,- | stacks |
		diff - <(awk '{ print 2 * $1, $2 }' want | sort)
}

@test "a broken stack or symbol record is refused with its line" {
	key=app@0123456789ab
	while IFS='|' read -r line cause; do
		refuses "stdin:1: $cause" pa-merge --input-format counted <<<"$line"
	done <<-END
		stack 1 -|the line ends where its module key should be
		stack 1 - $key|the line ends where its frames should be
		stack 1 - $key 0x10,|bad frames '0x10,'
		stack 1 - $key 0x10,-|bad frames
		stack 1 - - 0x10|bad frames
		stack 1 - $key 0x10 0x20|bad module key '0x20'
		stack 1 a-name-of-16-bytes $key 0x10|bad command
		symbol $key 0x10 0 main|bad size 0
		symbol $key 0xffffffffffffffff 1 main|bad size 1
		symbol $key 0x10 4|the line ends where its name should be
		symbol $key 0x10 4 a\\x00b|bad name
	END
}

@test "--by-comm puts the command at the root, as text" {
	{
		mappings
		chain_lines 7 55d0c0a01130
		for name in 'Web Content' - '#'; do
			printf '    7 PERF_RECORD_COMM: %s:7/7\n' "$name"
			chain_lines 7 55d0c0a01130
		done
	} >trace.txt
	stacks_are trace.txt --by-comm <<-'END'
		1 app app+1130
		1 Web\x20Content app+1130
		1 \x2d app+1130
		1 \x23 app+1130
	END
	pa-merge short.pa | cmp short.pa
	stacks_are trace.txt <<<'4 app+1130'
	stacks_are trace.txt --comm 'Web Content' <<<'1 app+1130'
	ends_with 0 "have no command's name" pa-stack --by-comm <(grep -v COMM trace.txt)
}

@test "--period counts events, says so, and does not add up with samples in silence" {
	{
		mappings
		printf '    7 %10d page-faults: \n\t    55d0c0a01130\n\t    55d0c0a01125\n\n' 1 1 5000
	} >trace.txt
	ends_with 0 "'pa-stack --period'" pa-stack -o samples.pa trace.txt
	pa-stack --period -o events.pa trace.txt
	stacks <events.pa | diff - <(echo '5002 app+1124;app+1130')
	[[ $(tally stack.used events.pa) -eq 3 && $(tally stack.by-period events.pa) -eq 3 ]]
	pa-report -q events.pa | has_line 'share of the events'
	ends_with 0 'counts of samples and counts of periods' pa-merge samples.pa events.pa
}
