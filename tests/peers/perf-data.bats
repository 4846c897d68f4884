# Our reading of perf.data beside perf's own.
# shellcheck disable=SC2086 # a shape is several words
load ../common
load ../perf-data
load ../programs
load perf

# script FILE [OPTION]...: perf's text, with all that the folds use.
script() {
	"$PERF" script -i "$@" -G --show-mmap-events --show-task-events --show-lost-events \
		-F comm,pid,tid,time,event,ip,brstack
}

# A module's key follows its build id, which perf's text lacks, so name modules by their paths.
by_path() {
	"$@" | awk '
		$1 == "module" { path[$2] = $5 }
		$1 ~ /^(trace|ip|load|event)$/ || $3 ~ /^(brstack|ip|mem)\./ {
			for (i = 3; i <= NF; i++)
				if ($i in path)
					$i = path[$i]
			print
		}' | sort
}

# record OPTION...
record() {
	need_perf_events
	build_family
	"$PERF" record -q --no-buildid-cache -c 100000 "$@" -- ./family ./successor
}

# agrees_with_text [MODULES]: perf.data folds as its text does, with samples in each module.
agrees_with_text() {
	script perf.data >trace.txt
	by_path pa-ip -q trace.txt >want
	by_path pa-ip -q --strict perf.data | same_as want
	for module in ${1:-family successor libfirst.so libsecond.so}; do
		grep -q "^ip .*/$module 0x" want
	done
}

@test "perf reads every shape that write-perf-data writes, and prints the text that went in" {
	reloading_trace 8 50 >trace.txt
	counts pa-brstack -q trace.txt >want.pa
	for shape in "${SHAPES[@]}"; do
		echo "shape: $shape"
		rm -rf perf.data
		write-perf-data $shape -o perf.data trace.txt
		script perf.data | counts pa-brstack -q | same_as want.pa
	done
}

@test "unnamed events get perf's names" {
	reloading_trace 1 10 | write-perf-data --no-names -o perf.data
	script perf.data | pa-ip -q | grep '^event' >want
	pa-ip -q perf.data | grep '^event' | same_as want
}

@test "live: samples by module are those of perf report" {
	record -e cpu-clock:u
	"$PERF" report --stdio -q --sort dso -F sample,dso |
		awk 'NF && $2 !~ /^\[/ { print $2, $1 }' | sort >want
	pa-ip perf.data | awk '$1 == "ip" { sub(/@.*/, "", $3); sum[$3] += $2 }
		END { for (module in sum) print module, sum[module] }' | sort | same_as want
	[ "$(grep -cE '^(family|successor|libfirst.so|libsecond.so) ' want)" -eq 4 ]
}

@test "live: several processes" {
	record -e cpu-clock
	agrees_with_text
}

@test "live: -z" {
	record -e cpu-clock -z -m 8
	agrees_with_text
}

@test "live: -o -" {
	record -e cpu-clock -o - >perf.data
	agrees_with_text
	by_path pa-ip -q < <(cat perf.data) | same_as want
}

@test "live: --threads" {
	record -e cpu-clock --threads
	agrees_with_text
}

@test "live: --threads -z" {
	record -e cpu-clock --threads -z
	agrees_with_text
}

@test "live: -g" {
	record -e cpu-clock -g
	agrees_with_text
}

@test "live: sampling by a group's leader" {
	record -e '{cpu-clock,page-faults}:S'
	# Older releases of perf do not follow children with such a group.
	agrees_with_text 'family libfirst.so libsecond.so'
}

@test "live: --call-graph dwarf" {
	record -e cpu-clock --call-graph dwarf,512
	agrees_with_text
}

@test "live: --buildid-mmap" {
	record -e cpu-clock --buildid-mmap
	agrees_with_text
	pa-ip -q perf.data | has_line " $(build_id family) file .*/family$"
}

@test "live: events with different layouts" {
	record -e cpu-clock/call-graph=fp/ -e task-clock -e page-faults/period=1/ -d --sample-cpu
	agrees_with_text
}

@test "live: the header's build ids are those of perf buildid-list" {
	record -e cpu-clock:u
	pa-ip perf.data | awk '$1 == "module" && $3 != "-" { print $3, $5 }' | sort >got
	"$PERF" buildid-list | awk '$2 ~ /^\// { print $1, $2 }' | sort >want
	[ "$(wc -l <want)" -ge 4 ]
	[ -z "$(comm -23 want got)" ]
}

@test "live: --comm selects what perf's text selects" {
	record -e cpu-clock:u
	script perf.data --comms successor >trace.txt
	by_path pa-ip -q trace.txt | grep '^ip' >want
	by_path pa-ip -q --comm successor perf.data | grep '^ip' | same_as want
}

@test "corpus: each perf.data gives the counts of its text" {
	need_corpus
	for data in "$PA_CORPUS"/*/perf.data; do
		fold=pa-brstack
		[[ $data != */basic/* ]] || fold=pa-ip
		by_path "$fold" -q "${data%/*}/trace.txt" | grep -E '^(trace|ip) ' >want
		by_path "$fold" -q --strict "$data" | grep -E '^(trace|ip) ' | cmp - want
	done
}
