# perf's text when it is short, respaced, joined or cut, or has columns that take lines of their own.
# shellcheck disable=SC2154 # bats sets stderr
load common
load traces

# head_of TIME: perf's default columns, up to the ip.
head_of() {
	printf '%16s %5d %12s: %10d cpu-clock: ' toy 41 "$1" 1000000
}

# mapping START LENGTH OFFSET PATH
mapping() {
	printf '%16s %5d %12s: ' toy 41 100.000200
	printf 'PERF_RECORD_MMAP2 41/41: [%s(%s) @ %s 08:01 9 0]: r-xp %s\n' "$@"
}

# The program's mapping holds 0x1000000 too, which is the period if that is read as an ip.
mappings() {
	mapping 0x401000 0xf00000 0x1000 /opt/toy
	mapping 0x7f0000001000 0x26000 0x1000 /lib/ld.so
	mapping 0x7ffc00001000 0x2000 0 '[vdso]'
	mapping 0x7f0000101000 0x26000 0x1000 /lib/libc.so
	mapping 0x7f0000201000 0x26000 0x1000 /lib/libm.so
	mapping 0x7f0000301000 0x26000 0x1000 /lib/libz.so
}

# flat COUNT [TEXT]: samples at toy+1234, each followed by TEXT.
flat() {
	for _ in $(seq "$1"); do
		printf '%s %16s work+0x14 (/opt/toy)%b\n' "$(head_of 100.001000)" 401234 "${2:-}"
	done
}

# chains COUNT END FRAME...: samples with a call chain, and then the line END.
chains() {
	for _ in $(seq "$1"); do
		head_of 100.001000 && echo
		for frame in "${@:3}"; do
			printf '\t%16s %s\n' "${frame%% *}" "${frame#* }"
		done
		echo "$2"
	done
}

WORK='401234 work+0x14 (/opt/toy)' MAIN='401300 main+0x20 (/opt/toy)'

# headless COUNT: call chains as 'perf script -F ip' prints them.
headless() {
	mappings | sed 's/.*PERF_RECORD/PERF_RECORD/'
	for _ in $(seq "$1"); do
		printf '\n\t%16s\n\t%16s\n\n' 401234 401300
	done
}

@test "a few samples among many records settle the columns" {
	for count in 1 2 3 4 5; do
		{ mappings && flat $count; } >trace.txt
		echo "I toy+1234 $count" | folds_to pa-ip trace.txt --strict
		sed -i 's/  */ /g' trace.txt
		echo "I toy+1234 $count" | folds_to pa-ip trace.txt --strict
	done
}

@test "a last number that may be a period or an ip gets a warning until --fields says" {
	{ mmap_line 41 0x401000 0xf00000 0x1000 /opt/toy && echo '41 1000000'; } >trace.txt
	ends_with 0 'may be a period' pa-ip trace.txt
	refuses 'may be a period' pa-ip --strict trace.txt
	pa-ip --strict --fields pid,ip trace.txt | summary | diff - <(echo 'I toy+c00000 1')
}

@test "--fields takes a column away as perf does" {
	{ mappings && flat 2; } | sed 's/ 1000000 / /' >trace.txt
	pa-ip --strict --fields=-period trace.txt | summary | diff - <(echo 'I toy+1234 2')
}

@test "call chains that have lost their indentation are refused" {
	for edit in 's/^\s*//' 's/^\s*//; G' 's/^\s*//; /^$/d' 's/\s\+/ /g' 's/\t/    /'; do
		for count in 2 30; do
			{ mappings && chains $count '' "$WORK" "$MAIN"; } | sed "$edit" >trace.txt
			refuses 'have lost the tab' pa-ip trace.txt
		done
	done
	refuses 'have lost the tab' pa-ip <(headless 30 | sed 's/^\s*//')
}

@test "call chains may be double-spaced or run together, if a column starts each" {
	for edit in G '/^$/d'; do
		{ mappings && chains 30 '' "$WORK" "$MAIN"; } | sed "$edit" >trace.txt
		echo 'I toy+1234 30' | folds_to pa-ip trace.txt --strict
	done
	refuses 'they have been doubled' pa-ip <(headless 30 | sed G)
	refuses 'they have been removed' pa-ip <(headless 30 | sed '/^$/d')
}

@test "a banner or a line of source is not the head of a call chain that has none" {
	{ echo 'Recording of toy on host 7' && headless 30; } | pa-ip -q | summary |
		diff - <(echo 'I toy+1234 30')
	headless 30 | sed '10a|4        total += n;' >trace.txt
	echo 'I toy+1234 30' | folds_to pa-ip trace.txt --strict
}

@test "source code and instructions are not samples, and not strays" {
	{ mappings && flat 30 '\n|4          total += n;'; } >code.txt
	{ mappings && flat 30 '\n  toy.c:4 ilen: 3 insn: 48 89 e5\n|4          total += n;'; } >lines.txt
	{ mappings && chains 30 ' ilen: 3 insn: 48 89 e5' "$WORK" "$MAIN"; } >insn.txt
	for file in code.txt lines.txt insn.txt; do
		echo 'I toy+1234 30' | folds_to pa-ip $file --strict
		PA_BATCH_SIZE=100 pa-ip --strict $file | cmp short.pa
	done
}

@test "an inlined frame has the file of the next at its address, and callers need none" {
	{ mappings && chains 30 '' '1234 add+0x4 (inlined)' '1234 work+0x14 (/opt/toy)' \
		'7304 start_main+0x84 (inlined)' '10f0 _start+0x20 (/opt/toy)'; } >trace.txt
	echo 'I toy+1234 30' | folds_to pa-ip trace.txt --strict
}

@test "samples whose first frame names no file are tallied if few, and refused if many" {
	named() { chains "$1" '' '1234 work+0x14 (/opt/toy)'; }
	unnamed() { chains "$1" '' '1400 clone+0xf (inlined)' '1300 main+0x20 (/opt/toy)'; }
	ends_with 0 'skipped 2 samples whose first frame' pa-ip -o out.pa <(mappings && named 30 && unnamed 2)
	[ "$(tally ip.used out.pa) $(tally ip.dropped.no-file out.pa)" = '30 2' ]
	refuses --no-inline pa-ip <(mappings && named 30 && unnamed 11)
	refuses --no-inline pa-ip <(mappings && unnamed 2)
}

@test "texts with other columns that were joined are refused" {
	{ mappings && flat 60 && printf '%5d %16s\n' 41 401300 41 401300; } >trace.txt
	refuses 'trace.txt:67: this sample does not have the columns of the others' pa-ip trace.txt
}

@test "a last line that is cut anywhere, even in its indentation, adds nothing and is tallied" {
	{ mappings && flat 5; } >whole.txt
	for length in $(seq 1 7 "$(flat 1 | tr -d '\n' | wc -c)"); do
		cat whole.txt <(flat 1 | cut -c "-$length" | tr -d '\n') | pa-ip -q >out.pa
		[ "$(tally ip.samples out.pa) $(tally lines.skipped out.pa)" = '5 1' ]
	done
	cat "$TESTS/fixtures/peers/stacks.txt" <(printf ' ') | pa-brstack -q >out.pa
	[ "$(tally brstack.samples out.pa) $(tally lines.skipped out.pa)" = '11 1' ]
}
