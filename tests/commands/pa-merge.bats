# pa-merge on counted profiles.
load ../common

APP=app@3f9a1c22d04e
LIB=lib@91c07be4550a
MAX=18446744073709551615

# profile LINE...
profile() {
	printf '%s\n' '#pa/1' "$@" '#end'
}

two_profiles() {
	profile 'event 4 trace cycles:u' 'tally 4 brstack.samples' \
		"trace 3 1 cond $APP 0x00001210 $APP 0x00001230 0x00001240" \
		"ip 7 $APP 0x00001130" "load 2 $APP 0x00001238 0x00004010" >a.pa
	profile 'event 6 trace cycles:u' 'tally 6 brstack.samples' 'tally 1 lines.skipped' \
		"trace 10 2 cond $APP 0x00001210 $APP 0x00001230 0x00001240" \
		"trace 1 0 ret $LIB 0x00002400 - - -" "ip 1 $APP 0x00001130" >b.pa
}

# recorded ID PATH: the profile of one branch in a module with that build id, or with none.
recorded() {
	local identity="<$1>"
	[[ $1 == none ]] && identity='08:02 0 0'
	printf '%s\n' " 1 PERF_RECORD_MMAP2 1/1: [0x1000(0x1000) @ 0 $identity]: r-xp $2" \
		' 1  0x1020/0x1010/P/-/-/1/' | pa-brstack
}

# many_ips COUNT [KEY]: a record for each offset N below COUNT, with the count N, in a scattered order.
many_ips() {
	awk -v count="$1" -v key="${2:-$APP}" 'BEGIN {
		for (i = 0; i < count; i++)
			printf "ip %d %s 0x%08x\n", i * 7919 % count, key, i * 7919 % count
	}'
}

@test "counts, mispredicts, events and tallies are added up" {
	two_profiles
	pa-merge a.pa b.pa >sum.pa
	same_as sum.pa <<-END
		#pa/1
		event 10 trace cycles:u
		tally 10 brstack.samples
		tally 1 lines.skipped
		trace 13 3 cond $APP 0x00001210 $APP 0x00001230 0x00001240
		trace 1 0 ret $LIB 0x00002400 - - -
		ip 8 $APP 0x00001130
		load 2 $APP 0x00001238 0x00004010
		#end
	END
}

@test "records that differ in any column stay apart, in one order" {
	profile "trace 1 0 none - - $APP 0x00000020 0x00000030" \
		"trace 1 0 - $APP 0x00000010 - - -" \
		"trace 1 0 - $APP 0x00000010 $APP 0x00000020 -" \
		"trace 1 0 - $APP 0x00000010 $APP 0x00000020 !" \
		"trace 1 0 - $APP 0x00000010 $APP 0x00000020 0x00000030" \
		"trace 1 0 cond $APP 0x00000010 $APP 0x00000020 0x00000030" \
		"trace 1 0 - $APP 0x00000010 $APP 0x00000020 0x00000031" \
		"trace 1 0 - $APP 0x00000010 $APP 0x00000021 -" \
		"trace 1 0 - $APP 0x00000010 $LIB 0x00000001 -" \
		"trace 1 0 - $APP 0xffffffff $APP 0x00000020 -" \
		"trace 1 0 - $APP 0x100000000 $APP 0x00000020 -" \
		"trace 1 0 - $LIB 0x00000001 $APP 0x00000020 -" \
		"ip 1 $APP 0x00000010" "ip 1 $APP 0xfffffffffffffffe" "ip 1 $APP 0xffffffffffffffff" \
		"load 1 $APP 0x00000010 0x00000001" "load 1 $APP 0x00000010 0x00000002" \
		"context 1 range $APP 0x00000010 0x00000020 -" \
		"context 1 range $APP 0x00000010 0x00000020 0x00000001" \
		"context 1 range $APP 0x00000010 0x00000020 0x00000001,0x00000002" \
		"context 1 branch $APP 0x00000010 0x00000020 -" >want.pa
	tac want.pa | pa-merge | same_as want.pa
	tac want.pa | pa-merge --max-memory 1 | same_as want.pa
}

