# pa-merge on BOLT's fdata.
load ../common

# fdata FILE LINE...
fdata() {
	printf '%s\n' "${@:2}" >"$1"
}

two_profiles() {
	fdata a.fdata '1 main 10 1 scan 0 1 5' '1 main 2 1 main 9 0 3' '4 main 0 4 table 8 3'
	fdata b.fdata '1 main 2 1 main 9 2 4' '1 puts@PLT 0 0 [unknown] 0 0 4' \
		'0 [unknown] 0 1 main e 0 4' '4 main 0 4 table 8 1' '4 add 0 3 [unknown] ff 2'
}

@test "lines are added up, in the order of names and offsets, with memory lines last" {
	two_profiles
	pa-merge a.fdata b.fdata >sum.fdata
	same_as sum.fdata <<-'END'
		0 [unknown] 0 1 main e 0 4
		1 main 2 1 main 9 2 7
		1 main 10 1 scan 0 1 5
		1 puts@PLT 0 0 [unknown] 0 0 4
		4 add 0 3 [unknown] ff 2
		4 main 0 4 table 8 4
	END
	pa-merge --max-memory 1 b.fdata a.fdata | same_as sum.fdata
}

@test "pipes, stdin and joined files work" {
	two_profiles
	pa-merge a.fdata b.fdata >sum.fdata
	pa-merge <(cat a.fdata) - <b.fdata | same_as sum.fdata
	cat a.fdata b.fdata | pa-merge | same_as sum.fdata
	sort -r a.fdata b.fdata | pa-merge --input-format fdata | same_as sum.fdata
}

@test "CRLF, blanks, comments and the spelling of an offset change nothing" {
	fdata a.fdata boltedcollection '1 main 2 1 main a 0 3' '4 main 0 4 table 8 3'
	for edit in 's/$/\r/' '1s/^/\xef\xbb\xbf/' G 's/ /   /g; s/.*/ & /' '1i# the night run' 's/ a / 00A /'; do
		sed "$edit" a.fdata | pa-merge | same_as a.fdata
	done
}

@test "event names are kept, and the headers come in the order that llvm-bolt reads" {
	fdata a.fdata boltedcollection 'no_lbr cycles:u:' '1 main 2 7'
	fdata b.fdata 'no_lbr cycles:u: cycles:P:' boltedcollection '1 main 2 1' '4 main 0 4 table 8 3'
	fdata want.fdata 'no_lbr cycles:P: cycles:u:' boltedcollection '1 main 2 8' '4 main 0 4 table 8 3'
	pa-merge a.fdata b.fdata | same_as want.fdata
	cat a.fdata b.fdata | pa-merge | same_as want.fdata
	fdata c.fdata no_lbr '1 main 2 7'
	pa-merge c.fdata | same_as c.fdata
	ends_with 0 'unlike events, branches and cycles:u' pa-merge a.fdata <(sed s/cycles:u/branches/ a.fdata)
}

@test "escaped names, and names that start alike, stay as they are" {
	cat >a.fdata <<-'END'
		1 a 1 1 a\ 1 2 0 1
		1 a 1 1 a\\ 2 0 1
		1 a 1 1 ab 2 0 1
		1 a\ 1\ 1\ a 1 1 café/x.c/1 2 0 1
		1 a\\\ b 1 1 \  2 0 1
		2 a 1 1 a 2 0 1
	END
	pa-merge a.fdata <(tac a.fdata) | diff - <(sed 's/1$/2/' a.fdata)
}

@test "weights and --min-count apply, and what is left out is told" {
	two_profiles
	ends_with 0 '--min-count left out 3 of 6 lines' pa-merge --min-count 5 --weighted-input=2,a.fdata b.fdata
	[ "$output" = $'1 main 2 1 main 9 2 10\n1 main 10 1 scan 0 2 10\n4 main 0 4 table 8 7' ]
	refuses 'no record has a count of 99 or more' pa-merge --min-count 99 a.fdata
}

