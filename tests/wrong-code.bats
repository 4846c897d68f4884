# A profile must not be put on code that did not run, nor on code that cannot be traced back.
# shellcheck disable=SC2154 # bats sets status and stderr
load common
load programs
load traces
load view

# two_runs IDENTITY IDENTITY: two processes run /opt/app; the first branches once, the second twice.
two_runs() {
	mmap_line 1 0x401000 0x1000 0x1000 /opt/app r-xp "$1"
	stack_line 1 0x401010/0x401020
	mmap_line 2 0x401000 0x1000 0x1000 /opt/app r-xp "$2"
	stack_line 2 0x401010/0x401020 0x401010/0x401020
}

@test "a binary that BOLT rewrote without --enable-bat gets no fdata, and no advice to record more" {
	build_program moved
	"$(binutil moved objcopy)" --rename-section .note.bolt_bat=.note.bolt_info moved
	refuses --enable-bat pa-emit -b moved "$FIXTURES/moved/trace.preagg"
	refuses --enable-bat pa-perf2bolt --pa -p "$FIXTURES/moved/trace.preagg" -o out moved
	# The jump to the cold part, a call from there, and the jump back.
	printf '%s\n' 'T 1012 1020 1020 50' 'T 1030 1025 1027 50' 'T 1027 1014 1016 50' |
		pa-report -b moved >out
	grep -q 'without --enable-bat' out
	grep -q 'misfits  *0 traces' out
	run -1 grep enough out
}

@test "files at one path are told apart by device, inode or generation" {
	for other in '08:03 11 7' '08:02 12 7' '08:02 11 8'; do
		two_runs '08:02 11 7' "$other" >trace.txt
		write-perf-data -o perf.data trace.txt
		for file in trace.txt perf.data; do
			ends_with 0 --buildid-mmap pa-brstack -o out.pa $file
			long_pipe pa-brstack $file | cmp - out.pa
			printf 'app__file_%s\n' '1_+1010 -> app__file_1_+1020 1' '2_+1010 -> app__file_2_+1020 2' |
				same_as <(branches <out.pa)
			[ "$(tally files.ambiguous out.pa)" -eq 2 ]
			refuses --buildid-mmap pa-brstack --strict $file
		done
	done
}

@test "one file stays one where perf lacks its generation, or overlayfs hides its device" {
	for other in '08:02 11 7' '08:02 11 0' '00:2f 11 7'; do
		two_runs '08:02 11 7' "$other" | pa-brstack --strict | branches >got
		same_as got <<<'app+1010 -> app+1020 3'
	done
}

@test "no binary passes for a file of unknown build, whatever id its path has at the end" {
	make_app
	path=$(awk '/\/app$/ { print $2 }' buildids.txt)
	awk '/MMAP.*\/app$/ { print; sub(/ [0-9a-f]+:[0-9a-f]+ [0-9]+ /, " 08:02 999 ") } 1' trace.txt >twice.txt
	write-perf-data --build-ids buildids.txt -o perf.data twice.txt
	refuses "$path (file 2)" pa-emit -q -b app perf.data
	pa-brstack -q perf.data | pa-emit -b app --module app__file_2_ | cmp - <(pa-emit -q -b app trace.txt)
}

@test "a path that is listed with two build ids gets neither" {
	two_runs '08:02 11 7' '08:02 11 7' >trace.txt
	printf '%s /opt/app\n' 00000000000000aa 00000000000000bb >ids
	write-perf-data --build-ids ids -o perf.data trace.txt
	pa-brstack -q perf.data | grep -x 'module app__file_1_@\S* - file /opt/app (file 1)'
	refuses 'two inodes or build ids' pa-brstack --strict perf.data
}

