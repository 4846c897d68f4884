#!/usr/bin/env bats
# The values are worked out from programs/squares.s. pa-profgen.bats compares with llvm-profgen.
load ../common
load ../compiler

MAPPINGS='PERF_RECORD_MMAP2 1/1: [0x501000(0x1000) @ 0x1000 00:00 1 0]: r-xp /opt/demo/squares
PERF_RECORD_MMAP2 1/1: [0x701000(0x1000) @ 0x1000 00:00 1 0]: r-xp /opt/demo/libother.so'

# sample 'FRAME...' 'FROM/TO...': one sample. 50 puts an offset in squares, and 70 in the library.
sample() {
	local frame entry
	echo
	for frame in $1; do printf '\t%16s\n' "$frame"; done
	for entry in $2; do printf ' 0x%s/0x%s/P/-/-/0 ' "${entry%/*}" "${entry#*/}"; done
	echo
}

# unwind: folds the samples on stdin into out.pa, and puts its records, shortened, into `out`.
unwind() {
	build_squares
	{ echo "$MAPPINGS" && cat; } | pa-unwind -q -b squares -o out.pa
	sed -nE 's/^context //; T; s/ squares@\S+//; s/0x0000//g; p' out.pa >out
}

@test "going back, a call loses a caller and a return gains one" {
	sample '501084 50103a 501007' '501035/501080 501076/501030 50102b/501060' | unwind
	same_as out <<-EOF
		1 branch 102b 1060 1002
		1 range 1030 1035 1002
		1 branch 1035 1080 1002
		1 range 1060 1076 1002,102b
		1 branch 1076 1030 1002,102b
	EOF
}

@test "a tail call leaves no frame" {
	sample '501064 50104f' '5010a2/501060 50104d/5010a0' | unwind
	same_as out <<-EOF
		1 branch 104d 10a0 -
		1 range 10a0 10a2 104d
		1 branch 10a2 1060 104d
	EOF
}

@test "a context starts afresh inside a call from another module, and goes on after it" {
	sample '501084 701100 701200 50104f 501007' \
		'501086/50108f 7010f0/501080 701010/701020 50104d/701000 501044/50104d' | unwind
	same_as out <<-EOF
		1 branch - 1080 -
		1 branch 1044 104d 1002
		1 range 104d 104d 1002
		1 range 1080 1086 -
		1 branch 1086 108f -
	EOF
}

@test "a deep chain keeps the callers that undone calls uncover" {
	sample "501084 701100 50104f 501007 $(printf '701100 50108d %.0s' {1..40})" \
		'7010f0/501080 50104d/701000 501044/50104d' | unwind
	same_as out <<-EOF
		1 branch - 1080 -
		1 branch 1044 104d 1002
		1 range 104d 104d 1002
	EOF
}

@test "frames whose text ends alike are told apart" {
	for frame in 50103a 10000000050103a 50103a; do
		sample "501084 $frame" 501086/50108f
	done | unwind
	same_as out <<-EOF
		1 branch 1086 108f -
		2 branch 1086 108f 1035
	EOF
}

@test "after a run that cannot have happened, the callers are unknown" {
	sample '501064 501030 501007' '50102b/501060 501035/501080 501076/501030' | unwind
	same_as out <<-EOF
		1 branch 102b 1060 1002
		1 range 1030 1035 -
		1 branch 1035 1080 -
		1 branch 1076 1030 -
	EOF
}

@test "a chain ends at a frame that follows no call" {
	sample '501084 50108d 501029 501007' 501086/50108f | unwind
	same_as out <<<'1 branch 1086 108f 1088'
}

@test "a repeat count multiplies its sample" {
	{ echo 10 && sample '501084 50103a' 501086/50108f | tail -n +2; } | unwind
	same_as out <<<'10 branch 1086 108f 1035'
}

@test "only the innermost 1024 callers are kept" {
	sample "501084 $(printf '50108d %.0s' {1..1024}) 50103a" 501086/50108f | unwind
	same_as out <<<"1 branch 1086 108f $(printf '1088,%.0s' {1..1023})1088"
}

@test "every sample is accounted for" {
	{
		for ip in 501060 501061 501064 501075 501076; do
			sample "$ip 501030" 50102b/501060
		done
		sample '701000 701100' 701010/701000
	} | unwind
	[ "$(tally unwind.samples out.pa)" -eq 6 ]
	[ "$(tally unwind.used out.pa)" -eq 1 ]
	[ "$(tally unwind.dropped.prologue out.pa)" -eq 4 ]
	[ "$(tally unwind.dropped.other-module out.pa)" -eq 1 ]
}

@test "frames that are file offsets are placed by the dso column, and refused without it" {
	build_squares
	{
		echo "$MAPPINGS"
		printf '\n\t%16s (/opt/demo/squares)\n\t%16s (/opt/demo/squares)\n' 1084 103a
		echo ' 0x501086(/opt/demo/squares)/0x50108f(/opt/demo/squares)/P/-/-/0 '
	} >dso.txt
	pa-unwind -q -b squares dso.txt | has_line '^context 1 branch .* 0x00001086 0x0000108f 0x00001035$'
	sed -E 's| ?\(/opt/demo/squares\)||g' dso.txt >bare.txt
	refuses dso pa-unwind -b squares bare.txt
}

