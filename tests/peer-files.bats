# BOLT's pre-aggregated text and llvm-profgen's stacks as input.
load common
load traces

records() {
	grep -v '^#' | sed 's/binary@47da25b25625/LIB/g; s/binary@[0-9a-f]*/BIN/g; s/0x0000//g'
}

@test "every pre-aggregated record has its counted form" {
	pa-merge "$TESTS/fixtures/peers/all.preagg" | records >got.txt
	same_as got.txt <<-END
		module LIB 5eed0123456789ab vaddr -
		module BIN - vaddr -
		event 11 ip cycles:u
		trace 9 0 entered - - BIN 1100 1120
		trace 11 0 returned - - BIN 1124 1140
		trace 8 0 none - - BIN 1200 1240
		trace 6 0 - - - BIN 1244 1250
		trace 3 0 - BIN 1120 BIN 1200 1210
		trace 7 0 - BIN 1140 BIN 1100 !
		trace 2 1 - BIN 1210 BIN 1230 -
		trace 5 0 - BIN 1240 LIB 2400 2430
		trace 4 0 declared-ret BIN 1250 BIN 1124 1140
		ip 11 BIN 1130
	END
}

@test "pre-aggregated text may have CRLF, blank lines and tabs, but no broken line" {
	sed 's/ /\t/2; s/$/\r/; G' "$TESTS/fixtures/peers/all.preagg" | pa-merge |
		cmp <(pa-merge "$TESTS/fixtures/peers/all.preagg")
	refuses "stdin:2: bad line 'B 0x10 20 1 0': expected a hex address" pa-merge <<<$'F 1 2 3\nB 0x10 20 1 0'
	refuses 'stdin:2: bad line' pa-merge <<<$'F 1 2 3\nB 10 20 1'
}

@test "llvm-profgen's stacks are folded, with their ids and repeat counts" {
	for tool in pa-merge pa-brstack; do
		$tool "$TESTS/fixtures/peers/stacks.txt" | records | grep -e '^trace' -e samples >got.txt
		same_as got.txt <<-END
			tally 11 brstack.samples
			trace 10 0 - LIB 2430 LIB 2410 -
			trace 1 0 - BIN 1120 BIN 1200 1210
			trace 1 1 - BIN 1210 BIN 1230 -
			trace 10 0 - BIN 1240 LIB 2400 2430
		END
	done
	long_pipe pa-brstack "$TESTS/fixtures/peers/stacks.txt" |
		cmp <(pa-brstack "$TESTS/fixtures/peers/stacks.txt")
}

@test "a repeat count alone shows that addresses without mappings are link addresses" {
	printf '3\n     401130 0x401183/0x401130/P/-/-/0 \n' | pa-merge | summary >got.txt
	same_as got.txt <<<'B binary+401183 -> binary+401130 3 0'
}

@test "a repeat count multiplies a sample of perf's own text too" {
	sed '3i5000000000' "$(dialect 05)" >trace.txt
	pa-brstack trace.txt >out.pa
	grep -q '^trace 5000000000 5000000000 ' out.pa
	[ "$(tally brstack.samples out.pa)" = 5000000003 ]
	long_pipe pa-brstack trace.txt | cmp out.pa
}

@test "a recording is not taken for a counted profile" {
	refuses 'fold it first with pa-brstack' pa-merge "$(dialect 02)"
	refuses 'fold it first with pa-brstack' pa-merge <(pa-split "$(dialect 02)")
}

@test "an event's name may be any bytes, and is read back" {
	for name in 'a\0b c' '#'; do
		printf 'E %b\nS 10 1\n' "$name" | pa-merge >once.pa
		grep -qxE 'event 1 ip (a.x00b.x20c|.x23)' once.pa
		pa-merge once.pa | cmp once.pa
	done
}

@test "the first stack need not be the one with a build id" {
	printf ' %s\n' 0x1210/0x1230/P/-/-/5 5eed0123456789ab:0x2430/5eed0123456789ab:0x2410 | pa-merge |
		records | grep '^trace' >got.txt
	printf 'trace 1 0 - %s -\n' 'LIB 2430 LIB 2410' 'BIN 1210 BIN 1230' | same_as got.txt
}