@test "what cat, sort, grep and awk make of profiles is a profile" {
	two_profiles
	pa-merge a.pa b.pa >sum.pa
	cat a.pa b.pa | pa-merge | same_as sum.pa
	sort a.pa b.pa | pa-merge | same_as sum.pa
	sort -k2,2nr a.pa b.pa | pa-merge | same_as sum.pa
	grep -h '^ip' a.pa b.pa | pa-merge | diff - <(profile "ip 8 $APP 0x00001130")
	awk '$1 == "load" { $2 *= 5; print }' a.pa | pa-merge |
		diff - <(profile "load 10 $APP 0x00001238 0x00004010")
}

@test "CRLF, a byte-order mark, blanks, comments and annotations change nothing" {
	two_profiles
	for edit in 's/$/\r/' '1s/^/\xef\xbb\xbf/' G 's/ /\t  /g' '1i# from the night run' \
		'/^ip/s/$/ # main+0x10/' 's/0x0*/0x/g'; do
		sed "$edit" a.pa | pa-merge | same_as a.pa
	done
}

@test "an input with no end, or with nothing, is refused" {
	two_profiles
	head -n -1 a.pa >cut.pa
	refuses "cut.pa is not whole" pa-merge b.pa cut.pa
	refuses "stdin is not whole" pa-merge < <(cat cut.pa b.pa)
	refuses "stdin is not whole" pa-merge < <(head -c 90 a.pa)
	refuses "stdin is empty" pa-merge </dev/null
	refuses "format version '2'" pa-merge < <(sed s,pa/1,pa/2, a.pa)
}

@test "a failed merge writes a start and no record, which the next tool refuses" {
	two_profiles
	many_ips 1000 >big.pa
	for inputs in missing.pa 'a.pa big.pa missing.pa'; do
		# shellcheck disable=SC2086 # the words are the inputs
		refuses 'cannot open missing.pa' pa-merge --max-memory 1K $inputs
		[ "$output" = '#pa/1' ]
	done
	refuses 'stdin is not whole' pa-merge < <(pa-merge a.pa; pa-merge missing.pa)
}

@test "-o may name an input, and a failure leaves it as it was" {
	two_profiles
	pa-merge a.pa b.pa >want.pa
	pa-merge -o a.pa a.pa b.pa
	refuses missing.pa pa-merge -o a.pa a.pa missing.pa
	cmp a.pa want.pa
}

@test "two builds at one path stay apart, as does a module with no id" {
	pa-merge <(recorded aa01 /opt/app) <(recorded bb02 /opt/app) <(recorded none /opt/app) >sum.pa
	[ "$(awk '$1 == "module" { print $3, $5 }' sum.pa | sort | xargs)" = \
		'- /opt/app aa01 /opt/app bb02 /opt/app' ]
	[ "$(awk '$1 == "trace" { print $2 }' sum.pa | xargs)" = '1 1 1' ]
}

@test "one build at two paths is one module, with the least path and the shortest id" {
	recorded aa01 /opt/zed >a.pa
	recorded "$(printf 'aa01%036d' 0)" /bin/app >b.pa
	pa-merge a.pa b.pa >sum.pa
	pa-merge b.pa a.pa | cmp sum.pa
	[ "$(grep -v '^tally' sum.pa | sed 's/@[0-9a-f]*//g')" = \
		"$(profile 'module app aa01 file /bin/app' 'trace 2 0 - app 0x00000020 app 0x00000010 -')" ]
}

@test "one key for two modules is refused" {
	profile "module $APP aa01 file /a" "ip 1 $APP 0x10" >a.pa
	profile "module $APP bb02 file /b" "ip 1 $APP 0x10" >b.pa
	refuses "stands for two modules: /" pa-merge a.pa b.pa
}

@test "a weight multiplies counts, mispredicts, events and tallies" {
	two_profiles
	pa-merge --weighted-input=3,a.pa --weighted-input 10,b.pa a.pa >sum.pa
	same_as sum.pa <<-END
		#pa/1
		event 76 trace cycles:u
		tally 76 brstack.samples
		tally 10 lines.skipped
		trace 112 24 cond $APP 0x00001210 $APP 0x00001230 0x00001240
		trace 10 0 ret $LIB 0x00002400 - - -
		ip 38 $APP 0x00001130
		load 8 $APP 0x00001238 0x00004010
		#end
	END
}

