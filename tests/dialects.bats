# Every form of perf script's text gives the same profile, or a refusal that says what to run.
load common
load traces

base() {
	cat <<-END
		B app+1120 -> app+1200 3 0
		B app+1140 -> app+1100 2 1
		B app+1210 -> app+1230 2 1
		B app+1240 -> libwork.so+2400 2 0
		B app+1250 -> app+1124 2 0
		B libwork.so+2430 -> libwork.so+2410 4 1
		B libwork.so+2440 -> app+1244 1 0
		R app+1100..1120 2
		R app+1124..1140 1
		R app+1200..1210 2
		R app+1200..1240 1
		R app+1230..1240 1
		R app+1244..1250 1
		R libwork.so+2400..2430 2
		R libwork.so+2410..2430 1
		R libwork.so+2410..2440 1
	END
}

interrupted() {
	base | grep -v 'R app+1200..1210'
	printf 'R app+%s 1\n' 1200..1208 1200..1210 1208..1210
}

without_mispredicts() {
	sed '/^B/s/[0-9]*$/0/'
}

spe() {
	cat <<-END
		B app+1120 -> app+1200 1 0
		B app+1210 -> app+1230 1 1
		B libwork.so+2430 -> libwork.so+2410 2 0
		B libwork.so+2440 -> app+1244 1 0
		N app+1210 -> app+1214 1 0
		N libwork.so+2430 -> libwork.so+2434 1 1
		R app+1100..1120 1
		R app+1200..1210 2
		R libwork.so+2400..2430 1
		R libwork.so+2410..2430 2
		R libwork.so+2410..2440 1
	END
}

# These are all of one execution. So is 25, but a container counts its bytes, and cannot be edited.
SAME_EXECUTION=(01 02 03 04 05 06 07 08 09 10 11 12 13 14 20 21 23 24)

@test "any columns, from any release, give the same branches and ranges" {
	for number in "${SAME_EXECUTION[@]}" 25; do
		base | folds_to pa-brstack "$(dialect "$number")"
	done
}

@test "so do they with CRLF, blank lines, a byte order mark, or spaces squeezed or trimmed" {
	for edit in 's/$/\r/' G '1s/^/\xef\xbb\xbf/' 's/  */ /g' 's/^ *//; s/ *$//'; do
		for number in "${SAME_EXECUTION[@]}"; do
			sed "$edit" "$(dialect "$number")" >edited.txt
			pa-brstack edited.txt | summary | diff <(base) -
		done
	done
}

@test "a banner is skipped with a warning, whatever the columns" {
	banners=('Recording of app on host 7' 'perf script, run 7' '=== start of the run ===')
	for number in "${SAME_EXECUTION[@]}"; do
		{ echo "${banners[10#$number % 3]}" && cat "$(dialect "$number")"; } >banner.txt
		ends_with 0 'skipped 1 line; the first is banner.txt:1' pa-brstack banner.txt
		summary <<<"$output" | diff <(base) -
	done
}

@test "ids in MMAP2 lines and in a PERFTEXT container reach the modules" {
	for number in 03 25; do
		pa-brstack "$(dialect $number)" | awk '$1 == "module" { print $3, $5 }' >ids.txt
		same_as ids.txt <<-END
			a1b2c3d4e5f60718293a4b5c6d7e8f9012345678 /opt/demo/app
			5eed0123456789ab /opt/demo/lib/libwork.so
		END
	done
}

@test "lost records are tallied and reported" {
	ends_with 0 'perf lost 17 records' pa-brstack "$(dialect 12)" -o out.pa
	[ "$(tally records.lost out.pa)" -eq 17 ]
}

@test "AMD BRS has no predictions" {
	base | without_mispredicts | folds_to pa-brstack "$(dialect 15)"
}

@test "half entries from BRBE and Intel PT end one range and start another" {
	interrupted | folds_to pa-brstack "$(dialect 16)"
	interrupted | without_mispredicts | folds_to pa-brstack "$(dialect 19)"
	[ "$(tally lines.trace-errors short.pa)" -eq 1 ]
}

@test "Arm SPE gives branches taken and not, and ranges from previous targets" {
	spe | grep -v '^R' | folds_to pa-brstack "$(dialect 17)"
	spe | folds_to pa-brstack "$(dialect 18)"
}

@test "a child has its parent's mappings until it runs another program" {
	{ base && printf 'B %s 1 0\n' 'tool+4120 -> tool+4200' '? -> tool+4244'; } |
		folds_to pa-brstack "$(dialect 22)"
}

