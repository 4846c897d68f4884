#!/usr/bin/env bats
# Our decoding of SPE's packets beside perf's.
load ../common
load ../programs
load perf

setup_file() {
	need_x86_64
	cd "$BATS_FILE_TMPDIR" || return
	build_family
	pa-record -q --overhead 10 -o run.data -- ./family ./successor
}

# same_counts FOLD ITRACE FIELDS. perf must have every chunk before it places any, so no rounds.
same_counts() {
	for mode in context switches; do
		write-perf-data --spe $mode --cpus 4 --no-rounds -o perf.data "$BATS_FILE_TMPDIR/run.data"
		"$PERF" script -i perf.data "--itrace=$2" -F "$3" --show-mmap-events --show-task-events >trace.txt 2>errors
		"$1" trace.txt | sed -nE '/^(trace|ip) /s/@[0-9a-f]+//gp' | sort >want
		has_line successor <want
		"$1" perf.data | sed -nE '/^(trace|ip) /s/@[0-9a-f]+//gp' | sort | same_as want
	done
}

@test "each record has perf's ip and process" {
	same_counts pa-ip i1i pid,tid,ip
}

@test "branches and runs are those of perf script --itrace=bl" {
	"$PERF" --version | awk -F '[ .]' '{ exit 100 * $3 + $4 < 615 }' || skip 'needs perf 6.15'
	same_counts pa-brstack bl pid,tid,brstack
}
