# perf.data is a second way to the events that perf's text gives.
# shellcheck disable=SC2086,SC2002 # a shape is several words; cat makes a pipe on purpose
# shellcheck disable=SC2154 # bats sets stderr
load common
load perf-data
load traces

setup_file() {
	export TRACE=$BATS_FILE_TMPDIR/trace.txt WANT=$BATS_FILE_TMPDIR/want.pa
	reloading_trace 40 50 >"$TRACE"
	counts pa-brstack -q "$TRACE" >"$WANT"
}

# reads_as_text OPTION...: a perf.data written with the options folds as its text does.
reads_as_text() {
	echo "shape: $*"
	rm -rf perf.data
	write-perf-data "$@" -o perf.data "$TRACE"
	counts pa-brstack -q --strict perf.data | same_as "$WANT"
}

# poke FILE OFFSET BYTES: overwrites part of a file. BYTES has printf's escapes.
poke() {
	printf %b "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

word_at() {
	od -An -tu8 -j "$2" -N8 "$1" | tr -d ' '
}

@test "each sample is placed in the library that was loaded when it was taken" {
	write-perf-data --cpus 4 -o perf.data "$TRACE"
	pa-ip -q perf.data >out.pa
	[ "$(grep -c '^ip ' out.pa)" -eq 40 ]
	[ "$(grep -c '^ip 50 lib[0-9]*\.so@[0-9a-f]* 0x00001234$' out.pa)" -eq 40 ]
	grep -qx 'event 1600 ip cycles:u' out.pa
	grep -qx 'event 400 ip instructions:u' out.pa
	[ "$(pa-brstack -q perf.data | grep -c '^trace 50 50 call .* 0x00001040 .* 0x00001200 -$')" -eq 40 ]
}

@test "every shape of a recording gives the counts of its text" {
	for shape in "${SHAPES[@]}"; do
		reads_as_text $shape
	done
}

@test "the shapes of perf releases after 6.1 are read too" {
	reads_as_text --cpus 4 --compress 83
	reads_as_text --cpus 4 --compress 83 --pipe
	reads_as_text --attr-size 400
	reads_as_text --attr-size 400 --pipe
}

@test "where the reads end, and on how many threads, changes nothing" {
	for shape in "${SHAPES[@]}"; do
		rm -rf perf.data
		reloading_trace 10 20 | write-perf-data $shape -o perf.data
		pa-split -j 1 perf.data >want.txt
		for size in 1 1021; do
			PA_BATCH_SIZE=$size pa-split -j 3 perf.data | cmp - want.txt
		done
	done
}

@test "either mode is read from a pipe" {
	for shape in '--cpus 4' '--cpus 4 --pipe' '--cpus 4 --pipe --no-rounds' '--compress 81'; do
		write-perf-data $shape "$TRACE" | counts pa-brstack -q | same_as "$WANT"
	done
}

@test "pipe mode needs nothing on disk" {
	write-perf-data --pipe --cpus 4 --compress 81 "$TRACE" |
		TMPDIR=/nonexistent counts pa-brstack -q | same_as "$WANT"
}

@test "the long pipe gives the bytes of the short one" {
	write-perf-data --cpus 4 -o perf.data "$TRACE"
	pa-split perf.data | pa-mmap | pa-brstack -q | cmp - <(pa-brstack -q perf.data)
}

@test "the dialects' hardware reads the same from perf.data" {
	for name in 02 14 15 16 17 18 20 21 22 23 24; do
		write-perf-data -o perf.data "$(dialect $name)"
		pa-brstack -q --kernel "$(dialect $name)" | grep '^trace' >want.pa
		pa-brstack -q --kernel perf.data | grep '^trace' | same_as want.pa
	done
}

@test "every branch type reads the same from text and from perf.data" {
	local types=(COND UNCOND IND CALL IND_CALL RET SYSCALL SYSRET COND_CALL COND_RET ERET IRQ SERROR
		NO_TX FAULT_ALGN FAULT_DATA FAULT_INST ARCH_{1..5})
	{
		echo '   42 PERF_RECORD_MMAP2 42/42: [0x1000(0x1000) @ 0 08:00 1 0]: r-xp /opt/app'
		printf '   42  0x1010/0x1020/P/-/-/3/%s \n' "${types[@]}"
	} >trace.txt
	printf '%s\n' "${types[@],,}" | sort >want
	pa-brstack trace.txt | awk '$1 == "trace" { print $4 }' | sort | same_as want
	write-perf-data trace.txt | pa-brstack | awk '$1 == "trace" { print $4 }' | sort | same_as want
}

@test "call chains reach the frames, deferred or not" {
	write-perf-data -o plain.data "$(dialect 11)"
	write-perf-data --defer --cpus 2 -o deferred.data "$(dialect 11)"
	pa-split "$(dialect 11)" | grep -o ' ^.*' >want
	[ "$(wc -l <want)" -eq 4 ]
	pa-split plain.data | grep -o ' ^.*' | same_as want
	pa-split deferred.data | grep -o ' ^.*' | same_as want
}

@test "build ids come from the header, or from a pipe's records" {
	echo '5eed0123456789ab /opt/lib7.so' >ids.txt
	for shape in '' --pipe '--threads --cpus 2'; do
		rm -rf perf.data
		write-perf-data $shape --build-ids ids.txt -o perf.data "$TRACE"
		pa-brstack -q perf.data >out.pa
		grep -q '^module .* 5eed0123456789ab file /opt/lib7.so$' out.pa
		grep -q '^module .* - file /opt/lib8.so$' out.pa
	done
}

@test "build ids come from mappings" {
	sed 's/08:00 7 0/<5eed0123456789ab>/' "$TRACE" | write-perf-data | pa-brstack -q >out.pa
	grep -q '^module .* 5eed0123456789ab file /opt/lib7.so$' out.pa
}

@test "events of a file without names are named as perf names them" {
	write-perf-data --no-names "$TRACE" | pa-ip -q | grep '^event' >events
	same_as events <<-END
		event 400 ip cycles:u
		event 1600 ip instructions:u
	END
}

@test "the idle task has perf's name for it" {
	write-perf-data -o perf.data <<-END
		    0 PERF_RECORD_MMAP -1/0: [0xffffffff81000000(0x1000) @ 0xffffffff81000000]: x [kernel.kallsyms]_text
		    0 cycles:  ffffffff81000010
		    7 cycles:  ffffffff81000020
	END
	pa-ip --kernel --comm swapper perf.data | awk '$1 == "ip" { print $2, $4 }' >got
	same_as got <<<'1 0x00000010'
}

@test "a guest's samples are tallied and not placed in the host's mappings" {
	write-perf-data --guest "$TRACE" | pa-brstack -q >out.pa
	[ "$(tally samples.guest out.pa)" -eq 2000 ]
	grep '^trace' out.pa | same_as <(grep '^trace' "$WANT")
}

@test "lost records and lost samples are tallied" {
	write-perf-data --extra '02000000 0000 1800 0000000000000000 1100000000000000
		0d000000 0000 1000 0500000000000000' "$TRACE" | pa-brstack -q >out.pa
	[ "$(tally records.lost out.pa)" -eq 17 ]
	[ "$(tally samples.lost out.pa)" -eq 5 ]
}

@test "unknown records and tracing data are skipped" {
	reads_as_text --extra '3f000000 0000 1000 ffffffffffffffff  c8000000 0000 0900 ff'
	reads_as_text --extra '09000100 0000 0800'
	reads_as_text --pipe --extra '42000000 0000 0c00 08000000  0000000000000000'
}

@test "a record that comes more than a round late is counted and tallied" {
	# A rename at time 1, after the last round.
	write-perf-data --pipe -o perf.data "$TRACE"
	printf '\3\0\0\0\0\0\60\0%s%s\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0' 'pid tid name    ' 'pid tid ' >>perf.data
	ends_with 0 'perf.data: 1 record came too late' pa-brstack -o out.pa perf.data
	[ "$(tally records.late out.pa)" -eq 1 ]
	[ "$(tally brstack.used out.pa)" -eq 2000 ]
}

@test "stacks of calls never pass for a history of branches" {
	write-perf-data --branch-type 0x801 -o perf.data "$TRACE"
	refuses "record with '-j any,u'" pa-brstack perf.data
	[ "$(pa-ip -q perf.data | grep -c '^ip 50 ')" -eq 40 ]
}

@test "filtered branches are counted, but the runs between them are unknown" {
	awk '$1 == "trace" { $9 = "-" } 1' "$WANT" | pa-merge | grep '^trace' >want
	for filter in 0x11:ANY_CALL 0x81:ABORT_TX 0x109:ANY\|IN_TX; do
		write-perf-data --branch-type "${filter%:*}" -o perf.data "$TRACE"
		{ echo "# event : name = cycles:u, branch_sample_type = USER|${filter#*:}, x = 1" && cat "$TRACE"; } >text
		for file in perf.data text; do
			ends_with 0 'branch filter' pa-brstack -o out.pa $file
			grep '^trace' out.pa | same_as want
			[ "$(tally brstack.filtered out.pa)" -eq 2000 ]
			pa-split -q $file | pa-mmap | pa-brstack -q | cmp - out.pa
			refuses 'branch filter' pa-brstack --strict $file
		done
	done
	reads_as_text --branch-type 0x19
}

@test "joined files are refused, from a file or a pipe" {
	for shape in '' --pipe; do
		write-perf-data $shape "$TRACE" >one.data
		cat one.data one.data >two.data
		refuses 'cannot be joined' pa-brstack two.data
		refuses 'cannot be joined' pa-brstack <(cat two.data)
	done
	write-perf-data -o one.data "$TRACE"
	refuses 'was something appended' pa-brstack <(cat one.data "$TRACE")
	counts pa-brstack -q --strict <(cat one.data && head -c 4096 /dev/zero) | same_as "$WANT"
	pa-brstack -q <(cat one.data && echo junk) | grep -x 'tally 5 bytes.stray'
}

@test "a guest's exec, fork and exit leave the host's process of that pid alone" {
	write-perf-data --pipe "$TRACE" >host.data
	# Misc 5 is a guest's user mode. The last 24 bytes are the task, the time and the event's id.
	trailer='2a0000002a000000 ffffffffffffff00 0000000000000000'
	exec="03000000 0520 3000 2a0000002a000000 7800000000000000 $trailer"
	tasks="0500 3800 2a000000 01000000 2a000000 01000000 ffffffffffffff00 $trailer"
	printf %b "$(sed 's/ //g; s/../\\x&/g' <<<"$exec 07000000 $tasks 04000000 $tasks")" >>host.data
	pa-split host.data | grep -E '^(exec|fork|exit)' >got
	same_as got <<<'exec 42/42 app'
	pa-brstack -q --strict host.data >/dev/null
}

@test "advice on a perf.data names no option of perf script" {
	printf '%5d %17x\n' 1 0x1234 | write-perf-data -o plain.data
	for tool in pa-brstack pa-ip pa-mem pa-mmap; do
		refuses '' $tool plain.data
		[[ $stderr != *'perf script'* ]]
	done
}

@test "raw hardware traces are refused with the perf command that decodes them" {
	local packets='47000000 0000 1000 0800000000000000  0000000000000000'
	write-perf-data --extra "46000000 0000 1000 01000000 00000000 $packets" -o pt.data "$TRACE"
	refuses 'perf script' pa-brstack pt.data
	refuses '--itrace=i1000il' pa-brstack pt.data
	write-perf-data --pipe --extra "46000000 0000 1000 03000000 00000000 $packets" -o etm.data "$TRACE"
	refuses '--itrace=i1000il' pa-brstack - < <(cat etm.data)
}

@test "the other byte order is refused with the perf command that reads it" {
	write-perf-data -o perf.data "$TRACE"
	poke perf.data 0 2ELIFREP
	refuses 'other byte order; pipe in: perf script' pa-brstack perf.data
}

@test "a part of a --threads directory is refused" {
	write-perf-data --threads --cpus 2 -o perf.data "$TRACE"
	refuses 'name its directory' pa-brstack perf.data/data
}

@test "every thread's file is read, whatever its number" {
	write-perf-data --threads --cpus 3 -o perf.data "$TRACE"
	mv perf.data/data.1 perf.data/data.17
	counts pa-brstack -q perf.data | same_as "$WANT"
}

@test "a folder that merely has a file named data is no recording" {
	mkdir runs
	cp "$TRACE" runs/data
	counts pa-brstack -q runs | same_as "$WANT"
}

@test "a killed recorder's file is read as far as it is whole" {
	write-perf-data --killed -o perf.data "$TRACE"
	truncate -s -20 perf.data
	ends_with 0 'perf record was killed' pa-brstack -o out.pa perf.data
	[ "$(tally brstack.used out.pa)" -eq 1999 ]
	[ "$(tally recordings.cut out.pa)" -eq 1 ]
	refuses 'perf record was killed' pa-brstack --strict perf.data
}

@test "zeros that a crash left after the records are not damage" {
	write-perf-data --killed -o perf.data "$TRACE"
	truncate -s +4096 perf.data
	ends_with 0 'perf record was killed' pa-brstack -o out.pa perf.data
	[ "$(tally brstack.used out.pa)" -eq 2000 ]
}

@test "a cut file is never taken for whole" {
	reloading_trace 1 2 | write-perf-data -o whole.data
	for ((size = 8; size < $(wc -c <whole.data); size += 29)); do
		head -c "$size" whole.data >perf.data
		refuses 'cut' pa-brstack --strict perf.data
	done
}

@test "a pipe, a compressed stream or a thread's file that ends inside a record gets a warning" {
	for shape in --pipe '--pipe --compress 81' '--pipe --no-rounds'; do
		write-perf-data $shape "$TRACE" | head -c -20 >perf.data
		ends_with 0 'perf.data: cut short' pa-brstack perf.data
		ends_with 0 'stdin: cut short' pa-brstack < <(cat perf.data)
	done
	write-perf-data --threads --cpus 2 -o threads.data "$TRACE"
	truncate -s -20 threads.data/data.0
	ends_with 0 'cut short' pa-brstack threads.data
}

@test "a compressed stream that is cut between two whole payloads gets a warning too" {
	write-perf-data --pipe --compress 81 -o whole.data "$TRACE"
	# The first payload ends inside one of the records that it packs.
	at=16 type=0
	while ((type != 81)); do
		type=$(($(word_at whole.data $at) & 0xffff))
		at=$((at + $(od -An -tu2 -j $((at + 6)) -N2 whole.data)))
	done
	head -c $at whole.data >perf.data
	ends_with 0 'perf.data: cut short' pa-brstack perf.data
}

@test "a sample keeps its period, in perf.data as in text" {
	printf '%5d %10d %14s:  %16s\n' 42 1009 cycles:u 401000 42 77 cycles:u 401004 >text
	[ "$(print-periods text | xargs)" = '1009 77' ]
	write-perf-data -o perf.data text
	[ "$(print-periods perf.data | xargs)" = '1009 77' ]
}

@test "a record of an impossible size is refused with its place" {
	write-perf-data -o perf.data "$TRACE"
	start=$(word_at perf.data 40)
	poke perf.data $((start + 6)) '\0\0'
	refuses "the record at byte $start has an impossible size" pa-brstack perf.data
}

@test "damaged compressed data is refused" {
	write-perf-data --extra '51000000 0000 1000 0102030405060708' -o perf.data "$TRACE"
	refuses 'cannot decompress' pa-brstack perf.data
}

@test "a few samples that overrun their records are skipped, and many are refused" {
	local short='09000000 0200 1000 6400000000000000'
	write-perf-data --extra "$short" -o perf.data "$TRACE"
	ends_with 0 'skipped 1 damaged record' pa-brstack -o out.pa perf.data
	[ "$(tally records.bad out.pa)" -eq 1 ]
	refuses 'damaged' pa-brstack --strict perf.data
	write-perf-data --extra "$(printf "$short%.0s" {1..30})" -o perf.data "$TRACE"
	refuses 'damaged: 30 of 2071 records' pa-brstack perf.data
}

@test "a header that points outside the file is refused" {
	for field in 16 24 32 40; do
		write-perf-data -o perf.data "$TRACE"
		poke perf.data "$field" '\377\377\377\377\377\377\377\377'
		refuses 'damaged' pa-brstack perf.data
	done
}
