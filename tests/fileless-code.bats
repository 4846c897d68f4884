#!/usr/bin/env bats
# Names for code that has no file: a JIT's, from its perf map, and the kernel's, from kallsyms.
# shellcheck disable=SC2154 # bats sets stderr
load common
load traces

KERNEL_ID=c0ffee0123456789c0ffee0123456789c0ffee01
export PERF_BUILDID_DIR=cache

# Pids that no system gives out, so that /tmp has no map for them.
PID=99000001
OTHER=99000002

# runtime PID BASE: a process with a file, and anonymous code at BASE.
runtime() {
	mmap_line "$1" 0x55d0c0a01000 0x2000 0x1000 /opt/node
	mmap_line "$1" "0x$2" 0x40000 "0x$2" //anon rwxp '00:00 0 0'
}

jit_trace() {
	runtime $PID 7f3100000000
	chain_lines $PID 7f3100001010 7f3100002040 55d0c0a01125
	chain_lines $PID 7f3100001020 7f3100002040 55d0c0a01125
	chain_lines $PID 7f3100003000 55d0c0a01125
	chain_lines $PID 55d0c0a01300 7f3100001100 7f3200001010
}

jit_map() {
	printf '%s\n' '7f3100001000 100 JS:*inner /srv/node_modules/@scope/a.js:1' \
		'0x7f3100002000 0x0040 JS:~outer' '7f3100009000 10 JS:~never'
}

folded() {
	pa-export -q "$@"
}

@test "JIT code has the names of its perf map, and only the sampled ones are carried" {
	jit_trace >trace.txt
	jit_map >perf-$PID.map
	pa-stack --perf-map . trace.txt >app.pa
	rm perf-$PID.map
	folded app.pa | diff - <(
		cat <<-'END'
			[node];JS:~outer;JS:*inner /srv/node_modules/@scope/a.js:1 2
			[node];[jit] 1
			[unknown];JS:*inner /srv/node_modules/@scope/a.js:1;[node] 1
		END
	)
	[ "$(grep -c ^symbol app.pa)" -eq 2 ]
	run -1 grep -e $PID -e never app.pa
}

@test "the long pipe needs pa-mmap --jit, which no other fold will take by mistake" {
	jit_trace >trace.txt
	jit_map >any-name.txt
	pa-stack --perf-map any-name.txt trace.txt >app.pa
	pa-split trace.txt | pa-mmap --jit >placed.txt
	pa-stack --perf-map any-name.txt placed.txt | cmp app.pa
	refuses 'pa-mmap --jit' pa-ip placed.txt
	pa-mmap trace.txt | grep -c ^file | diff - <(echo 1)
}

@test "perf 6.1 prints JIT frames as addresses among its offsets" {
	jit_map >perf-$PID.map
	{
		runtime $PID 7f3100000000
		chain_lines $PID "7f3100002010 JS:~outer+0x10 (/tmp/perf-$PID.map)" '1125 main+0x5 (/opt/node)'
	} | pa-stack --perf-map . | folded | diff - <(echo '[node];JS:~outer 1')
}

@test "one name adds up across processes and machines, and one address with two names does not" {
	mkdir one two
	echo '7f3100001000 100 shared' >one/perf-$PID.map
	echo '7f3100001000 100 only-there' >two/perf-$PID.map
	echo '3000005000 100 shared' >two/perf-$OTHER.map
	{ runtime $PID 7f3100000000 && chain_lines $PID 7f3100001010; } >one.txt
	{ cat one.txt && runtime $OTHER 3000000000 && chain_lines $OTHER 3000005020; } >two.txt
	pa-stack --perf-map one one.txt >one.pa
	pa-stack --perf-map two two.txt >two.pa
	pa-merge one.pa two.pa | folded | diff - <(printf '%s\n' 'only-there 1' 'shared 2')
	pa-stack -q --perf-map one/perf-$PID.map two.txt | folded | diff - <(printf '%s\n' '[jit] 1' 'shared 1')
}

@test "an address that was used again has its last name, and the doubt travels with the profile" {
	jit_trace >trace.txt
	{ echo '7f3100000ff0 28 JS:^gone' && jit_map && jit_map; } >perf-$PID.map
	ends_with 0 '25.0% of the counts are in or under JIT code whose address was used again' \
		pa-stack --perf-map . -o app.pa trace.txt
	[ "$(tally jit.reused app.pa)" -eq 1 ]
	run -1 grep gone app.pa
}

@test "a map as users save it gives the same names, and a missing or broken one a warning" {
	jit_trace >trace.txt
	jit_map >map
	pa-stack --perf-map map trace.txt >want
	jit_map | tac | sed 's/$/\r/; G' | head -c -3 >map
	pa-stack --perf-map map trace.txt 2>&1 | cmp want
	{ echo 'Copied from web-7' && jit_map; } >map
	ends_with 0 'skipped 1 of 4 lines' pa-stack --perf-map map trace.txt
	[ "$output" = "$(<want)" ]
	ends_with 0 "/tmp/perf-$PID.map cannot be read" pa-stack trace.txt
	jit_map | tr '\n' '\r' >map
	refuses 'end in CR alone' pa-stack --perf-map map trace.txt
	: >map
	ends_with 0 'map has none of its addresses' pa-stack --perf-map map trace.txt
	mkfifo perf-$PID.map
	ends_with 0 'cannot be read' pa-stack --perf-map . trace.txt
	ends_with 2 'a regular file or a directory' pa-stack --perf-map no-such trace.txt
}

