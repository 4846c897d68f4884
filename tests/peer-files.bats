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

@test "BOLT's X: is outside every binary, and a build id may have 0x" {
	printf '%s\n' 'B X:7f36d18d60c0 1100 2 0' 'B 1120 X:1200 3 1' 'F X:1100 X:1120 4' \
		'B 0x5eed0123456789ab:2430 5eed0123456789ab:2410 5 0' | pa-merge | records >got.txt
	same_as got.txt <<-END
		module LIB 5eed0123456789ab vaddr -
		module BIN - vaddr -
		tally 4 preagg.dropped.outside
		trace 2 0 - - - BIN 1100 -
		trace 5 0 - LIB 2430 LIB 2410 -
		trace 3 1 - BIN 1120 - - -
	END
	sed 's/5eed/0x&/g' "$TESTS/fixtures/peers/stacks.txt" | pa-merge |
		cmp <(pa-merge "$TESTS/fixtures/peers/stacks.txt")
}

@test "fdata headed no_brstack is that of no_lbr" {
	printf '%s\n' 'no_brstack cycles:u:' '1 main 2 7' >new.fdata
	pa-merge new.fdata <(printf '%s\n' 'no_lbr cycles:u:' '1 main 2 1') >got.txt
	printf '%s\n' 'no_lbr cycles:u:' '1 main 2 8' | same_as got.txt
}

@test "--max-samples can end among a sample's repeats" {
	printf '%s\n' 2 ' 0x1210/0x1230/P/-/-/5' 1000 ' 0x1120/0x1200/P/-/-/5' 7 ' 0x1210/0x1230/P/-/-/5' >stacks.txt
	printf 'B binary+%s 0\n' '1210 -> binary+1230 2' '1120 -> binary+1200 1' |
		folds_to pa-brstack stacks.txt --max-samples 3
	[ "$(tally brstack.samples short.pa) $(tally brstack.dropped.max-samples short.pa)" = '1009 1006' ]
}

# cut_anywhere LINE COMMAND...: the command takes LINE after a whole copy of it, but no part of it.
cut_anywhere() {
	printf '%s\n' "$1" "$1" | "${@:2}" >/dev/null
	for ((length = 1; length <= ${#1}; length++)); do
		refuses ':2: the last line has no newline' "${@:2}" < <(printf '%s\n%s' "$1" "${1:0:length}")
	done
}

@test "a profile or a list of ids that is cut anywhere in its last line is refused" {
	cut_anywhere 'F 10 20 12345' pa-merge
	cut_anywhere 'ip 7 app@3f9a1c22d04e 0x1234' pa-merge
	pa-brstack "$(dialect 02)" >in.pa
	cut_anywhere '5eed0123456789ab /opt/demo/app' pa-buildid --list /dev/stdin in.pa
}

@test "a file that is given by mistake is told for what it is" {
	tar cf archive.tar -C "$DIALECTS" README
	while IFS='|' read -r bytes verdict; do
		printf %b "$bytes" >given
		for tool in pa-merge pa-brstack pa-report; do
			refuses "given is $verdict" $tool given
		done
	done <<-'END'
		main:300:20\n 3.1: 10 leaf:10\n|LLVM's text sample profile
		[main:3 @ leaf]:300:0\r\n !CFGChecksum: 7\r\n|LLVM's text sample profile
		\x84\xe4\xd0\xb1\xf4\xc9\x94\xa8\x53\x67|LLVM's binary sample profile
		\xff\xe5\xd0\xb1\xf4\xc9\x94\xa8\x53\x67|LLVM's binary sample profile
		\xfflprofi\x81\x07\0\0\0|LLVM's instrumentation profile
		\x81rforpl\xff\x08\0\0\0|LLVM's instrumentation profile
		adcg\x02\0\0\0\0\0\0\0\0\0\0\xaa|a profile for GCC
		---\nheader:\n  profile-version: 1\n|YAML, BOLT's
		BZh11AY&SY|compressed; pipe it through bzcat
		\x04\x22\x4d\x18\x64|compressed; pipe it through lz4cat
		PK\x03\x04\x14|a zip archive
		<!DOCTYPE html>\n|a web page
	END
	refuses 'is a tar archive' pa-merge archive.tar
}
