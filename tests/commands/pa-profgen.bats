#!/usr/bin/env bats
# The files in fixtures/squares are llvm-profgen's answers. The other values are worked out from
# programs/squares.s.
# shellcheck disable=SC2154 # bats sets stderr
load ../common
load ../compiler

M=squares@0123456789ab

# flat_profile and context_profile [VARIANT]: build ./squares, and fold its recording into in.pa.
flat_profile() {
	build_squares "$@"
	without_chains <"$SQUARES/chains.txt" | pa-brstack -q -o in.pa
}

context_profile() {
	build_squares "$@"
	pa-unwind -q -b squares -o in.pa "$SQUARES/chains.txt"
}

# gives FILE [OPTION...]: from in.pa, pa-profgen writes that answer of llvm-profgen's.
gives() {
	pa-profgen -q -b squares "${@:2}" in.pa | diff -u "$SQUARES/$1" -
}

# from_records [OPTION...]: writes `out` from the records on stdin.
from_records() {
	[[ -e squares ]] || build_squares
	pa-profgen -q -b squares -o out "$@"
}

@test "a flat profile is llvm-profgen's" {
	flat_profile
	gives flat.prof
	gives flat.counters -f counters
}

@test "lines take the maximum times the duplication, and totals sum bytes" {
	from_records <<-EOF
		trace 5 0 - $M 0x102b $M 0x1060 0x1076
		trace 2 0 - - - $M 0x1060 0x1064
	EOF
	# leaf has 23 bytes, of which the second run covers 6 and square has 8.
	same_as out <<-EOF
		leaf:127:7
		 0: 7
		 1: 7
		 3: 5
		 4: 5
		 2.2: square:40
		  1: 10
		  2: 5
		main:0:0
		 2.1: 5 leaf:5
	EOF
}

@test "a function that ran has a zero for each line that did not, in its cold part too" {
	from_records <<<"trace 3 0 - $M 0x1055 $M 0x1029 0x102b"
	same_as out <<-EOF
		main:21:0
		 0: 0
		 1.32: 0
		 2.1: 3
		 3: 0
		 4: 0
		 5: 0
		 6: 0
		 7: 0
		 9: 0
		 65535: 0
	EOF
}

@test "static functions of one name share a record, even with one in a unit that has no samples" {
	printf 'static int twin(void) { return 1; }\nint main(void) { return twin(); }\n' >a.c
	printf 'static int twin(void) {\n\n\n\nreturn 2; }\nint other(void) { return twin(); }\n' >b.c
	gcc -g -pie -fPIE -o squares a.c b.c
	from_records <<<"ip 5 $M 0x$(nm -n squares | sed -n '/ t twin$/{s/ .*//p;q}')"
	[ "$(tail -n +2 out)" = $' 0: 5\n 4: 0' ]
}

@test "a jump to a function's entry is a call, but one to its cold part is not" {
	from_records <<-EOF
		trace 4 0 - $M 0x10a2 $M 0x1060 -
		trace 9 0 - $M 0x1051 $M 0x10c0 -
	EOF
	same_as out <<-EOF
		leaf:0:4
		relay:0:0
		 1: 4 leaf:4
	EOF
}

@test "a run that passes a call, or ends inside an instruction, does not count; its branch does" {
	from_records -f counters <<-EOF
		trace 1 0 - $M 0x1055 $M 0x1029 0x1035
		trace 2 0 - $M 0x1076 $M 0x1030 0x1036
		trace 4 0 - $M 0x1097 $M 0x103a 0x104d
		trace 8 0 untaken $M 0x1051 $M 0x1053 0x1055
		trace 16 0 - - - $M 0x1020 -
	EOF
	same_as out <<-EOF
		2
		3a-4d:4
		53-55:8
		4
		fffffffffffff001->20:16
		55->29:1
		76->30:2
		97->3a:4
	EOF
}

@test "plain samples make a profile" {
	from_records <<-EOF
		ip 7 $M 0x1066
		ip 2 $M 0x1060
		ip 3 $M 0x1061
	EOF
	same_as out <<-EOF
		leaf:32:0
		 0: 3
		 1: 0
		 3: 0
		 4: 0
		 2.2: square:21
		  1: 14
		  2: 0
	EOF
}