@test "a weighted input may be a folder, stdin or a name with a comma" {
	mkdir day empty
	echo "ip 1 $APP 0x10" | tee day/{a,b}.pa >x,y.pa
	pa-merge --weighted-input=100,day --weighted-input=10,- --weighted-input=1,x,y.pa <day/a.pa |
		diff - <(profile "ip 211 $APP 0x00000010")
	refuses 'no input files in empty' pa-merge --weighted-input=2,empty <x,y.pa
}

@test "decimal weights give the exact sum where it is whole, in any order" {
	profile 'event 40 trace cycles:u' 'tally 40 brstack.samples' \
		"trace 40 8 cond $APP 0x10 $APP 0x20 0x30" "ip 3 $APP 0x10" >a.pa
	profile 'tally 8 brstack.samples' "ip 2 $APP 0x10" >b.pa
	profile "ip 7 $APP 0x10" >c.pa
	pa-merge --weighted-input=0.25,a.pa --weighted-input=1.625,b.pa c.pa >sum.pa
	same_as sum.pa <<-END
		#pa/1
		event 10 trace cycles:u
		tally 23 brstack.samples
		trace 10 2 cond $APP 0x00000010 $APP 0x00000020 0x00000030
		ip 11 $APP 0x00000010
		#end
	END
	pa-merge --weighted-input=1.6250,b.pa --weighted-input=1,c.pa --weighted-input=.25,a.pa | cmp - sum.pa
}

@test "under a decimal weight, small counts decay and their total stays right" {
	for ((at = 1; at <= 1000; at++)); do
		printf 'trace 1 1 cond %s 0x%x %s 0x20 0x30\n' "$APP" "$at" "$APP"
	done >total.pa
	for want in '500 500' '250 250' '125 125'; do
		pa-merge --weighted-input=0.5,total.pa --max-memory 16K -o spilled.pa
		pa-merge --weighted-input=0.5,total.pa -o total.pa
		cmp spilled.pa total.pa
		[ "$(awk '$1 == "trace" { n++; sum += $2 } END { print n, sum }' total.pa)" = "$want" ]
	done
	refuses 'every count rounds to 0' pa-merge --weighted-input=0.001,total.pa
}

@test "decimal weights apply to fdata, and leave the tally of bad inputs whole" {
	echo '1 main 4 1 main 10 10 30' >a.fdata
	[ "$(pa-merge --weighted-input=0.1,a.fdata a.fdata)" = '1 main 4 1 main 10 11 33' ]
	echo "ip 10 $APP 0x10" >good.pa
	printf '#pa/1\nip x\n' >bad.pa
	pa-merge --skip-bad --weighted-input=0.1,good.pa bad.pa | has_line 'tally 1 inputs.skipped'
}

@test "a weight is a number above 0" {
	for value in 0,a.pa 0.0,a.pa 0.0000001,a.pa 1.,a.pa .,a.pa 1e3,a.pa -1,a.pa a.pa 2 '2,' "${MAX}0,a.pa"; do
		ends_with 2 '--weighted-input takes a number above 0' pa-merge --weighted-input="$value"
	done
}

@test "--min-count applies to the final sum, and what it drops is tallied" {
	two_profiles
	pa-merge --min-count 8 a.pa b.pa >sum.pa
	same_as sum.pa <<-END
		#pa/1
		event 10 trace cycles:u
		tally 10 brstack.samples
		tally 1 lines.skipped
		tally 2 merge.dropped.load
		tally 2 merge.dropped.records
		tally 1 merge.dropped.trace
		trace 13 3 cond $APP 0x00001210 $APP 0x00001230 0x00001240
		ip 8 $APP 0x00001130
		#end
	END
	refuses 'no record has a count of 14 or more' pa-merge --min-count 14 a.pa b.pa
}

@test "a sum with no records is a warning, or under --strict an error" {
	profile 'tally 0 brstack.samples' >idle.pa
	ends_with 0 'warning: the inputs have no counted records' pa-merge idle.pa idle.pa
	[ "$output" = "$(cat idle.pa)" ]
	refuses 'the inputs have no counted records' pa-merge --strict idle.pa
}