@test "a sum of two builds says how much of it is left out" {
	make_app
	pa-brstack trace.txt | pa-buildid --list buildids.txt >new.pa
	pa-brstack trace.txt | pa-buildid --list <(sed 's/^..../0000/' buildids.txt) >old.pa
	for tool in pa-emit pa-profgen; do
		ends_with 0 'leaving out 75.0% of the counts for app' $tool -b app -o out new.pa old.pa old.pa old.pa
		$tool -b app new.pa | cmp - out
	done
}

@test "a library that is mapped from inside an archive is found there" {
	binary lib hot:0x1000 never:0x3000
	{ head -c 8192 /dev/zero && cat lib; } >base.apk
	{ mmap_line 1 0x500000 0x5000 0x2000 "$PWD/base.apk" && printf '%5d %17x\n' 1 0x501010; } | pa-ip >in.pa
	pa-sym -b lib --module base.apk in.pa | grep -F 'hot+0x10'
	head -c 30000 /dev/zero >base.apk
	refuses 'does not hold the code' pa-emit -b lib --module base.apk in.pa
	rm base.apk
	refuses --symfs pa-emit -b lib --module base.apk in.pa
}

@test "code from a memfd is not called unmapped without a word on how to name it" {
	make_app
	{ mmap_line 1 0x10000 0x1000 0 '/memfd:app (deleted)' && stack_line 1 0x10010/0x10020; } >memory.txt
	refuses --buildid-mmap pa-brstack memory.txt
	{ mmap_line 1 0x20000 0x1000 0 /lib.so && stack_line 1 0x20010/0x20020; } >>memory.txt
	refuses --buildid-mmap pa-emit -q -b app memory.txt
}

@test "a binary whose name ends in a space is found from perf's text" {
	make_app
	cp app 'app '
	sed '/MMAP.*\/app$/s/$/ /' trace.txt | pa-emit -q -b 'app ' | cmp - <(pa-emit -q -b app trace.txt)
}

@test "a debug file is not taken for the binary" {
	make_app
	"$(binutil app objcopy)" --only-keep-debug app app.debug
	for tool in pa-emit pa-profgen pa-report; do
		refuses 'app.debug is a debug file' $tool -b app.debug trace.txt
	done
}

@test "functions are named past the 65,280 sections that a symbol can number" {
	awk 'BEGIN { for (i = 0; i < 66000; i++)
		printf ".section s%d, \"ax\"\n.type f%d, @function\nf%d: ret\n.size f%d, 1\n", i, i, i, i }' |
		x86_64-linux-gnu-as -o many.o
	x86_64-linux-gnu-ld.gold -e 0 -o many many.o
	printf 'S %s 1\n' "$(nm many | awk '$3 == "f65999" { print $1 }')" | pa-sym -q -b many | grep -F 'f65999+0x0'
}

@test "an instruction of over 15 bytes is none" {
	printf '%s\n' '.type f, @function' 'f: nop' '.byte 0x2e, 0x2e, 0x2e, 0x2e, 0x48, 0xc7, 0x84, 0x24' \
		'.quad 0' ret '.size f, . - f' | x86_64-linux-gnu-as -g -o long.o
	x86_64-linux-gnu-ld -Ttext=0x401000 -e 0x401000 -o long long.o
	timeout 20 pa-profgen -q -b long <<<'S 401000 5' | grep '^f:'
}

@test "functions whose names only look like fragments are functions" {
	binary app cache:16 cache.warmup:16 cache.coldStart:16
	ran app 1:1010-1011 >warm.pa
	ran app 1:1020-1021 >cold.pa
	pa-diff --by function -b app warm.pa cold.pa | grep '^overlap 0.00%'
	printf '%s\n' '.macro function name' '.type \name, @function' '\name: call cache.coldStart' ret \
		'.size \name, 6' .endm 'function cache.warmup' 'function cache.coldStart' | x86_64-linux-gnu-as -o go.o
	x86_64-linux-gnu-ld -Ttext=0x401000 -e 0x401000 -o go go.o
	pa-emit -q -f callgraph -b go <<<'B 401000 401006 7 0' >out
	same_as out <<<'cache.warmup cache.coldStart 7'
}