@test "a plain sample counts for the probe of its block" {
	build_squares PROBES
	from_records <<-EOF
		ip 7 $M 0x1084
		ip 2 $M 0x1096
		ip 3 $M 0x1097
	EOF
	same_as out <<-EOF
		walk:12:7
		 1: 7
		 2: 0
		 3: 0
		 4: 5
		 5: 0
		 6: 0
		 !CFGChecksum: 1004
	EOF
}

@test "of several kinds of record the richest counts, unless --records chooses" {
	cat >in.pa <<-EOF
		ip 7 $M 0x10a0
		trace 3 0 none - - $M 0x10a0 0x10a2
		context 5 range $M 0x10a0 0x10a2 -
	EOF
	build_squares
	ends_with 0 'using the contexts alone' pa-profgen -b squares in.pa
	[ "$output" = $'relay:10:0\n 1: 5' ]
	[ "$(pa-profgen -q -b squares --records trace in.pa)" = $'relay:12:0\n 1: 3' ]
	[ "$(pa-profgen -q -b squares --records ip in.pa)" = $'relay:14:0\n 1: 7' ]
}

@test "flow-sensitive discriminators stay whole, and the user is told how to say so" {
	flat_profile FLOW_SENSITIVE
	gives flow-sensitive.prof
	ends_with 0 --profile-isfs pa-profgen -b squares in.pa
}

@test "profiles with contexts are llvm-profgen's" {
	context_profile
	gives contexts.prof
	gives contexts.counters -f counters
	gives raw.prof --raw-contexts
	gives shallow.prof --raw-contexts --max-depth 1
	gives merged.prof --no-preinliner --merge-cold
	gives summed.prof --flat
}

@test "recursion is reduced to one round" {
	from_records -f counters <<-EOF
		context 1 range $M 0x10a0 0x10a2 0x1035,0x1088,0x1088,0x1088,0x108f
		context 2 range $M 0x10a0 0x10a2 0x1035,0x1088,0x1035,0x1088,0x1088,0x108f
	EOF
	same_as out <<-EOF
		[main:3 @ walk:2 @ walk:4 @ relay]
		  1
		  a0-a2:3
		  0
	EOF
}

@test "a caller with no DWARF hides only those outside it" {
	from_records --raw-contexts <<<"context 3 range $M 0x10a0 0x10a2 0x1088,0x1002,0x104d"
	same_as out <<-EOF
		[main:5 @ relay]:6:0
		 1: 3
		[main]:3:0
		 5: 3 relay:3
	EOF
}

@test "--merge-cold adds a rare context to its function's own" {
	from_records --raw-contexts --merge-cold <<-EOF
		context 1000 range $M 0x10a0 0x10a2 0x104d
		context 2 range $M 0x10a0 0x10a2 0x102b
	EOF
	grep -A1 'relay]' out >relay
	same_as relay <<-EOF
		[main:5 @ relay]:2000:0
		 1: 1000
		--
		[relay]:4:0
		 1: 2
	EOF
}

@test "the pre-inliner keeps a hot context and gives up the coldest" {
	from_records <<-EOF
		context 1000 range $M 0x10a0 0x10a2 0x104d
		context 2 range $M 0x10a0 0x10a2 0x102b
	EOF
	same_as out <<-EOF
		main:2002:0
		 2.1: 2 relay:2
		 5: relay:2000
		  1: 1000
		  !Attributes: 2
		relay:4:0
		 1: 2
	EOF
}

