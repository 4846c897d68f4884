# Address spaces: which file and offset an address means, in which process, and when.
load ../common
load ../traces

# places_as: trace.txt has the branches on stdin, by either pipe.
places_as() {
	pa-brstack -q trace.txt >short.pa </dev/null
	long_pipe pa-brstack trace.txt | cmp short.pa
	branches <short.pa >got.txt
	sort | same_as got.txt
}

@test "addresses become file numbers and offsets" {
	pa-mmap "$(dialect 20)" | grep -v '^file [12] ' | sed -n '2,3p;7p' >got.txt
	same_as got.txt <<-END
		file 3 - file /opt/demo/app
		file 4 - file /opt/demo/lib/libwork.so
		p 4242 3:1250/-12c k1:a67/3:1248 k1:900/+100 3:1248/k1:800 4:2440/3:1244 4:2430/-20/M 4:2430/-20
	END
}

@test "a new mapping replaces the middle of an old one, whose ends keep their offsets" {
	{
		mmap_line 1 0x10000 0x3000 0x5000 /old
		stack_line 1 0x11010/0x11020
		mmap_line 1 0x11000 0x1000 0 /new
		stack_line 1 0x10fff/0x11000 0x11fff/0x12000 0x12fff/0x13000
	} >trace.txt
	places_as <<-END
		old+6010 -> old+6020 1
		old+5fff -> new+0 1
		new+fff -> old+7000 1
		old+7fff -> ? 1
	END
}

@test "a data mapping of a file takes code away, but anonymous memory does not" {
	{
		mmap_line 1 0x10000 0x3000 0 /app
		mmap_line 1 0x11000 0x1000 0x11000 //anon rw-p
		mmap_line 1 0x12000 0x1000 0x2000 /app rw-p
		stack_line 1 0x11010/0x12020
	} >trace.txt
	places_as <<<'app+1010 -> ? 1'
}

@test "several text segments, at any page size, are one module" {
	{
		mmap_line 1 0xaaaa00010000 0x10000 0 /app
		mmap_line 1 0xaaaa00400000 0x200000 0x200000 /app
		stack_line 1 0xaaaa00010a90/0xaaaa00400010
	} >trace.txt
	places_as <<<'app+a90 -> app+200010 1'
}

@test "a fork gets the mappings as they stand, and neither sees the other's later ones" {
	{
		mmap_line 1 0x10000 0x1000 0 /app
		fork_line 2:2 1:1
		mmap_line 1 0x20000 0x1000 0 /parents
		mmap_line 2 0x20000 0x1000 0 /childs
		stack_line 1 0x10010/0x20020
		stack_line 2 0x10010/0x20030
	} >trace.txt
	places_as <<-END
		app+10 -> parents+20 1
		app+10 -> childs+30 1
	END
}

@test "a thread shares later mappings, even when the first thread has gone" {
	{
		mmap_line 1 0x10000 0x1000 0 /app
		fork_line 1:2 1:1
		exit_line 1:1 0:0
		seq 10 9000 | awk '{ for (i = 0; i < 2; i++)
			printf "    9 PERF_RECORD_%s(%d:%d):(9:9)\n", i ? "EXIT" : "FORK", $1, $1 }'
		mmap_line 1 0x20000 0x1000 0 /lib
		stack_line 2 0x10010/0x20020
	} >trace.txt
	places_as <<<'app+10 -> lib+20 1'
}

@test "a sample just after an exit is placed, but a reused pid starts afresh" {
	{
		mmap_line 1 0x20000 0x1000 0 /shell
		mmap_line 5 0x10000 0x1000 0 /first
		exit_line 5:5 1:1
		stack_line 5 0x10010/0x10020
		fork_line 5:5 1:1
		stack_line 5 0x10010/0x20020
	} >trace.txt
	places_as <<-END
		first+10 -> first+20 1
		? -> shell+20 1
	END
}

@test "a task that was already running inherits nothing" {
	{
		mmap_line 1 0x10000 0x1000 0 /init
		echo '    0 PERF_RECORD_FORK(2:2):(1:1)'
		mmap_line 2 0x20000 0x1000 0 /app
		stack_line 2 0x10010/0x20020
	} >trace.txt
	places_as <<<'? -> app+20 1'
}

@test "a program that runs again at another address adds up" {
	for start in 0x50000 0x90000 0x10000; do
		exec_line 1 app
		mmap_line 1 $start 0x1000 0x1000 /app
		stack_line 1 "$(printf '%#x/%#x' $((start + 16)) $((start + 32)))"
	done >trace.txt
	places_as <<<'app+1010 -> app+1020 3'
}

@test "samples of an unknown task are tallied, with a warning" {
	{ cat "$(dialect 02)" && stack_line 77 0x55d0c0a01120/0x55d0c0a01200; } >trace.txt
	ends_with 0 '1 of 5 samples are of tasks whose mappings are unknown' pa-brstack trace.txt -o out.pa
	[ "$(tally brstack.dropped.no-mappings out.pa)" -eq 1 ]
}

