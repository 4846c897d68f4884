#!/usr/bin/env bats
# Reading AutoFDO's text. The values are worked out from programs/squares.s.
load common
load compiler

TEXT=$'1\n1060-1076:5\n1\n1066:7\n1\n102b->1060:5\n'

records() {
	pa-merge | awk '$1 == "trace" || $1 == "ip"' | sed -E 's/[^ ]*@[0-9a-f]+/M/g; s/0x0+/0x/g'
}

@test "its three blocks become ranges, plain samples and branches" {
	printf %s "$TEXT" | records >got
	same_as got <<-'END'
		trace 5 0 none - - M 0x1060 0x1076
		trace 5 0 - M 0x102b M 0x1060 -
		ip 7 M 0x1066
	END
}

@test "its addresses are offsets in the file" {
	x86_64-linux-gnu-as -o squares.o "$PROGRAMS/squares.s"
	x86_64-linux-gnu-ld --defsym base=0x400000 -T "$PROGRAMS/layout.ld" -o squares squares.o
	printf %s "$TEXT" >text
	pa-profgen -b squares -f autofdo text | cmp - text
	pa-profgen -b squares text | has_line -E '^leaf:[1-9][0-9]*:5$'
}

@test "CRLF, blank lines, a banner, indents and 0x change nothing" {
	printf %s "$TEXT" | records >want
	{ echo '// saved on Monday' && printf %s "$TEXT" | sed -E 's/(10[0-9a-f]{2})/0x\1/g; s/^/ /; s/$/\r\n/'; } |
		records | same_as want
}

@test "simpleperf's comments name each binary, and the build id is checked" {
	build_squares
	id=$(build_id squares)
	printf '1\n1000-1004:9\n0\n0\n// build_id: 0x%040d\n// /system/lib/libc.so\n\n' 12 >other
	printf '%s// build_id: 0x%s\n// /data/app\n' "$TEXT" "$id" | cat other - >both
	pa-profgen -b squares -o want <(printf %s "$TEXT")
	pa-profgen -b squares both | cmp - want
	pa-merge both | has_line ' /system/lib/libc.so$'
	sed 's,/system/lib/libc.so,/bin/squares,' other >stale
	refuses 'another build' pa-profgen -b squares stale
}

@test "text that is cut, miscounted or of llvm-profgen is refused with the cause" {
	while IFS='|' read -r text cause; do
		printf %b "$text" >given
		refuses "$cause" pa-merge given
	done <<-'END'
		2\n10-14:1\n|lacks 1 of its ranges
		1\n10-14:1\n|lacks the block of plain samples
		1\n10-14:1\n0\n1\n14->20:1|given:5
		1\n10-14:1\n20-24:1\n0\n0\n|expected the number of plain samples
		1\n10-14:1\n0\n1\n14->20:99999999999999999999\n|expected a branch
		1\n10-14:1\n1\n14->20:1\n|llvm-profgen's counters are not read
		1\n10-14:1\n0\n|llvm-profgen's counters are not read
		[main]\n  1\n  10-14:1\n  0\n|llvm-profgen's counters are not read
		1\n10-14:1\n0\n0\n1\n10-14:1\n0\n0\n|several binaries
	END
}