@test "odd paths stay whole, without the mark of a deleted file" {
	pa-brstack "$(dialect 21)" | grep '^module' | cut -d' ' -f5- >paths.txt
	same_as paths.txt <<-END
		/opt/demo/app
		/opt/demo/my lib (v2) @ x]: y/libwork.so
		[vdso]
	END
}

@test "samples without stacks are for pa-ip, and pa-brstack says so" {
	for number in 26 27; do
		printf 'I %s\n' 'app+1130 1' 'app+1238 1' 'libwork.so+2418 2' |
			folds_to pa-ip "$(dialect $number)"
		refuses 'no branch stacks' pa-brstack "$(dialect $number)"
	done
}

@test "loads keep data in their own module, and tally the rest" {
	pa-mem "$(dialect 28)" >out.pa
	[[ $(grep '^load' out.pa) == 'load 2 app@'*' 0x00001238 0x00004010' ]]
	[ "$(tally mem.dropped.outside out.pa) $(tally mem.dropped.no-data out.pa)" = '1 1' ]
	long_pipe pa-mem "$(dialect 28)" | cmp out.pa
}

@test "forms that cannot work are refused with the perf options that would" {
	refuses '-F pid,brstack' pa-brstack "$(dialect 30)"
	refuses brstackoff pa-brstack "$(dialect 31)"
	refuses --itrace=i1000il pa-brstack "$(dialect 32)"
	refuses --itrace=i1000il pa-ip "$(dialect 32)"
	refuses 'no branch stacks' pa-brstack "$(dialect 33)"
	refuses --show-mmap-events pa-brstack "$(dialect 34)"
	refuses 'not brstackinsn' pa-brstack - <<<$' 4242 \n\t000055d0c0a01120\tinsn: e8 db 00 00 00 # PRED'
	refuses 'leave out -D' pa-brstack - <<<$'0x1a8 [0x50]: event: 79\n.\n. ... raw event: size 80 bytes'
}

@test "the long pipe refuses them too" {
	for number in 30 31 32 33 34; do
		run --separate-stderr long_pipe pa-brstack "$(dialect $number)"
		[[ $status -eq 1 && $output != *'#end'* ]]
	done
}

@test "stacks in which only some addresses are offsets are refused as well" {
	sed 's/0x55d0c0a0\([0-9a-f]*\/\)/0x\1/g' "$(dialect 02)" >mixed.txt
	refuses 'look like file offsets' pa-brstack mixed.txt
}

@test "call-stack mode, which only the header shows, is no branch history" {
	sed 's/USER|ANY/USER|CALL_STACK/' "$(dialect 12)" >calls.txt
	refuses '-j stack' pa-brstack calls.txt
}

@test "a cut last line adds nothing, and is reported" {
	ends_with 0 ':8: the last line is cut short' pa-brstack "$(dialect 35)"
	head -n 7 "$(dialect 02)" | pa-brstack | summary | diff - <(summary <<<"$output")
	[[ $output == *'tally 3 brstack.samples'* && $output == *'tally 1 lines.skipped'* ]]
}

@test "a cut stack takes its call chain with it" {
	head -c -20 "$(dialect 11)" | pa-brstack -q >out.pa
	[ "$(tally brstack.samples out.pa)" -eq 3 ]
}

@test "source lines, later columns and other records do not disturb a sample" {
	sed -E 's/^( 4242 +[0-9a-f]+) (0x.*)/\1 main\n  app.c:12 \2 insn: 48 89 e5/
		4a\ 4242 PERF_RECORD_NAMESPACES 4242/4242 - nr_namespaces: 7\n\t\t[0/net: 4/0xf0000000]
		4aPERF_RECORD_FINISHED_ROUND' "$(dialect 04)" >busy.txt
	base | folds_to pa-brstack busy.txt --strict
}

@test "every branch type that perf names becomes its kind" {
	types=(COND UNCOND IND CALL IND_CALL RET SYSCALL SYSRET COND_CALL COND_RET ERET IRQ SERROR NO_TX
		FAULT_{ALGN,DATA,INST} ARCH_{1..5} ARM64_FIQ ARM64_DEBUG_{HALT,EXIT,INST,DATA})
	{
		mmap_line 7 0x1000 0x1000 0 /app
		printf '    7  0x1010/0x1020/P/-/-/1/%s/- \n' "${types[@]}" FUTURE
	} | pa-brstack | awk '$1 == "trace" { print $4 }' >kinds.txt
	printf '%s\n' - "${types[@],,}" | same_as kinds.txt
}