@test "the pre-inliner stops when a caller has grown twelvefold" {
	# caller has 31 bytes and so may grow to 372, which the second callee of 200 passes.
	awk 'function start(name) { print ".type " name ", @function\n" name ":" }
		BEGIN {
			start("caller")
			for (i = 0; i < 6; i++) print "call f" i
			print "ret\n.size caller, . - caller"
			for (i = 0; i < 6; i++) {
				start("f" i)
				print ".rept 199\nnop\n.endr\nret\n.size f" i ", . - f" i
			}
		}' >budget.s
	x86_64-linux-gnu-as -g -o budget.o budget.s
	x86_64-linux-gnu-ld -Ttext=0x401000 -z separate-code -e 0x401000 -o budget budget.o
	for i in {0..5}; do
		printf 'context %d range budget@0123456789ab 0x%x 0x%x 0x%x\n' \
			$((600 - 100 * i)) $((0x101f + 200 * i)) $((0x101f + 200 * i)) $((0x1000 + 5 * i))
	done | cat - <(echo 'context 1 range budget@0123456789ab 0x1000 0x1000 -') |
		pa-profgen -q -b budget >out
	[ "$(sed -nE 's/^ [0-9]+: (f[0-9]):.*/\1/p' out | xargs)" = 'f0 f1' ]
	[ "$(grep -o '^f[0-9]' out | xargs)" = 'f2 f3 f4 f5' ]
}

@test "a recording needs no fold" {
	build_squares
	without_chains <"$SQUARES/chains.txt" | pa-profgen -q -b squares | diff -u "$SQUARES/flat.prof" -
}

@test "AArch64 profiles are llvm-profgen's" {
	build_program arm
	pa-profgen -q -b arm "$FIXTURES/arm/trace.txt" | diff -u "$FIXTURES/arm/flat.prof" -
	pa-profgen -q -b arm -f counters "$FIXTURES/arm/trace.txt" | diff -u "$FIXTURES/arm/flat.counters" -
}

@test "profiles of pseudo probes are llvm-profgen's" {
	flat_profile PROBES
	gives probes-flat.prof
	gives flat.prof --ignore-probes
	context_profile PROBES
	gives probes-contexts.prof
	gives probes-raw.prof --raw-contexts
	gives probes.counters -f counters
}

@test "pseudo probes need no DWARF" {
	flat_profile PROBES
	x86_64-linux-gnu-strip --strip-debug squares
	gives probes-flat.prof
}

@test "damaged pseudo probes are refused" {
	flat_profile PROBES
	printf 'too short' >short
	x86_64-linux-gnu-objcopy --update-section .pseudo_probe=short squares
	refuses '.pseudo_probe is cut short; --ignore-probes' pa-profgen -b squares in.pa
}

@test "-f autofdo has ranges, plain samples and branches, at file offsets" {
	x86_64-linux-gnu-as -o squares.o "$PROGRAMS/squares.s"
	x86_64-linux-gnu-ld --defsym base=0x400000 -T "$PROGRAMS/layout.ld" -o squares squares.o
	from_records -f autofdo <<-EOF
		trace 5 0 - $M 0x102b $M 0x1060 0x1076
		trace 2 0 - - - $M 0x1060 -
		ip 7 $M 0x1066
	EOF
	same_as out <<-EOF
		1
		1060-1076:5
		1
		1066:7
		1
		102b->1060:5
	EOF
}

@test "-f afdo is GCC's version 2, with discriminators as DWARF has them" {
	from_records -f afdo <<<"trace 5 0 - $M 0x102b $M 0x1060 0x1076"
	[ "$(head -c 12 out | od -An -tx4 | xargs)" = '67636461 00000002 00000000' ]
	[ "$(head -c 58 out | tail -c 34 | tr -c '[:lower:]' '\n' | xargs)" = 'leaf square main' ]
	tail -c +59 out | od -An -v -tx4 -w4 | sed -E 's/^ 0{0,7}//' >words
	xargs -n 1 <<-EOF | same_as words
		ac000000 30 2
		5 0  1 4 1
		0 0 5 0  10000 0 5 0  30000 0 5 0  40000 0 5 0
		20004  2 2 0  10009 0 5 0  20000 0 5 0
		0 0  3 1 0
		20002 1 5 0  7 1 0 5 0
		ae000000 1 0
	EOF
}

