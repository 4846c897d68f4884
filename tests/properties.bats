# What holds for any input, on executions that tests/tools/random-trace invents from fixed seeds.
load common
load traces

LAYOUTS=('pid' 'tid' 'pid,tid' 'pid,ip' 'comm,pid' 'pid,period' 'tid,ip,chain' 'pid,dso'
	'comm,tid,cpu,time,period,event,ip,sym,dso' 'comm,pid,tid,time,event,ip,sym,chain')

@test "every layout gives the branches and ranges that were invented" {
	for seed in 1 2 3; do
		random-trace $seed 300 --expect | add_up >want.txt
		for layout in "${LAYOUTS[@]}"; do
			random-trace $seed 300 "$layout" | pa-brstack --strict | summary | same_as want.txt
		done
	done
}

@test "vector code does nothing that its portable twin does otherwise" {
	for twins in stack-parsers stream-entries x86-keys; do
		run compare-$twins 1 300000
		[ "$status" -ne 77 ] || skip 'this processor has no vector code'
		[[ $status -eq 0 && $output -gt 100000 ]]
	done
}

# damaged SEED LAYOUT: a trace with one byte changed in some of its samples.
damaged() {
	random-trace "$1" 400 "$2" | awk 'NR % 150 == 0 && /0x/ && !/PERF/ {
		at = length($0) - NR % 37; $0 = substr($0, 1, at - 1) "g" substr($0, at + 1) } { print }'
}

@test "vector equals portable, and the long pipe equals the short" {
	seed=10
	for layout in "${LAYOUTS[@]}"; do
		damaged $((seed++)) "$layout" >trace.txt
		pa-brstack -q trace.txt >want.pa
		PA_PORTABLE=1 pa-brstack -q trace.txt | cmp want.pa
		long_pipe pa-brstack trace.txt | cmp want.pa
		pa-split -q trace.txt | pa-mmap >placed.txt
		PA_PORTABLE=1 pa-split -q trace.txt | PA_PORTABLE=1 pa-mmap | cmp placed.txt
		PA_PORTABLE=1 pa-brstack -q placed.txt | cmp want.pa
		pa-split -q --mmap maps.txt trace.txt >samples.txt
		pa-mmap --maps maps.txt samples.txt | pa-brstack | cmp want.pa
	done
}

@test "neither batch boundaries nor threads change a byte, or a message" {
	for layout in pid 'comm,pid,tid,time,event,ip,sym,chain'; do
		damaged 20 "$layout" >trace.txt
		pa-split -q trace.txt >split.txt
		for command in 'pa-brstack trace.txt' 'pa-split trace.txt' 'pa-mmap split.txt' \
			'pa-brstack --skylake --max-samples 200 --comm app split.txt'; do
			$command -j1 >want.txt 2>want-errors.txt
			for size in 1 77 1000 4096; do
				PA_BATCH_SIZE=$size $command -j$((size % 5 + 1)) 2>errors.txt | cmp want.txt
				cmp want-errors.txt errors.txt
			done
		done
	done
}

@test "every boundary in a file of call chains gives the same result" {
	pa-split "$(dialect 11)" >want.txt
	for size in $(seq 1 13 1200); do
		PA_BATCH_SIZE=$size pa-split "$(dialect 11)" | cmp want.txt
	done
}

@test "tallies add up to what was read" {
	random-trace 30 500 pid,ip >trace.txt
	for fold in brstack ip; do
		pa-$fold --pid 4242,4244,4246 trace.txt >out.pa
		[ "$(tally $fold.samples out.pa)" -eq 500 ]
		[ "$(awk -v fold=$fold '$3 ~ "^" fold "[.](used|dropped)" { sum += $2 } END { print sum }' out.pa)" -eq 500 ]
	done
	pa-brstack trace.txt >out.pa
	entries=$(grep -v PERF_RECORD trace.txt | grep -o /-/-/ | wc -l)
	[ "$(tally brstack.entries out.pa)" -eq "$entries" ]
	[ "$(awk '$3 ~ /^brstack.entries./ { sum += $2 } END { print sum }' out.pa)" -eq "$entries" ]
	[ "$(awk '$1 == "trace" { sum += $2 } END { print sum }' out.pa)" -eq "$(tally brstack.entries.used out.pa)" ]
}

# fails_when_cut FILE COMMAND...: at every byte before the end of its last line.
fails_when_cut() {
	local text size
	text=$(<"$1")
	for ((size = 0; size < ${#text}; size++)); do
		printf %s "${text:0:size}" >cut.txt
		"${@:2}" cut.txt >/dev/null 2>&1 && echo "taken for whole at $size bytes" && return 1
		(($? == 1)) || return
	done
}

@test "a stream or a profile cut at any byte is never taken for whole" {
	{ mmap_line 1 0x1000 0x1000 0 /app && stack_line 1 0x1020/0x1010 0x1030/0x1018; } >trace.txt
	pa-split trace.txt >split.txt
	pa-mmap trace.txt >placed.txt
	pa-brstack trace.txt >counted.txt
	fails_when_cut split.txt pa-mmap --allow-empty
	fails_when_cut placed.txt pa-brstack --allow-empty
	fails_when_cut counted.txt pa-merge
}

@test "more distinct traces than the hash table holds are all counted" {
	{
		mmap_line 1 0x1000000 0x1000000 0 /app
		awk 'BEGIN { for (i = 0; i < 1400000; i++)
			printf "%s 0x1%06x/0x1000000/P/-/-/1 %s", i % 50 ? "" : "    1 ", i % 700000, i % 50 == 49 ? "\n" : "" }'
	} | pa-brstack -j1 | awk '$1 == "trace" { counts[$2]++ } END { for (n in counts) print n, counts[n] }' >got.txt
	same_as got.txt <<<'2 700000'
}