@test "anonymous memory does not hide a file's code, nor keep a later file out" {
	echo '55d0c0a00000 10000 anonymous' >map
	{
		runtime $PID 55d0c0a00000
		chain_lines $PID 55d0c0a01130 55d0c0a00805 55d0c0a08005
		mmap_line $PID 0x55d0c0a08000 0x1000 0 /opt/late.so
		chain_lines $PID 55d0c0a08005
	} | pa-stack --perf-map map | folded | diff - <(printf '%s\n' '[late.so] 1' 'anonymous;anonymous;[node] 1')
}

@test "pa-ip drops JIT code unless it is asked, and pa-report says how to ask" {
	jit_trace >trace.txt
	jit_map >map
	pa-ip -q trace.txt >plain.pa
	[ "$(tally ip.dropped.unmapped plain.pa)" -eq 3 ]
	pa-report -q plain.pa | has_line "fold with pa-stack or 'pa-ip --names'"
	pa-report -q trace.txt | has_line 'for callers, give --records stack'
	pa-ip --perf-map map trace.txt | pa-report -q >report.txt
	has_line '50.0%  jit  *JS:\*inner /srv/node_modules/@scope/a.js:1$' <report.txt
	run -1 grep 'pa-ip --names' report.txt
	pa-ip -q --names trace.txt | pa-report -q | has_line 'no names: none were found when it was folded'
	refuses 'no addresses to draw' pa-heatmap <(pa-ip --perf-map map trace.txt | grep -v node@)
}

# kallsyms BASE MODULE-BASE: the list as it would be after a boot that chose those addresses.
kallsyms() {
	printf "$1%s\n" '000000 T _stext' '000000 T _text' '000400 T entry' '0004f0 T __pfx_work' \
		'000500 t __work_alias' '000500 T work' '000600 T idle' '000700 D jiffies'
	printf "$2%s\t[snd_hda]\n" '0010 t hda_irq' '0080 t hda_probe' '4000 d hda_table'
}

kernel_trace() {
	echo '    0 PERF_RECORD_MMAP -1/0: [0xffffffff9a000000(0x1000) @ 0xffffffff9a000000]: x [kernel.kallsyms]_text'
	echo '    0 PERF_RECORD_MMAP -1/0: [0xffffffffc0a40000(0x3000) @ 0]: x /lib/modules/6.1/snd-hda.ko.xz'
	mmap_line 7 0x55d0c0a01000 0x2000 0x1000 /opt/app
	chain_lines 7 ffffffff9a000510 ffffffff9a0004f0 55d0c0a01200
	chain_lines 7 ffffffffc0a40020 ffffffff9a000500 ffffffff9a000420 55d0c0a01200
	chain_lines 7 ffffffff9a000708
}

kernel_stacks() {
	printf '%s\n' '[app];entry;work 1' '[app];entry;work;hda_irq 1' '[kernel.kallsyms] 1'
}

make_kernel_recording() {
	kernel_trace >trace.txt
	echo "$KERNEL_ID [kernel.kallsyms]" >ids.txt
	write-perf-data --build-ids ids.txt -o perf.data trace.txt
}

@test "the kernel's names come from perf's cache, even from another boot, and then need it no more" {
	make_kernel_recording
	ends_with 0 "its kallsyms is not in perf's build-id cache" pa-stack perf.data
	pa-report -q <<<"$output" | has_line "kernel's kallsyms"
	kallsyms ffffffff81 ffffffffc123 | install -D /dev/stdin "cache/.build-id/c0/${KERNEL_ID:2}/kallsyms"
	pa-stack perf.data >app.pa
	pa-ip --names perf.data >ips.pa
	pa-ip --kernel perf.data >unasked.pa
	rm -r cache
	pa-merge app.pa | folded | diff - <(kernel_stacks)
	grep ^symbol app.pa | sed 's/@[0-9a-f]*//' | has_line -x 'symbol kernel.kallsyms 0x00000500 256 work'
	pa-sym -q ips.pa | has_line '^ip 1 .* # work+0x10$'
	run -1 grep ^symbol unasked.pa
}

@test "kernels with no build id add up by name, and two lists for one build are refused" {
	make_kernel_recording
	kallsyms ffffffff81 ffffffffc123 >one
	sed 's/ work$/ toil/' one >two
	pa-stack --kallsyms one trace.txt >one.pa
	folded one.pa | diff - <(kernel_stacks)
	pa-stack --kallsyms <(cat two) trace.txt | pa-merge - one.pa | folded | grep -c 'toil\|work' | diff - <(echo 4)
	refuses "'toil' and 'work' overlap" pa-merge <(pa-stack --kallsyms one perf.data) <(pa-stack --kallsyms two perf.data)
}

@test "a kallsyms that cannot be used is refused with the cause" {
	kernel_trace >trace.txt
	kallsyms ffffffff81 ffffffffc123 >good
	pa-stack --kallsyms <(sed 's/\t/ /; s/$/\r/; G' good) trace.txt | folded | diff - <(kernel_stacks)
	refuses kptr_restrict pa-stack --kallsyms <(sed 's/^[0-9a-f]*/0000000000000000/' good) trace.txt
	refuses "no symbol '_text'" pa-stack --kallsyms <(grep -v ' _text' good) trace.txt
	refuses 'trace.txt:1: expected an address, a type and a name' pa-stack --kallsyms trace.txt trace.txt
	refuses 'expected an address' pa-stack --kallsyms <(sed 's/ work/ \x00/' good) trace.txt
	refuses 'is empty' pa-stack --kallsyms /dev/null trace.txt
}
