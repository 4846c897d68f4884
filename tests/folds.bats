# pa-brstack, pa-ip and pa-mem: what each counts, and which samples they are given.
load common
load traces

@test "a trace is a branch and the run after it: known, unknown or invalid" {
	{
		mmap_line 1 0x10000 0x1000 0 /app
		mmap_line 1 0x20000 0x1000 0 /lib
		stack_line 1 0x10050/0x10060 0x10010/0x10020 0x20010/0x10030 0x10000/0x10005 0x90000/0x10000
	} | pa-brstack | grep '^trace' | sed 's/@[0-9a-f]*//g' >got.txt
	same_as got.txt <<-END
		trace 1 0 - - - app 0x00000000 0x00000000
		trace 1 0 - app 0x00000000 app 0x00000005 !
		trace 1 0 - app 0x00000010 app 0x00000020 0x00000050
		trace 1 0 - app 0x00000050 app 0x00000060 -
		trace 1 0 - lib 0x00000010 app 0x00000030 !
	END
}

# Each limit of aggregate/trace_slot.h is met from both sides, in the middle of a long stack.
@test "large counts, long runs, far offsets and many modules are all counted exactly" {
	gawk 'function place(file, offset) { return sprintf("m%d@ 0x%08x", file, offset) }
		function entry(file, from, to, end, missed) {
			printf " %d:%x/%d:%x%s", file, from, file, to, missed ? "/M" : ""
			trace = place(file, from) " " place(file, to) " " (end < 0 ? "-" : sprintf("0x%08x", end))
			count[trace]++; mispredicts[trace] += missed
		}
		function stacks(repeats, file, start, run, misses) {
			for (i = 0; i < repeats; i++) {
				printf "p 1"
				for (at = 9; at; at--)
					entry(file, start + (at - 1) * (run + 2), start + (at - 1) * (run + 2) + 2,
						at == 9 ? -1 : start + at * (run + 2), i < misses)
				print ""
			}
		}
		BEGIN {
			print "#pa/1"
			for (n = 1; n <= 16385; n++) print "file " n " - file /m" n
			for (n = 1022; n <= 1026; n++) stacks(n, n, 16, 1, n - 896)
			stacks(5000, 1, 0, 0, 5000)
			for (n = 2046; n <= 2049; n++) stacks(2, 2, 0, n, 1)
			stacks(2, 2, 0, 4096, 1); stacks(2, 3, 2 ^ 32 - 14, 1, 1); stacks(2, 3, 2 ^ 40 - 27, 1, 0)
			for (n = 16383; n <= 16385; n++) stacks(2, n, 16, 1, 1)
			print "#end"
			for (trace in count) print "trace", count[trace], mispredicts[trace], "-", trace >"want"
		}' >placed.txt
	for way in PA_BATCH_SIZE=4096 PA_PORTABLE=1; do
		env $way pa-brstack -j3 placed.txt | sed -n '/^trace/s/@[0-9a-f]*/@/gp' | sort | same_as <(sort want)
	done
}

@test "every sample and every entry is accounted for" {
	pa-brstack "$(dialect 20)" | grep '^tally' >got.txt
	same_as got.txt <<-END
		tally 2 brstack.dropped.kernel
		tally 1 brstack.dropped.no-stack
		tally 25 brstack.entries
		tally 7 brstack.entries.kernel
		tally 16 brstack.entries.used
		tally 2 brstack.entries.zero
		tally 7 brstack.samples
		tally 4 brstack.used
	END
}

@test "--kernel keeps kernel entries, as distances from _text, and modules as modules" {
	pa-brstack --kernel "$(dialect 20)" >out.pa
	grep -q '^module kernel.kallsyms@[0-9a-f]* - _text \[kernel.kallsyms\]$' out.pa
	summary <out.pa >got.txt
	grep -qxF 'B demo.ko+40 -> kernel.kallsyms+f0 1 0' got.txt
	grep -qxF 'R kernel.kallsyms+800..900 1' got.txt
	grep -qxF 'R app+1244..1248 1' got.txt
	run -1 grep -F 'R app+1244..1250' got.txt
	long_pipe pa-brstack "$(dialect 20)" --kernel | cmp out.pa
}

@test "kernels at different random addresses add up" {
	sed 's/ffffffff9a/ffffffffb7/g' "$(dialect 20)" >moved.txt
	pa-brstack --kernel "$(dialect 20)" moved.txt | summary | has_line -xF 'R kernel.kallsyms+800..900 2'
}

@test "an old kernel mapping with a junk start does not swallow user space" {
	sed 's/\[0xffffffff9a000000(0x1400000)/[0(0xffffffff9fffffff)/' "$(dialect 20)" >old.txt
	stack_line 4242 0x7000/0x55d0c0a01100 >>old.txt
	pa-brstack --kernel old.txt | summary >got.txt
	grep -qxF 'R kernel.kallsyms+800..900 1' got.txt
	grep -qxF 'B ? -> app+1100 1 0' got.txt
}

