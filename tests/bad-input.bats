# What damaged, empty and oversized input gets. Tests of a wrong binary are with the tools that
# take one.
# shellcheck disable=SC2154 # bats sets stderr and stderr_lines
load common
load traces

# repeated COUNT: the four samples of one recording, COUNT times over.
repeated() {
	awk -v count="$1" '/PERF_RECORD/ { print; next } { samples = samples $0 "\n" }
		END { while (count--) printf "%s", samples }' "$(dialect 02)"
}

@test "a stray or broken line is skipped whole and tallied, with one warning" {
	repeated 1 | pa-brstack | summary >want.txt
	for line in 'Warning: Processed 12 events and lost 1 chunks!' \
		' 4242  0x55d0c0a01250/0x55d0c0a01124/P/-/-/1/  0x55d0c0a0124g/0x55d0c0a01244/P/-/-/4/ ' \
		' 4242  0x55d0c0a01250/0x55d0c0a01124/P/-/-/1/  0x55d0c0a01240/0x55d0 ' \
		' 4242  0x55d0c0a01250/0x55d0c0a01124/P/-/-/1/ junk 0x55d0c0a01240/0x55d0c0a01244/P/-/-/4/' \
		' 4242  0x10000000000000000/0x55d0c0a01124/P/-/-/1/ ' \
		' 42x2  0x55d0c0a01250/0x55d0c0a01124/P/-/-/1/ ' \
		' 4242 PERF_RECORD_MMAP2 4242/4242: [0x55d0c0a01000(0x2000) @ 0x10'; do
		repeated 1 | sed "6i\\$line
			7i\\$line" >trace.txt
		ends_with 0 'skipped 2 lines; the first is trace.txt:6: ' pa-brstack trace.txt -o out.pa
		[[ ${#stderr_lines[@]} -eq 1 && $(tally lines.skipped out.pa) -eq 2 ]]
		summary <out.pa | same_as want.txt
		refuses trace.txt:6: pa-brstack --strict trace.txt
	done
}

@test "skipped lines are an error when they are over ten and over 1%" {
	{ repeated 1 && printf 'junk %s\n' {a..j}; } | pa-brstack -q >/dev/null
	{ repeated 300 && printf 'junk %s\n' {a..k}; } | pa-brstack -q >/dev/null
	refuses '11 of 815 lines cannot be read' pa-brstack <(repeated 200 && printf 'junk %s\n' {a..k})
}

@test "a broken line in a counted profile is an error that says what was expected" {
	key=app@3f9a1c22d04e
	while IFS='|' read -r line message; do
		refuses "stdin:2: $message" pa-merge <<<"ip 1 $key 0x10"$'\n'"$line"
	done <<-END
		ip 7 $key 0x4g1a|bad offset '0x4g1a'
		ip 7 $key 0x10000000000000000|bad offset
		ip -7 $key 0x10|bad count '-7'
		ip 18446744073709551616 $key 0x10|bad count
		ip 7 app 0x10|bad module key 'app'
		ip 7 $key|the line ends where its offset should be
		ip 7 $key 0x10 0x20|unexpected '0x20'
		trace 1 0 jump $key 0x10 $key 0x20 -|bad kind 'jump'
		trace 1 0 - - 0x10 $key 0x20 -|bad offset '0x10'
		trace 1 0 - $key 0x10 $key 0x20 0x18|bad end
		module $key abc file /app|bad build id 'abc'
		module $key - file /a\\\\b|bad escape
		event 1 branch cycles|bad kind of record
		context 1 range $key 0x10 0x20 0x1;0x2|bad callers
		sample 1 $key 0x10|unknown record 'sample'
		#pa/2|format version '2'
	END
}

@test "--allow-empty lets a fold with no samples write its tallies" {
	refuses 'there are no samples' pa-brstack <(grep PERF_RECORD "$(dialect 02)")
	pa-brstack --allow-empty "$(dialect 33)" >out.pa
	[ "$(tally brstack.dropped.no-stack out.pa) $(tail -n 1 out.pa)" = '2 #end' ]
}

@test "empty, missing, compressed and binary input is refused with the cause" {
	gzip <"$(dialect 02)" >trace.gz
	iconv -t UTF-16 "$(dialect 02)" >wide.txt
	for tool in pa-split pa-mmap pa-brstack pa-buildid pa-merge; do
		refuses 'stdin is empty' $tool </dev/null
		refuses 'cannot open absent: No such file' $tool absent
		refuses zcat $tool trace.gz
		refuses UTF-16 $tool wide.txt
		refuses 'end in CR alone' $tool <(tr '\n' '\r' <"$(dialect 02)")
		refuses 'is an ELF file' $tool "$(command -v $tool)"
		refuses 'neither text nor perf.data' $tool < <(printf x && cat /dev/urandom)
	done
}

@test "a failure upstream fails every tool after it" {
	run bash -c "pa-split '$(dialect 30)' | pa-mmap | pa-brstack | pa-buildid | pa-merge >/dev/null
		echo \${PIPESTATUS[*]}"
	[ "${lines[-1]}" = '1 1 1 1 1' ]
}

@test "a failure leaves the -o file as it was" {
	echo before >out.pa
	refuses --show-mmap-events pa-brstack -o out.pa "$(dialect 34)"
	[[ $(<out.pa) == before && -z $(find . -name '.pa-*') ]]
}

@test "a line past the limit is refused without reading on" {
	for tool in pa-brstack pa-merge; do
		refuses ':1: the line is longer than the limit of 16 MiB' $tool < <(yes x | tr -d '\n')
	done
	refuses 'stdin:9: the line is longer' pa-brstack < <(repeated 1 && yes x | tr -d '\n')
}

@test "endless junk is refused without reading on" {
	refuses 'lines cannot be read' pa-brstack < <(repeated 20 && yes 'not perf')
}

@test "a stack may have 65536 entries, and no more" {
	deep() { mmap_line 1 0x1000 0x1000 0 /app && printf '    1 ' && printf ' 0x1020/0x1010/P/-/-/1 %.0s' $(seq "$1") && echo; }
	deep 65536 | pa-brstack | summary | has_line -x 'B app+20 -> app+10 65536 0'
	refuses 'stdin:2: a sample has more than the limit of 65536' pa-brstack < <(deep 65537)
}

@test "a process may have 131072 mappings, and no more" {
	refuses 'limit of 131072 mappings' pa-brstack < <(awk 'BEGIN { for (i = 140000; i > 0; i--)
		printf "    1 PERF_RECORD_MMAP2 1/1: [0x%x000(0x1000) @ 0 08:02 0 0]: r-xp /app\n", i }')
}

@test "counts never wrap" {
	line='ip 18446744073709551615 app@3f9a1c22d04e 0x10'
	pa-merge <<<"$line" | has_line '^ip 18446744073709551615 '
	refuses 'would pass the limit' pa-merge <<<"$line"$'\n'"$line"
	refuses 'would pass the limit' pa-brstack <(sed '3i18446744073709551615' "$(dialect 05)")
}