@test "--fields settles what squeezed text leaves open" {
	{ mmap_line 7 0x400000 0x2000 0 /app && echo '7 401130 401238'; } >two.txt
	pa-ip --fields pid,addr,ip two.txt | summary | diff - <(echo 'I app+1238 1')
	pa-ip --fields pid,period,ip two.txt | summary | diff - <(echo 'I app+1238 1')
	refuses 'no data addresses' pa-mem --fields pid,period,ip two.txt
	pa-mem --fields pid,addr,ip two.txt | has_line '^load 1 .* 0x00001238 0x00001130$'
	ends_with 2 "cannot take 'brstacksym'" pa-brstack --fields pid,brstacksym two.txt
}

@test "a PERFTEXT container may come through a pipe, and must add up" {
	pa-brstack < <(cat "$(dialect 25)") | summary | diff <(base) -
	refuses 'cut short in its TASK section' pa-brstack <(head -c -9 "$(dialect 25)")
	refuses 'longer than its PERFTEXT line says' pa-brstack <(sed 's/$/\r/' "$(dialect 25)")
}

@test "a container's MEM section is for pa-mem alone" {
	grep MMAP "$(dialect 28)" >mmap
	grep -v PERF_RECORD "$(dialect 28)" >mem
	grep -v PERF_RECORD "$(dialect 02)" >main
	printf 'PERFTEXT;MMAP=%x;MAIN=%x;MEM=%X;\n' "$(wc -c <mmap)" "$(wc -c <main)" "$(wc -c <mem)" |
		cat - mmap main mem >all.txt
	base | folds_to pa-brstack all.txt
	[ "$(tally brstack.samples short.pa)" -eq 4 ]
	long_pipe pa-mem all.txt | has_line '^load 2 '
}

@test "the ip is found among the other numbers of a memory recording" {
	for columns in '%16s%16s |OP LOAD|LVL L1 hit|BLK  N/A%16s %16s add' '%16s%.0s%16s %16s'; do
		# shellcheck disable=SC2059 # the columns are the format
		{ grep MMAP "$(dialect 02)" && printf " 4242 $columns\n" 55d0c0a04010 10268100142 37 55d0c0a01238; } >trace.txt
		for edit in '' 's/  */ /g'; do
			sed "$edit" trace.txt | pa-mem | has_line '^load 1 .* 0x00001238 0x00004010$'
		done
	done
}

@test "a comm may be empty, or look like a record, a comment or one of our lines" {
	for comm in '' PERF_RECORD_X '# 7' 'trace 1' 'T 1 2 3 4' '1.000000:' '[001]' '0x1/0x2/P/-/-/0'; do
		echo "comm '$comm'"
		printf -v padded %16s "$comm"
		sed -E "s|^ {11}app 2|$padded|" "$(dialect 07)" >padded.txt
		base | folds_to pa-brstack padded.txt --strict
		sed -E "s|^ 4242 |$comm  4242  8100.000001: |" "$(dialect 11)" >chains.txt
		base | folds_to pa-brstack chains.txt --strict
	done
}

@test "dsoff needs no pid, and gives way to mapping lines" {
	cut -c8- "$(dialect 10)" >bare.txt
	base | folds_to pa-brstack bare.txt
	{ grep MMAP "$(dialect 03)" && sed 's/app+0x1/app+0x9/g' "$(dialect 10)"; } >both.txt
	base | folds_to pa-brstack both.txt
}

@test "in a container, a forked child that runs another program loses its parent's libraries" {
	stamp() { sed -E "s/^ *[0-9]+ /app 1 $1: /"; }
	{
		mmap_line 1 0x10000 0x1000 0 /lib.so | stamp 1.000001
		mmap_line 2 0x20000 0x1000 0 /tool | stamp 1.000005
	} >mmap
	{ fork_line 2:2 1:1 && fork_line 3:3 1:1 && exec_line 2 tool; } | stamp 1.000002 >task
	{ stack_line 2 0x20010/0x10020 && stack_line 3 0x10030/0x10040; } >main
	printf 'PERFTEXT;MMAP=%x;MAIN=%x;TASK=%x;\n' "$(wc -c <mmap)" "$(wc -c <main)" "$(wc -c <task)" |
		cat - mmap main task >all.txt
	printf 'B %s 1 0\n' 'tool+10 -> ?' 'lib.so+30 -> lib.so+40' | folds_to pa-brstack all.txt
}