@test "a 32-bit kernel is known by its mapping" {
	{
		echo '    0 PERF_RECORD_MMAP -1/0: [0xc1000000(0x800000) @ 0xc1000000]: x [kernel.kallsyms]_stext'
		mmap_line 1 0xf4000000 0x1000 0 /app
		stack_line 1 0xf4000050/0xf4000060 0xc1000010/0xf4000030 0xf4000010/0xf4000020
	} | pa-brstack | summary | has_line -xF 'R app+20..50 1'
}

@test "--skylake drops two entries from the first stack of 32 onwards" {
	mapfile -t full < <(printf '0x100%02x/0x10100\n' {1..32})
	{
		mmap_line 1 0x10000 0x1000 0 /app
		stack_line 1 "${full[@]:0:3}"
		stack_line 1 "${full[@]}"
		stack_line 1 "${full[@]:0:3}"
	} | pa-brstack --skylake | branches | grep '^app+[1-4] ' >got.txt
	printf 'app+%s\n' '1 -> app+100 1' '2 -> app+100 1' '3 -> app+100 3' '4 -> app+100 1' | same_as got.txt
}

# used_with FILE OPTION...: how many samples pa-brstack uses, the same by either pipe.
used_with() {
	pa-brstack -q "$@" >short.pa && long_pipe pa-brstack "$@" | cmp short.pa &&
		tally brstack.used short.pa
}

@test "--pid keeps processes, with their threads" {
	[ "$(used_with "$(dialect 22)" --pid 4250)" -eq 2 ]
	[ "$(tally brstack.dropped.pid short.pa)" -eq 3 ]
	[ "$(used_with "$(dialect 22)" --pid 4250,4242)" -eq 5 ]
	[ "$(used_with "$(dialect 08)" --pid 4242)" -eq 4 ]
	refuses 'none is of a process that --pid names' pa-brstack --pid 1 "$(dialect 22)"
	refuses 'have the pid column' pa-brstack --pid 1 "$(dialect 05)"
}

@test "--comm goes by the column, or else by the task events" {
	[ "$(used_with "$(dialect 07)" --comm '77 1/2 [3] 4:')" -eq 1 ]
	[ "$(used_with "$(dialect 22)" --comm tool)" -eq 1 ]
	[ "$(used_with "$(dialect 22)" --comm app)" -eq 4 ]
	[ "$(used_with "$(dialect 22)" --comm app,tool)" -eq 5 ]
}

@test "--time takes perf's START,STOP, with both ends included and either left out" {
	[ "$(used_with "$(dialect 12)" --time 8100.0015,8100.002)" -eq 2 ]
	[ "$(used_with "$(dialect 12)" --time 8100.0016,)" -eq 2 ]
	[ "$(used_with "$(dialect 12)" --time ,8100.00125)" -eq 1 ]
	[ "$(used_with "$(dialect 12)" --time ',8100.00125 8100.00225,8101')" -eq 2 ]
	refuses 'have the time column' pa-brstack --time 1,2 "$(dialect 02)"
	ends_with 2 'takes START,STOP' pa-brstack --time 2,1 "$(dialect 12)"
}

@test "--max-samples counts the samples of every process, and tallies the rest" {
	[ "$(used_with "$(dialect 22)" --max-samples 3 --pid 4250)" -eq 1 ]
	[ "$(tally brstack.dropped.max-samples short.pa)" -eq 2 ]
}

# ip_lines EVENT...: one sample of each.
ip_lines() {
	mmap_line 1 0x10000 0x1000 0 /app
	printf '    1 %s:             10010\n' "$@"
}

@test "the core types of a hybrid CPU add up in silence; unlike events warn" {
	run --separate-stderr pa-ip <(ip_lines cpu_core/cycles/u cpu_atom/cycles/u cpu_atom/cycles:u/)
	[[ $status -eq 0 && -z $stderr && $output == *'ip 3 app@'* ]]
	ends_with 0 'unlike events, cycles:u and instructions:u' pa-ip <(ip_lines cycles:u instructions:u)
	[[ $output == *$'event 1 ip cycles:u\nevent 1 ip instructions:u'* ]]
}

@test "--event takes a whole name, or the event without PMU and modifiers" {
	ip_lines cpu_core/cycles/u cpu_atom/cycles/u cycles:k instructions:u >trace.txt
	echo 'I app+10 3' | folds_to pa-ip trace.txt --event cycles
	echo 'I app+10 1' | folds_to pa-ip trace.txt --event cpu_atom/cycles/u
	echo 'I app+10 2' | folds_to pa-ip trace.txt -q -e cycles:k: -e instructions
	refuses 'none is of the event' pa-ip --event branches trace.txt
}