@test "counts reach 2^64 - 1 and never wrap" {
	pa-merge <(echo "ip 18446744073709551614 $APP 0x10") <(echo "ip 1 $APP 0x10") |
		has_line "^ip $MAX "
	for line in "ip $MAX $APP 0x10" "trace 1 $MAX - $APP 0x10 - - -" "tally $MAX x" "event $MAX ip x"; do
		profile "$line" >most.pa
		refuses 'would pass the limit' pa-merge most.pa most.pa
		refuses 'most.pa: a count would pass the limit' pa-merge --weighted-input=2,most.pa
	done
}

@test "an overflow between spilled runs is found before any record is written" {
	{ echo "ip $MAX $LIB 0x10" && many_ips 500; } >a.pa
	{ many_ips 500 && echo "ip 1 $LIB 0x10"; } >b.pa
	refuses 'would pass the limit' pa-merge --max-memory 16K a.pa b.pa
	[ "$output" = '#pa/1' ]
}

@test "an input far past --max-memory is summed exactly, with few descriptors" {
	many_ips 20000 >big.pa
	(ulimit -n 20 && pa-merge --max-memory 1K --min-count 4 --weighted-input=2,big.pa - <big.pa) >sum.pa
	awk -v key=$APP 'BEGIN {
		print "#pa/1\ntally 3 merge.dropped.ip\ntally 2 merge.dropped.records"
		for (i = 2; i < 20000; i++)
			printf "ip %d %s 0x%08x\n", 3 * i, key, i
		print "#end"
	}' | cmp sum.pa
}

@test "spilled runs follow a module whose label, and so its place, changes later" {
	{ many_ips 300 zed@000000000001 && many_ips 300 mid@000000000002; } >a.pa
	echo 'module zed@000000000001 aa01 file /bin/app' >b.pa
	pa-merge -j1 --max-memory 4K a.pa b.pa >sum.pa
	profile 'module app@000000000001 aa01 file /bin/app' \
		"$({ many_ips 300 app@000000000001 && many_ips 300 mid@000000000002; } | sort -k3)" |
		same_as sum.pa
}

@test "memory stays near --max-memory" {
	skip_if_sanitized
	many_ips 500000 >big.pa
	peak() { pa-merge -j2 --timings -o /dev/null "$@" 2>&1 | awk '$2 == "total" { print int($9) }'; }
	[ "$(peak big.pa)" -gt 24 ]
	[ "$(peak --max-memory 4M big.pa)" -lt 12 ]
}

@test "--skip-bad takes back all of a bad input that had spilled" {
	two_profiles
	{ many_ips 2000 && echo 'ip 1 broken'; } >broken.pa
	{ echo "ip $MAX $LIB 0x10" && many_ips 2000 && echo "ip 1 $LIB 0x10"; } >overflowing.pa
	pa-merge a.pa b.pa <(echo 'tally 2 inputs.skipped') >want.pa
	for size in 4K 1G; do
		pa-merge --skip-bad --max-memory $size a.pa broken.pa overflowing.pa b.pa | same_as want.pa
	done
}

@test "scratch files leave no trace, and their failure is no input's fault" {
	mkdir scratch
	many_ips 2000 >big.pa
	echo "ip 1 $APP 0x10" >small.pa
	TMPDIR=scratch pa-merge --max-memory 4K big.pa >/dev/null
	rmdir scratch
	TMPDIR=scratch pa-merge big.pa >/dev/null
	TMPDIR=scratch refuses 'cannot make a scratch file in scratch' \
		pa-merge --skip-bad --max-memory 4K small.pa big.pa
	refuses 'cannot write a scratch file: File too large' bash -c \
		'trap "" XFSZ; ulimit -f 8; pa-merge --skip-bad --max-memory 4K small.pa big.pa'
}

@test "samples of unlike events are added up with a warning" {
	profile 'event 1 ip cycles:u' "ip 1 $APP 0x10" >a.pa
	profile 'event 1 ip cache-misses' "ip 1 $APP 0x10" >b.pa
	ends_with 0 'unlike events, cache-misses and cycles:u' pa-merge a.pa b.pa
}