@test "mixed kinds are refused, in either order and under --skip-bad" {
	fdata plain '1 main 2 1 main 9 0 3'
	fdata samples no_lbr '1 main 2 7'
	fdata bolted boltedcollection '1 main 2 1 main 9 0 3'
	fdata counted 'ip 1 app@3f9a1c22d04e 0x10'
	while read -r first second message; do
		refuses "cannot mix $message: $first and $second" pa-merge "$first" "$second"
		refuses "cannot mix $message: $first and $second" pa-merge --skip-bad "$second" "$first"
	done <<-END
		samples plain fdata with and without no_lbr
		bolted plain fdata with and without boltedcollection
		plain counted fdata and counted profiles
	END
}

@test "mixed kinds are refused within one input" {
	refuses 'stdin:2: cannot mix fdata with and without no_lbr' pa-merge <<<$'1 f 2 1 f 9 0 3\nno_lbr'
	refuses 'stdin:2: cannot mix fdata with and without boltedcollection' \
		pa-merge <<<$'1 f 2 1 f 9 0 3\nboltedcollection'
	refuses "stdin:2: expected the end of a no_lbr sample, not 'f'" pa-merge <<<$'no_lbr\n1 f 2 1 f 9 0 3'
	refuses "stdin:2: expected a line of fdata, not 'ip'" \
		pa-merge <<<$'1 f 2 1 f 9 0 3\nip 1 app@3f9a1c22d04e 0x10'
}

@test "a broken line is named, and nothing is written" {
	two_profiles
	while IFS='|' read -r line message; do
		fdata bad.fdata '1 main 2 1 main 9 0 3' "$line"
		refuses "pa-merge: bad.fdata:2: $message" pa-merge a.fdata bad.fdata
		[ -z "$output" ]
	done <<-'END'
		1 main 2 1|expected a branch with two places, or a no_lbr line
		1 main|the line ends where a hex offset should be
		1 main\|the line ends where a hex offset should be
		1 main 2 1 main 9 3|the line ends where a count should be
		1 main 0x2 1 main 9 0 3|expected a hex offset, not '0x2'
		1 main 2 1 main 10000000000000000 0 3|expected a hex offset, not '10000000000000000'
		1 main 2 1 main 9 -1 3|expected a mispredict count, not '-1'
		1 main 2 1 main 9 0 18446744073709551616|expected a count, not '18446744073709551616'
		1 main 2 1 main 9 0 3 4|expected the end of the line, not '4'
		1 main 2 4 table 9 0 3|expected 0, 1 or 2 and a name, not '4'
		4 main 2 1 main 9 3|expected 3, 4 or 5 and a name, not '1'
		7 main 2 1 main 9 0 3|expected 0, 1 or 2 and a name, not '7'
	END
}

@test "a cut file, headers alone and YAML are refused" {
	refuses 'stdin:2: the last line has no newline' pa-merge < <(printf '1 f 2 1 f 9 0 3\n1 f 2 1 f 9 0 12')
	refuses 'stdin has no records' pa-merge <<<boltedcollection
	refuses 'stdin is YAML' pa-merge <<<$'---\nheader:\n  profile-version: 1'
}

@test "a sum stays within the 63 bits that llvm-bolt reads" {
	fdata most.fdata '1 f 2 1 f 9 0 9223372036854775807'
	pa-merge most.fdata | same_as most.fdata
	refuses 'limit of 9223372036854775807' pa-merge most.fdata <(echo '1 f 2 1 f 9 0 1')
	refuses 'would pass the limit' pa-merge most.fdata most.fdata most.fdata
}

@test "--skip-bad leaves out a bad input with its headers, and writes no marker" {
	two_profiles
	fdata broken.fdata 'no_lbr cycles:' '1 main 2 7' '1 main'
	fdata overflowing.fdata '1 f 2 1 f 9 0 '{1,18446744073709551615}
	fdata notes.txt 'from the night run'
	ends_with 0 'left out 3 of 5 inputs' pa-merge --skip-bad notes.txt broken.fdata overflowing.fdata {a,b}.fdata
	[ "$output" = "$(pa-merge a.fdata b.fdata)" ]
}