@test "pa-ip takes a call chain's first frame, be it an address or an offset in a named file" {
	for frames in '55d0c0a01130 main\n\t    7f3a5c212418' \
		'        1130 inner (inlined)\n\t            1130 main (/opt/demo/app)'; do
		{ grep MMAP "$(dialect 02)" && printf ' 4242 \n\t    %b\n\n' "$frames"; } >trace.txt
		echo 'I app+1130 1' | folds_to pa-ip trace.txt
	done
	refuses 'leave the chains out with -G' pa-ip "$(dialect 11)"
}

@test "pa-ip drops kernel samples unless asked" {
	{ grep MMAP "$(dialect 20)" && printf ' 4242  %16s\n' ffffffff9a000100 55d0c0a01130; } >trace.txt
	echo 'I app+1130 1' | folds_to pa-ip trace.txt
	printf 'I %s 1\n' app+1130 kernel.kallsyms+100 | folds_to pa-ip trace.txt --kernel
}

# load_lines DATA...: loads by one instruction of a PIE at 0x550000000000.
load_lines() {
	mmap_line 1 0x550000001000 0x1000 0x1000 /app
	printf "    1 ${EVENT:-cpu/mem-loads/P}: %16s     550000001010\n" "$@"
}

loaded() {
	pa-mem "$@" >short.pa && long_pipe pa-mem "$@" | cmp short.pa &&
		awk '$1 == "load" { print $5 }' short.pa | xargs
}

@test "pa-mem keeps data within a window round the module" {
	load_lines 550000000040 54fffffff000 550004000000 550040000000 7ffd00000000 540000000000 >trace.txt
	[ "$(loaded trace.txt)" = '0x00000040 0x04000000 0xfffffffffffff000' ]
	[ "$(tally mem.dropped.outside short.pa)" -eq 3 ]
	[ "$(loaded trace.txt --window 2G)" = '0x00000040 0x04000000 0x40000000 0xfffffffffffff000' ]
}

@test "data mappings tell a large .bss from a heap close by" {
	{
		mmap_line 1 0x550000003000 0x1000 0x2000 /app rw-p
		mmap_line 1 0x550000004000 0x50000000 0 //anon rw-p
		mmap_line 1 0x550000100000 0x1000 0 '[heap]' rw-p
		mmap_line 1 0x54ffffff0000 0x1000 0 /other rw-p
		load_lines 550000003008 550000004008 550000100008 54ffffff0008
	} >trace.txt
	[ "$(loaded trace.txt --window 0)" = '0x00003008 0x00004008' ]
}

@test "pa-mem takes stores and other events only when they are named" {
	EVENT=cpu/mem-stores/P load_lines 550000004010 >trace.txt
	refuses 'name it with --event' pa-mem trace.txt
	[ "$(loaded trace.txt --event mem-stores)" = 0x00004010 ]
}

# faults PERIOD...: a sample with each period, the first at lib.so+10 and the others at lib.so+20.
faults() {
	local ip=10010 period
	mmap_line 1 0x10000 0x1000 0 /lib.so
	for period; do
		printf '%5d %10d page-faults: %17s\n' 1 "$period" $ip
		ip=10020
	done
}

@test "--period counts events, by either pipe, and periods that vary get a warning without it" {
	faults 900 1 2 3 >trace.txt
	ends_with 0 'pa-ip --period' pa-ip trace.txt
	run -0 --separate-stderr pa-ip --period trace.txt
	[ -z "$stderr" ]
	printf 'I lib.so+%s\n' '10 900' '20 6' | same_as <(summary <<<"$output")
	[ "$(pa-split --period trace.txt | pa-mmap | pa-ip --period)" = "$output" ]
	refuses 'pa-split --period' pa-ip --period <(pa-split trace.txt)
	faults 900 1000 1100 | pa-ip 2>&1 >/dev/null | same_as /dev/null
}

@test "a selection that leaves nothing says what there is" {
	sample() { printf '%16s %5d %12s: %s: %17x\n' "$@" 0x10010; }
	{ sample make 7 8100.250000 cycles && sample cc1 9 8160.500000 faults && sample cc1 9 8161.000000 faults; } >trace.txt
	refuses "they are of 'cc1', 'make'" pa-ip --comm ld trace.txt
	refuses "they are of 'faults', 'cycles'" pa-ip -e instructions trace.txt
	refuses "they are of '9', '7'" pa-ip --pid 1 trace.txt
	refuses 'they lie within 8100,8162' pa-ip --time 1,2 trace.txt
	refuses '--per-thread' pa-ip --time 1,2 <(faults 1)
}

@test "the latest time survives a stream, and a file number past the limit does not" {
	echo 's 1 @18446744073.709551615 1234' | cat <(echo '#pa/1') - <(echo '#end') | pa-split | grep -F 709551615
	printf '%s\n' '#pa/1' 'file 8388609 - file /app' 'p 1 1:10' '#end' >stream
	refuses "bad file number '8388609'" pa-ip stream
}
