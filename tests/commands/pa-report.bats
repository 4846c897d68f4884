#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets stderr
load ../common
load ../view

# has TEXT...: the report in `got` has each of these lines, but for their spacing.
has() {
	local line
	for line; do
		tr -s ' ' <got | sed 's/^ //' | has_line -xF -- "$line" || {
			echo "no line '$line' in:"
			cat got
			return 1
		}
	done
}

@test "every sample is accounted for" {
	binary app main:64
	profile app >app.pa <<-E
		event 1500 ip cycles:u
		tally 2000 ip.samples
		tally 1500 ip.used
		tally 100 ip.dropped.kernel
		tally 400 ip.dropped.unmapped
		tally 7 lines.skipped
		ip 1500 @@ 0x00001000
	E
	pa-report -o got app.pa
	has '2,000 read by pa-ip: cycles:u' '1,500 used (75.0%)' '400 dropped (20.0%): unmapped' \
		'100 dropped (5.0%): kernel' '7 broken lines skipped'
}

@test "modules and functions share the bytes executed" {
	binary app main:64 work:64
	binary lib helper:64
	# 10 x 10, 30 x 20 and 300 x 1 bytes. The last run of app leaves its function.
	ran app 10:1000-1009 30:1040-1053 99:1000-1050 >app.pa
	ran lib 300:1000-1000 >lib.pa
	rm lib
	COLUMNS=400 pa-report -o got app.pa lib.pa
	has 'Modules (share of the bytes executed)' "70.0% app $PWD/app" \
		'30.0% lib no names: no such file' \
		'60.0% 60.0% app work' '30.0% 90.0% lib [lib]' '10.0% 100.0% app main'
	pa-report -n 1 -o got app.pa lib.pa
	has '30.0% in 1 more' 'Hottest functions (1 of 3 that ran)'
}

@test "mispredicts are summed by source" {
	binary app main:64 work:64
	profile app <<-E | pa-report -o got
		trace 10 4 ind @@ 0x00001010 @@ 0x00001020 -
		trace 10 1 ind @@ 0x00001010 @@ 0x00001030 -
		trace 80 2 cond @@ 0x00001050 @@ 0x00001040 -
	E
	has 'Most mispredicted branches (7.0% of 100 recorded branches missed)' \
		'5 25.0% app main+0x10' '2 2.5% app work+0x10' 'Modules (share of the branches)'
}

@test "the hot code is the fewest lines and pages that hold 99%" {
	binary app main:0x400000
	profile app <<-E | pa-report -o got
		ip 500 @@ 0x00001000
		ip 400 @@ 0x00001040
		ip 50 @@ 0x00002000
		ip 40 @@ 0x00200000
		ip 10 @@ 0x00400000
	E
	has 'hot code 99% of the execution is in 256 B of its 4 MiB' \
		'pages 99% is on 3 pages of 4 KiB, or 2 of 2 MiB'
}

# loop COUNT [ITEM...]: a 16-byte function whose loop over bytes 0 to 8 ran COUNT times.
loop() {
	need_x86_64
	binary app '.text\n.type spin, @function\nspin: .skip 8, 0x90\njne spin\n.skip 5, 0x90\nret\n.size spin, 16' \
		"${@:2}"
	profile app >app.pa <<<"trace $1 0 cond @@ 0x00001008 @@ 0x00001000 0x00001008"
}

@test "the density says how much more to record" {
	loop 30
	pa-report -o got app.pa
	has 'density 15.0, where BOLT wants 60: record 4.0 times as many samples' \
		'misfits 0 traces (0.0%) could not have run in this code'
	loop 120
	pa-report -o got app.pa
	has 'density 60.0, where BOLT wants 60: you have recorded enough'
}

@test "traces that do not fit the code are counted, and many are a warning sign" {
	loop 30 next:16
	profile app <<<'trace 10 0 cond @@ 0x00001002 @@ 0x00001008 0x00001010' | pa-report -o got - app.pa
	has 'misfits 10 traces (25.0%) could not have run in this code' \
		'10 (25.0%) came from no branch instruction' \
		'That is too many: is this the very file that ran?'
}

@test "--json has the same figures" {
	loop 30
	key=$(awk '{ print $2; exit }' app.pa)
	printf 'tally 4 brstack.samples\ntally 3 brstack.used\ntally 1 brstack.dropped.no-stack\n' >>app.pa
	pa-report --json -o got app.pa
	same_as got <<-E
		{
		  "measure": "bytes executed",
		  "branches": 30,
		  "mispredicts": 0,
		  "tallies": {"brstack.dropped.no-stack": 1, "brstack.samples": 4, "brstack.used": 3},
		  "samples": [
		    {"fold": "brstack", "read": 4, "used": 3, "dropped": {"no-stack": 1}, "events": {}}
		  ],
		  "binaries": [
		    {"module": "$key", "code_bytes": 16, "hot_bytes": 16, "hot_pages_4k": 1, "hot_pages_2m": 1, "runs": 30, "mismatching_runs": 0, "out_of_range_runs": 0, "branches": 30, "misplaced_branches": 0, "density": 15.0000, "samples_wanted_factor": 4.0000}
		  ],
		  "modules": [
		    {"module": "$key", "percent": 100.0000, "path": "$PWD/app", "no_file": null}
		  ],
		  "functions": [
		    {"module": "$key", "percent": 100.0000, "function": "spin", "demangled": "spin"}
		  ],
		  "mispredicted": []
		}
	E
}

@test "a long name gives up its template arguments to fit the width" {
	binary app _ZNSt3mapIiSt6vectorIiSaIiEESt4lessIiESaISt4pairIKiS2_EEEixERS6_:16
	ran app 1:1000-1004 | COLUMNS=60 pa-report -o got
	has '100.0% 100.0% app std::map<>::operator[]'
}

@test "symbols stay text, on the screen and in JSON" {
	binary app "$HOSTILE:16"
	ran app 1:1000-1004 >app.pa
	COLUMNS=200 pa-report app.pa | grep -F ']]>\x1b[31m'
	pa-report --json app.pa | grep -F ' \"q\" &amp; ]]>\\x1b[31m"'
}

@test "an empty profile shows its tallies and fails" {
	printf 'tally 9 brstack.samples\ntally 9 brstack.dropped.no-stack\n' >empty.pa
	ends_with 1 'no records' pa-report empty.pa
	[[ $output == *'9  dropped (100.0%): no-stack'* ]]
}

@test "every tally is shown, in words or by its name" {
	printf 'tally %s\n' '3 recordings.cut' '4 records.bad' '5 samples.guest' '6 files.ambiguous' '7 of.the.future' |
		cat - <(echo 'ip 1 app@000000000001 0x1000') | pa-report -q >out
	for row in '3 recordings.cut' '4 records.bad' '5 samples.guest' '6 files of unknown build' '7 of.the.future'; do
		tr -s ' ' <out | grep -F " $row"
	done
}

@test "a debug file of another build is warned of once" {
	binary app main:64
	binary app.debug main:128
	objcopy --strip-all --add-gnu-debuglink app.debug app
	ran app 5:1000-1009 >app.pa
	ends_with 0 'the debug file of another build' pa-report -b app app.pa
	[ "$(grep -c 'the debug file of another build' <<<"$stderr")" -eq 1 ]
}