@test "-f afdo has version 1's strings in words, and version 3's summary, files and times" {
	words() {
		from_records -f afdo --gcov-version "$1" <<<"ip 5 $M 0x1060"
		od -An -v -tx4 -w4 out | sed -E 's/^ 0{0,7}//' | xargs
	}
	leaf=6661656c
	[[ $(words 1) == "67636461 1 0 aa000000 6 2 1 0 2 $leaf 0 ac000000 a 1 5 0 1 1 0 0 0 5 0 ae000000 1 0 af000000 180 "*' 1 5 0' ]]
	# With a total of 5, the cutoffs below 20% want no line, and the others want the one.
	summary='a8000000 5 0 5 0 5 0 1 0 1 0 10 0 2710 0 0 0 0 186a0 0 0 0 0'
	for cutoff in {2..9}00000 950000 990000 999000 999900 999990 999999; do
		summary+=$(printf ' %x 5 0 1 0' "$cutoff")
	done
	[[ $(words 3) == "67636461 3 0 $summary aa000000 8 0 2 1 "* ]]
	[ "$(tail -c 68 out | od -An -v -tx4 -w4 | sed -E 's/^ 0{0,7}//' | xargs)" = \
		'ac000000 c 1 5 0 0 0 1 1 0 0 0 5 0 ae000000 1 0' ]
	ends_with 2 'takes 1, 2 or 3' pa-profgen -b squares -f afdo --gcov-version 4
	ends_with 2 'needs -f afdo' pa-profgen -b squares --gcov-version 3
}

@test "the version of -f afdo is that which the binary's GCC reads" {
	build_calculator gcc -no-pie
	echo "module p@000000000001 - vaddr $PWD/other
ip 5 p@000000000001 0x$(nm calculator | sed -n 's/ T parse_sum$//p')" >in.pa
	for versions in 11:1 12:2 15:2 16:3; do
		sed -E "s/(GNU C[0-9]+ )[0-9]{2}/\1${versions%:*}/g" calculator >other
		pa-profgen -q -b other -f afdo -o out in.pa
		[ "$(od -An -j4 -N4 -tu4 out | xargs)" = "${versions#*:}" ]
	done
}

@test "-f extbinary says that discriminators are flow-sensitive, and -f binary refuses them" {
	summary_flags() {
		pa-profgen -q -b squares -f extbinary -o out in.pa
		od -An -j18 -N16 -tx8 out | xargs
	}
	flat_profile
	[ "$(summary_flags)" = '0000000000000001 0000000000000000' ]
	flat_profile FLOW_SENSITIVE
	[ "$(summary_flags)" = '0000000000000001 0000000400000000' ]
	refuses 'choose extbinary' pa-profgen -b squares -f binary in.pa
}

@test "in text, a name cannot pass for a comment, a context or a line" {
	build_squares
	for first in '#' '[' ' ' 7; do
		sed "s/leaf/${first}eaf/g" squares >odd
		pa-profgen -q -b odd --module squares <<<"ip 5 $M 0x1060" | has_line '^?eaf:'
	done
}

# strip_squares: moves the symbols and DWARF to squares.debug.
strip_squares() {
	x86_64-linux-gnu-objcopy --only-keep-debug squares squares.debug
	x86_64-linux-gnu-strip squares
}

@test "a binary with no DWARF is refused with the flag, but has counters" {
	flat_profile
	strip_squares
	refuses 'no DWARF; build with -g' pa-profgen -b squares in.pa
	gives flat.counters -f counters
	gives flat.prof --debug-binary squares.debug
}

@test "the debug file is found by the debug link, and one of another build is not taken" {
	flat_profile
	strip_squares
	x86_64-linux-gnu-objcopy --add-gnu-debuglink squares.debug squares
	gives flat.prof
	mkdir .debug
	mv squares.debug .debug
	gives flat.prof
	build_program app .debug/squares.debug
	refuses 'the debug file of another build' pa-profgen -b squares in.pa
}

@test "without a build id, the debug link's checksum decides" {
	flat_profile
	x86_64-linux-gnu-objcopy --remove-section .note.gnu.build-id squares 2>/dev/null
	strip_squares
	x86_64-linux-gnu-objcopy --add-gnu-debuglink squares.debug squares
	gives flat.prof
	echo >>squares.debug
	refuses 'the debug file of another build' pa-profgen -b squares in.pa
}

