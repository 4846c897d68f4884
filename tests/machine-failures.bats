# What is the machine's fault is never put down to an input.
# shellcheck disable=SC2154 # bats sets status and stderr
load common
load programs

setup() {
	set -o pipefail
	cd "$BATS_TEST_TMPDIR" && make_app && pa-brstack trace.txt | pa-buildid --list buildids.txt >app.pa
}

# whole_or_out_of_memory COMMAND...: under limits that grow, it says that memory ran out, until it
# gives its whole result.
whole_or_out_of_memory() {
	local kib refusals=0
	"$@" >want 2>warnings
	for ((kib = 4000; kib < 1000000; kib += kib / 12)); do
		(ulimit -v $kib && "$1" --version) &>/dev/null || continue
		status=0 && (ulimit -v $kib && "$@" >got 2>log) || status=$?
		((status)) || break
		[[ $status -eq 1 && $(tail -n 1 log) == *memory* ]] || { cat log && return 1; }
		refusals=$((refusals + 1))
	done
	((refusals)) && cmp want got && cmp warnings log
}

@test "a lack of memory is not bad input" {
	skip_if_sanitized
	awk 'BEGIN { for (i = 0; i < 200000; i++) printf "ip 1 other@000000000001 0x%08x\n", i }' >many.pa
	whole_or_out_of_memory pa-merge -j1 --skip-bad app.pa many.pa
	mkdir -p root/opt/demo
	head -c 20M /dev/zero >zeros
	"$(binutil app objcopy)" --dump-section .debug_line=lines app
	cat lines zeros >longer
	"$(binutil app objcopy)" --add-section .padding=zeros --update-section .debug_line=longer app
	"$(binutil app objcopy)" --compress-debug-sections=zlib app root/opt/demo/app
	whole_or_out_of_memory pa-report -j1 --symfs root app.pa
	whole_or_out_of_memory pa-sym -j1 --lines --symfs root app.pa
	whole_or_out_of_memory pa-emit -j1 --all -d out --symfs root app.pa
}

@test "--skip-bad skips a folder that it may not read" {
	local unprivileged=()
	((EUID)) || unprivileged=(setpriv '--bounding-set=-dac_override,-dac_read_search')
	mkdir -p in/lost+found && cp app.pa in && chmod 000 in/lost+found
	run --separate-stderr "${unprivileged[@]}" pa-merge --skip-bad in
	chmod 755 in/lost+found
	[[ $status -eq 0 && $stderr == *lost+found* && $output == *'tally 1 inputs.skipped'* ]]
}

@test "--skip-bad skips bad data, but not a failure of the machine" {
	write-perf-data -o perf.data trace.txt
	ends_with 0 'leaving out a bad input' pa-brstack --skip-bad <(head -c 20 perf.data) missing trace.txt
	# A file's perf.data in a pipe needs a scratch file.
	TMPDIR=/nonexistent refuses 'cannot make a scratch file' pa-brstack --skip-bad <(cat perf.data) trace.txt
}

@test "--all skips a binary that is missing, but not one that the machine cannot open" {
	mkdir -p root/opt/demo empty
	cp app root/opt/demo
	ends_with 1 'no module could be written' pa-emit --all -d out --symfs empty app.pa
	[[ $output == 'skipped app@'*' no such file' ]]
	gcc -shared -fPIC -o full.so -x c - <<-'END'
		#include <errno.h>
		int open(void) { errno = EMFILE; return -1; }
	END
	refuses 'Too many open files' env LD_PRELOAD=./full.so pa-emit --all -d out --symfs root <app.pa
	[ "$output" = '' ]
}
