#!/usr/bin/env bats
# Arm SPE's packets in a perf.data. tests/peers/spe.bats compares the decoding with perf's.
# shellcheck disable=SC2154 # bats sets stderr
# shellcheck disable=SC2086 # a shape is several words
load common
load traces
load programs
load perf-data

# summary_of FILE: with the runs and branches alone, however they were paired into traces.
summary_of() {
	pa-brstack --strict "$1" | summary
}

# Three processes at one address, the second of which runs another program halfway.
family_trace() {
	family_lines | awk '{ sub(/^ *[0-9]+/, sprintf("%5d/%-5d", $1 == 12 ? 10 : $1, $1)) } 1'
}

family_lines() {
	exec_line 10 app
	mmap_line 10 0x401000 0x1000 0x1000 /opt/app
	fork_line 11:11 10:10
	fork_line 10:12 10:10
	fork_line 13:13 10:10
	for round in {1..400}; do
		((round != 200)) || { exec_line 11 next && mmap_line 11 0x401000 0x1000 0x1000 /opt/next; }
		for task in 10 11 12 13; do
			stack_line $task 0x4011$((task + 20))/0x401100 0x401080/0x401110 0x4010$((round % 7))0/0x401070
		done
	done
}

@test "records from several CPUs find their processes, by context packets or by switches" {
	family_trace >trace.txt
	summary_of trace.txt >want
	has_line next+ <want
	for shape in '--spe context' '--spe switches' '--spe context --pipe' '--spe switches --no-rounds' \
		'--spe context --chunk 1000000 --round 1' '--spe switches --chunk 40' '--spe context --compress 81'; do
		write-perf-data --cpus 3 $shape -o perf.data trace.txt
		summary_of perf.data | same_as want
		summary_of - < <(cat perf.data) | same_as want
	done
}

@test "threads, batches and the long pipe change no byte, and selection works" {
	family_trace | write-perf-data --spe context --cpus 3 -o perf.data
	pa-brstack -j1 perf.data >one.pa
	PA_BATCH_SIZE=300 pa-brstack -j8 perf.data | cmp one.pa
	long_pipe pa-brstack perf.data | cmp one.pa
	has_line -x 'event 4800 trace arm_spe' <one.pa
	[ "$(tally brstack.used <(pa-brstack --pid 10 perf.data))" -eq 2400 ]
	[ "$(tally brstack.used <(pa-brstack --comm next perf.data))" -eq 603 ]
}

@test "with no timestamps, an address that held two files is left unplaced" {
	family_trace | write-perf-data --spe timeless --cpus 3 -o perf.data
	pa-brstack -q perf.data | summary >got.txt
	has_line -x 'B app+1130 -> app+1100 400 0' <got.txt
	{ exec_line 1 app && mmap_line 1 0x401000 0x1000 0 /opt/one.so && stack_line 1 0x401020/0x401000 &&
		mmap_line 1 0x401000 0x1000 0 /opt/two.so; } | write-perf-data --spe timeless -o perf.data
	refuses 'record Arm SPE with timestamps' pa-brstack perf.data
}

@test "the arm program's packets give perf2bolt's fdata, with no perf" {
	build_program arm
	write-perf-data --spe context --cpus 2 -o perf.data "$FIXTURES/arm/spe.txt"
	pa-emit -q -b arm perf.data | sort | same_as <(sort "$FIXTURES/arm/spe.fdata")
	PATH=/nowhere "$PA_BUILD/compat/perf2bolt" --spe -p perf.data -o out.fdata arm
	sort out.fdata | same_as <(sort "$FIXTURES/arm/spe.fdata")
}

@test "loads count without their tags, stores do not, and every record is a plain sample" {
	{
		mmap_line 1 0x401000 0x1000 0x1000 /opt/app
		printf '    1 %s: %16s %16s\n' mem-loads 404010 401100 mem-loads 404010 401100 mem-stores 404020 401200
	} | write-perf-data --spe context -o perf.data
	pa-mem perf.data | grep ^load | sed 's/@[0-9a-f]*//' | diff - <(echo 'load 2 app 0x00001100 0x00004010')
	pa-ip perf.data | summary | diff - <(printf '%s\n' 'I app+1100 2' 'I app+1200 1')
}