@test "without a pid, samples are placed only where all processes agree" {
	{ mmap_line 1 0x10000 0x1000 0 /app && mmap_line 2 0x10000 0x1000 0 /app; } | cut -c7- >trace.txt
	echo '            10010 0x10010/0x10020/P/-/-/1 ' >>trace.txt
	places_as <<<'app+10 -> app+20 1'
	sed -i '2s,/app,/other,' trace.txt
	refuses 'add pid' pa-brstack trace.txt
}

@test "each operand is a recording of its own" {
	ends_with 0 '34-refuse-no-mmap.txt: none of the 4 samples' \
		pa-brstack "$(dialect 02)" "$(dialect 34)" -o short.pa
	[ "$(tally brstack.used short.pa) $(tally brstack.samples short.pa)" = '4 8' ]
	pa-split "$(dialect 02)" "$(dialect 34)" | pa-mmap | pa-brstack -q | cmp short.pa
	pa-mmap "$(dialect 02)" "$(dialect 34)" | pa-brstack -q | cmp short.pa
	cat <(pa-split "$(dialect 02)") <(pa-split "$(dialect 34)") | pa-brstack -q | cmp short.pa
}

@test "--print-maps shows each address space as it ended" {
	pa-mmap --print-maps "$(dialect 22)" | awk '$1 == "map" { print $2, $3, $5, $9 }' >got.txt
	same_as got.txt <<-END
		4250/4250 0x55d0c0a01000 0x1000 /opt/demo/app
		4250/4250 0x7f3a5c212000 0x2000 /opt/demo/lib/libwork.so
		4242/4242 0x55d0c0a01000 0x1000 /opt/demo/app
		4242/4242 0x7f3a5c212000 0x2000 /opt/demo/lib/libwork.so
		4250/4250 0x55d0c0a01000 0x4000 /opt/demo/tool
	END
}

@test "--maps takes mappings from another run of perf script" {
	pa-brstack "$(dialect 02)" >want.pa
	pa-mmap --print-maps "$(dialect 02)" >printed.txt
	for maps in "$(dialect 26)" printed.txt; do
		pa-brstack --maps "$maps" "$(dialect 34)" | cmp want.pa
		pa-split "$(dialect 34)" | pa-mmap --maps "$maps" | pa-brstack | cmp want.pa
	done
}

@test "an address that such mappings give two meanings is reported, not guessed" {
	{ mmap_line 1 0x10000 0x2000 0 /first && mmap_line 1 0x11000 0x1000 0 /second; } >maps.txt
	stack_line 1 0x10010/0x11020 >samples.txt
	ends_with 0 '/second was mapped where another file had been' pa-brstack --maps maps.txt samples.txt
	[ "$(branches <<<"$output")" = 'first+10 -> ? 1' ]
}

@test "--map-binary places text that has no mappings" {
	load ../programs
	BASE=0x400000 build_program app fixed -no-pie
	make_app
	grep -v PERF_RECORD trace.txt >bare.txt
	read -r start offset < <(sed -n 's/.*\[\(0x[0-9a-f]*\)(.* @ \([0-9a-fx]*\) .*app$/\1 \2/p' trace.txt)
	pa-mmap --map-binary "app@$(printf %#x $((start - offset)))" bare.txt | pa-brstack | summary |
		diff - <(pa-brstack trace.txt | summary)
	stack_line 9 0x401010/0x401020 | pa-brstack --map-binary fixed | branches >got.txt
	same_as got.txt <<<'fixed+1010 -> fixed+1020 1'
}

@test "one path with two inodes and no id gets a warning; two ids are two modules" {
	{
		mmap_line 1 0x10000 0x1000 0 /app r-xp '08:02 11 0'
		mmap_line 2 0x10000 0x1000 0 /app r-xp '08:02 12 0'
		stack_line 1 0x10010/0x10020
		stack_line 2 0x10010/0x10020
	} >trace.txt
	ends_with 0 '/app was mapped with two inodes' pa-brstack trace.txt
	sed -i 's/08:02 \(1.\) 0/<00000000000000\1>/' trace.txt
	run --separate-stderr pa-brstack trace.txt
	[[ $status -eq 0 && -z $stderr && $(grep -c '^trace 1 ' <<<"$output") -eq 2 ]]
}

@test "pa-mmap fails when nothing can be placed" {
	refuses --show-mmap-events pa-mmap "$(dialect 34)"
	refuses brstackoff pa-mmap "$(dialect 31)"
	pa-mmap --allow-empty "$(dialect 34)" | has_line '^#end'
}

@test "placed samples need their file lines" {
	refuses "no 'file 2' line" pa-brstack <(pa-mmap "$(dialect 02)" | grep -v '^file 2')
}