@test "two modules may have the same callers, and a caller more than eight digits" {
	pa-merge - <<-EOF | grep ^context >out
		context 1 range b@000000000002 0x10 0x20 0x00001002,0x1000010020
		context 2 range a@000000000001 0x10 0x20 0x00001002,0x1000010020
		context 4 range b@000000000002 0x10 0x20 0x00001002,0x1000010020
	EOF
	same_as out <<-EOF
		context 2 range a@000000000001 0x00000010 0x00000020 0x00001002,0x1000010020
		context 5 range b@000000000002 0x00000010 0x00000020 0x00001002,0x1000010020
	EOF
}

@test "the result is the same from split records, on any number of threads, and in two halves" {
	build_squares
	pa-unwind -q -b squares -j 1 -o want.pa "$SQUARES/chains.txt"
	PA_BATCH_SIZE=700 pa-unwind -q -b squares -j 4 "$SQUARES/chains.txt" | cmp - want.pa
	pa-split "$SQUARES/chains.txt" | pa-mmap | pa-unwind -q -b squares | cmp - want.pa
	for half in 0 1; do
		awk -v half="$half" '!NF { n++ } /^PERF/ || n % 2 == half' "$SQUARES/chains.txt" |
			pa-unwind -q -b squares -o "$half.pa"
	done
	grep ^context want.pa >want
	pa-merge 0.pa 1.pa | grep ^context | same_as want
}

@test "symbols will do for DWARF, but a stripped binary is refused" {
	build_squares
	pa-unwind -q -b squares -o want.pa "$SQUARES/chains.txt"
	x86_64-linux-gnu-strip --strip-debug squares
	pa-unwind -q -b squares "$SQUARES/chains.txt" | cmp - want.pa
	x86_64-linux-gnu-strip squares
	refuses --debug-binary pa-unwind -b squares "$SQUARES/chains.txt"
}

@test "a recording that cannot be unwound is refused with the cause" {
	build_squares
	without_chains <"$SQUARES/chains.txt" >flat.txt
	refuses 'no call chains; record with' pa-unwind -b squares flat.txt
	cp squares renamed
	refuses 'renamed was never mapped' pa-unwind -b renamed "$SQUARES/chains.txt"
	{ echo "$MAPPINGS" && sample '701000 701100' 701010/701000; } >elsewhere.txt
	refuses 'mapped but not sampled' pa-unwind -b squares elsewhere.txt
	refuses '1 libother.so@' pa-unwind -b squares elsewhere.txt
	pa-unwind -q -b renamed --module squares "$SQUARES/chains.txt" | has_line ^context
	sed 's/00:00 1 0\]/<0123456789abcdef0123456789abcdef01234567>]/' "$SQUARES/chains.txt" >other.txt
	refuses 'has build id 0123456789abcdef' pa-unwind -b squares other.txt
	ends_with 2 'name it with -b' pa-unwind flat.txt
}

@test "AArch64 contexts are llvm-profgen's" {
	build_program arm
	arm_chains | pa-unwind -q -b arm -o arm.pa
	pa-profgen -q -b arm -f counters arm.pa | diff -u "$FIXTURES/arm/contexts.counters" -
	pa-profgen -q -b arm arm.pa | diff -u "$FIXTURES/arm/contexts.prof" -
}

@test "perf.data gives the same records as its text" {
	build_squares
	write-perf-data -o perf.data "$SQUARES/chains.txt"
	pa-unwind -q -b squares "$SQUARES/chains.txt" | grep ^context >want
	pa-unwind -q -b squares perf.data | grep ^context | same_as want
}

@test "the manual's examples work on a recording with call chains" {
	build_squares
	ln -s squares app
	write-perf-data -o perf.data "$SQUARES/chains.txt"
	sed -n 's/\\(dq/"/g; s/^\.Dl //p' "$TESTS/../man/pa-unwind.1" | bash -eo pipefail >depths
	diff -u "$SQUARES/contexts.prof" app.prof
	# main calls walk, which calls itself thrice and then leaf.
	[ "$(sort -n depths | cut -d' ' -f1 | xargs)" = '0 1 2 3 4 5' ]
}

@test "--timings shows parsing and unwinding apart" {
	build_squares
	ends_with 0 'parse and aggregate' pa-unwind -b squares --timings "$SQUARES/chains.txt"
	ends_with 0 'pa-unwind: unwind' pa-unwind -b squares --timings "$SQUARES/chains.txt"
}

@test "of two files with the binary's name and no ids, only the one at its path is kept" {
	build_squares
	{
		echo "$MAPPINGS" | sed "s|/opt/demo/squares|$PWD/squares|; s|libother.so|squares|"
		sample '501064 501030' '50102b/501060'
		sample '701064 701030' '70102b/701060'
	} | pa-unwind -q -b squares >out.pa
	key=$(awk -v path="$PWD/squares" '$1 == "module" && $5 == path { print $2 }' out.pa)
	[ "$(awk '$1 == "context" { print $2, $4 }' out.pa)" = "1 $key" ]
	[ "$(tally unwind.contexts.namesake out.pa)" -eq 1 ]
}

@test "filtered branches cannot be unwound" {
	build_squares
	{ echo '# event : name = cycles, branch_sample_type = USER|ANY_CALL' && echo "$MAPPINGS" &&
		sample '501064 501030' '50102b/501060'; } >trace.txt
	refuses 'their stacks lack branches' pa-unwind -q -b squares trace.txt
}
