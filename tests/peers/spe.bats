#!/usr/bin/env bats
# Our decoding of SPE's packets beside perf's. $PERF names another perf than the one on PATH.
load ../common
load ../traces

PERF=${PERF:-perf}

# A real run, of two processes that start a thread, load libraries at one address, and exec.
setup_file() {
	[ "$(uname -m)" = x86_64 ] || skip 'needs x86-64'
	cd "$BATS_FILE_TMPDIR" || return
	gcc -O1 -shared -fPIC -DLIBRARY -o libfirst.so "$TESTS/fixtures/busy-family.c"
	gcc -O0 -shared -fPIC -DLIBRARY -o libsecond.so "$TESTS/fixtures/busy-family.c"
	gcc -O1 -pthread -o family "$TESTS/fixtures/busy-family.c"
	gcc -O0 -pthread -o successor "$TESTS/fixtures/busy-family.c"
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