@test "the debug file is found by build id" {
	flat_profile
	strip_squares
	id=$(x86_64-linux-gnu-readelf -n squares | sed -n 's/.*Build ID: //p')
	mkdir -p "store/.build-id/${id:0:2}"
	mv squares.debug "store/.build-id/${id:0:2}/${id:2}.debug"
	gives flat.prof --buildid-dir store
}

@test "a damaged line table is refused" {
	flat_profile
	printf '\x02\0\0\0\x09\0' >lines
	x86_64-linux-gnu-objcopy --update-section .debug_line=lines squares
	refuses 'cannot read the line table at 0 of .debug_line: its version is not 2 to 5' pa-profgen -b squares in.pa
}

@test "samples in code with no DWARF are refused if they are all, and reported if they are many" {
	build_squares
	echo "trace 3 0 none - - $M 0x1000 0x1002" >in.pa
	refuses 'no sample of squares falls in code with DWARF' pa-profgen -b squares in.pa
	echo "trace 1 0 none - - $M 0x10a0 0x10a2" >>in.pa
	ends_with 0 '75% of what ran in squares has no DWARF' pa-profgen -b squares in.pa
}

@test "a function whose name in DWARF is empty is nameless" {
	cp "$PROGRAMS/layout.ld" .
	sed 's/asciz "\\name"/asciz ""/' "$PROGRAMS/squares.s" >squares.s
	PROGRAMS=. build_squares
	refuses 'falls in code with DWARF' pa-profgen -b squares <<<"trace 5 0 none - - $M 0x1060 0x1076"
}

@test "a profile of other code is refused" {
	build_squares
	cat >in.pa <<-EOF
		trace 3 0 - $M 0x1029 $M 0x1060 0x1076
		trace 7 0 - $M 0x102b $M 0x1060 0x1076
	EOF
	refuses '30.0% of the branches start at no branch instruction' pa-profgen -b squares in.pa
	pa-profgen -b squares --max-mismatch 30 in.pa
	refuses 'no ip record falls on an instruction' pa-profgen -b squares --records ip in.pa
	printf 'ip %s\n' "6 $M 0x1066" "4 $M 0x1067" >in.pa
	refuses '40.0% of the samples fall inside an instruction' pa-profgen -b squares in.pa
}

@test "a context past the limit is refused" {
	build_squares
	echo "context 1 range $M 0x10a0 0x10a2 $(printf '0x1088,%.0s' {1..1024})0x108f" >in.pa
	refuses 'over 1024 callers' pa-profgen -b squares in.pa
}

@test "counts do not wrap" {
	build_squares
	echo "trace 9223372036854775808 0 none - - $M 0x1060 0x1076" >in.pa
	run -1 pa-profgen -b squares -o out in.pa
	[ ! -e out ]
}

@test "options for contexts go with nothing that has none" {
	flat_profile
	ends_with 2 'go with neither' pa-profgen -b squares --raw-contexts -f afdo in.pa
	ends_with 2 'go with neither' pa-profgen -b squares --merge-cold --flat in.pa
	ends_with 0 'fold with pa-unwind' pa-profgen -b squares --raw-contexts in.pa
}

@test "--all writes each module that has DWARF as -b does, and lists the rest" {
	flat_profile
	mkdir -p root/opt/demo
	build_program app root/opt/demo/app
	x86_64-linux-gnu-strip --strip-debug root/opt/demo/app
	cp squares root/opt/demo
	pa-brstack -q -o app.pa "$FIXTURES/app/trace.txt"
	pa-profgen -q --all -d out --symfs root in.pa app.pa >list
	diff -u "$SQUARES/flat.prof" out/squares@*.prof
	grep -q '^wrote squares@[0-9a-f]* out/squares@[0-9a-f]*.prof$' list
	grep -q '^skipped app@.* no DWARF' list
	[ "$(find out -type f | wc -l)" -eq 1 ]
}

@test "--timings shows the phases" {
	flat_profile
	ends_with 0 generate pa-profgen -b squares --timings in.pa
}

@test "counts stay within the 63 bits that GCC reads" {
	refuses 'that GCC reads' from_records -f afdo <<<"trace 9223372036854775808 0 - $M 0x102b $M 0x1060 -"
	[ ! -e out ]
}