# with_packets HEX...: a perf.data with those bytes in the one buffer of thread 1, which maps /opt/app.
with_packets() {
	local bytes=$* size
	bytes=${bytes// /}
	size=$(printf '%02x%02x' $((${#bytes} / 2 % 256)) $((${#bytes} / 512)))
	{
		mmap_line 1 0x401000 0x1000 0x1000 /opt/app
		echo '    0 PERF_RECORD_MMAP -1/0: [0xffff800008000000(0x1000) @ 0xffff800008000000]: x [kernel.kallsyms]_text'
	} | write-perf-data -o perf.data --extra "46000000 0000 1000 04000000 00000000
		47000000 0000 3000 ${size}000000000000 $(printf %032d 0) 00000000 01000000 ffffffff 00000000 $bytes"
}

FROM='b0 1011400000000080'
TO='b1 0011400000000080'

@test "packets as the architecture defines them" {
	with_packets "0000 $FROM 4a01 528200 9a0500 20 99 0700 21 b0 0000000000000000 2100 0000 $TO 01" \
		"$FROM 4a01 62 42000000 01" \
		"$FROM 4a00 4242 $TO b4 f010400000000080 01" \
		"$FROM 4a01 4280 $TO 01" \
		"b0 100000080080ffc0 4a00 b1 000000080080ffa0 01"
	pa-brstack --strict --kernel perf.data >got.pa
	summary <got.pa | diff - <(
		sort <<-'END'
			B app+1110 -> app+1100 2 1
			N app+1110 -> app+1114 1 0
			R app+10f0..1110 1
			B kernel.kallsyms+10 -> kernel.kallsyms+0 1 0
		END
	)
	[ "$(tally spe.not-retired got.pa)" -eq 1 ]
}

@test "a file cannot bring the record that we make of SPE's" {
	write-perf-data --extra '00ff0000 0000 0800  01ff0000 0000 0800' -o perf.data "$(dialect 04)"
	summary_of perf.data | same_as <(summary_of "$(dialect 04)")
}

@test "a damaged record is skipped and tallied, and the next is read" {
	good="$FROM 4a00 4202 $TO 01"
	for damage in "$FROM ff 4a00 $TO 01" "4a00 $TO 01" "$FROM 4a00" 'f3 f4 f5'; do
		with_packets "$good $damage $good"
		ends_with 0 'skipped 1 damaged SPE record' pa-brstack -o got.pa perf.data
		summary <got.pa | diff - <(echo 'B app+1110 -> app+1100 2 0')
		[ "$(tally spe.damaged got.pa)" -eq 1 ]
	done
	refuses 'SPE records cannot be read' pa-brstack --strict perf.data
	with_packets "$good" "$(printf '4a00 01 %.0s' {1..11})"
	refuses '11 of 12 SPE records cannot be read' pa-brstack perf.data
}

@test "what the kernel lost, and a file that ends within a chunk, are told" {
	{ family_trace && echo '   10 PERF_RECORD_LOST lost 5'; } | write-perf-data --spe context --pipe -o perf.data
	ends_with 0 'SPE lost 1 stretch' pa-brstack -o got.pa perf.data
	[ "$(tally spe.lost got.pa)" -eq 1 ]
	head -c -100 perf.data >cut.data
	ends_with 0 'cut short' pa-brstack -o got.pa cut.data
	[[ $(tally brstack.used got.pa) -eq 4798 && $(tally spe.damaged got.pa) -eq 1 ]]
}

@test "one damaged timestamp does not hold its CPU's records back past an exec" {
	family_trace | write-perf-data --spe context --pipe --chunk 1000000 -o perf.data
	summary_of perf.data >want
	last_byte=$(($(wc -c <perf.data) - 8 - 4790 * 64 - 3))
	[ "$(od -An -tx1 -j $((last_byte - 6)) -N1 perf.data)" = ' 71' ]
	printf '\177' | dd of=perf.data bs=1 seek=$last_byte conv=notrunc status=none
	summary_of perf.data | same_as want
}
