#!/usr/bin/env bats
# Call stacks beside perf report's, and the exports as flamegraph.pl, pprof and Go read them.
# shellcheck disable=SC2154 # bats sets stderr
load ../common
load ../programs
load perf

FLAMEGRAPH=/usr/share/perl5/Devel/NYTProf/flamegraph.pl
export GOCACHE=$BATS_FILE_TMPDIR/go-cache GOFLAGS=-buildvcs=false CGO_ENABLED=0 GOTOOLCHAIN=local
export HOME=$BATS_FILE_TMPDIR # for perf's build-id cache

# record OPTION... -- COMMAND...
record() {
	need_perf_events
	perf record -q -g -o perf.data "$@" >/dev/null
}

sum_of_counts() {
	awk '{ sum += $NF } END { printf "%.0f\n", sum }' "$@"
}

agrees_with_perf() {
	pa-stack --period perf.data | pa-report -q --json >report.json
	"$TESTS/peers/same-as-report.py" perf.data report.json
	pa-export -q perf.data >folded.txt
	[ "$(sum_of_counts folded.txt)" -eq "$(perf script -i perf.data -G -F period | wc -l)" ]
}

need_later_go() {
	[ -x "$PA_BUILD/go/bin/go" ] || skip 'needs Go 1.21 or later'
	PATH=$PA_BUILD/go/bin:$PATH
}

@test "make -j2: each function has perf report's counts, and perf's text gives the same stacks" {
	cp "$PROGRAMS"/calculator/* "$PROGRAMS"/{collatz,interpreter}.c .
	record -e cpu-clock -- make -s -j2 CFLAGS=-O2 main.o parser.o collatz.o interpreter.o
	agrees_with_perf
	perf script -i perf.data --no-inline --show-mmap-events --show-task-events >trace.txt
	for input in trace.txt perf.data; do
		pa-stack -q --by-comm --kallsyms /proc/kallsyms $input | pa-export -q --no-inline |
			awk '{ count = $NF; $NF = ""; while (count--) print }' | sort >$input.samples
	done
	# The text lacks the chains that perf throws away, and has the vDSO without its id.
	differing=$(comm -3 trace.txt.samples perf.data.samples | wc -l)
	((100 * differing < $(wc -l <perf.data.samples)))
}

@test "node: so do its JIT code and the kernel, and flamegraph.pl draws them" {
	record -e cpu-clock -- node --perf-basic-prof "$PROGRAMS/workers.js"
	agrees_with_perf
	pa-stack perf.data >node.pa
	rm "/tmp/perf-$(perf script -i perf.data -G -F pid | awk 'NR == 1 { print $1 }').map"
	pa-export -q node.pa | cmp folded.txt
	perl $FLAMEGRAPH folded.txt 2>errors >graph.svg
	[ ! -s errors ]
	has_line -F "<title>all ($(sum_of_counts folded.txt) samples" <(tr -d , <graph.svg)
	has_line '<title>[A-Za-z]*:\*crunch .*workers.js' <graph.svg
}

@test "Go: so do its functions, and pprof finds the same counts" {
	go build -o workers "$PROGRAMS/workers.go"
	record -e cpu-clock -- ./workers
	agrees_with_perf
	pa-export -q -f pprof -o cpu.pprof perf.data
	go tool pprof -top -nodefraction=0 -nodecount=9999 cpu.pprof | sed '1,/flat%/d; s/ (.*inline)$//' |
		awk '{ print $6, $1, $4 }' | sort >got.txt
	awk '{ n = split($1, frames, ";"); self[frames[n]] += $2; delete seen
			for (i = 1; i <= n; i++) if (!seen[frames[i]]++) all[frames[i]] += $2 }
		END { for (f in all) print f, self[f] + 0, all[f] }' folded.txt | sort | same_as got.txt
}

@test "page faults at a set frequency agree with perf report by their periods" {
	record -e page-faults -F 2000 -- gcc -O2 -c "$PROGRAMS/interpreter.c"
	agrees_with_perf
	pa-ip --names --period perf.data | awk '$1 == "ip" { print $2 }' | sum_of_counts |
		diff - <(perf script -i perf.data -G -F period | sum_of_counts)
}

@test "the stack copies of --call-graph dwarf get a warning, and work through perf script" {
	gcc -O2 -g -o app "$PROGRAMS/collatz.c"
	record -e cpu-clock:u --call-graph dwarf -F 500 -- ./app
	ends_with 0 'must go through perf script' pa-stack perf.data
	perf script -i perf.data --no-inline --show-mmap-events --show-task-events | pa-export -q |
		has_line '^_start;.*;main;walk'
}

@test "pprof has each frame's file, line and first line, and odd names as they are" {
	need_later_go
	g++ -O2 -g -fno-omit-frame-pointer -o app "$PROGRAMS"/odds/*.cpp
	objdump -d app | awk '/\tcall/ { sub(/:/, ""); print "0x" $1 }' >calls
	key=$(echo "$(build_id app) $PWD/app" | pa-buildid | tee app.pa | awk '$1 == "module" { print $2 }')
	sed "s/^/stack 1 - $key /" calls >>app.pa
	pa-export -f pprof -o app.pprof app.pa
	go tool pprof -raw -symbolize=none app.pprof | sed -n '/^Locations/,/^Mappings/p' |
		grep -oE '[^/ ]+:[0-9]+:0 s=' | sed 's/:0 s=//' | sort >got.txt
	/usr/lib/llvm-22/bin/llvm-symbolizer --obj=app <calls | grep -oE '[^/ ?]+:[0-9]+:[0-9]+$' |
		sed 's/:[0-9]*$//' | grep -v '^crtstuff' | sort | same_as got.txt
	printf '%s\n' 'symbol j@0123456789ab 0x1 1 JS:*f (a) <b>::[c] \x5cd' 'stack 4 sh j@0123456789ab 0x1' |
		pa-export -f pprof -o odd.pprof
	go tool pprof -traces odd.pprof | tr -s ' ' | grep -A1 -F ' 4 JS:*f (a) <b>::[c] \d' | has_line -x ' sh'
}

# inlined [GO-OPTION]: those of the program's calls in main that Go's compiler inlines.
inlined() {
	go build "$@" -gcflags=-m -o rebuilt main.go 2>&1 | sed -nE 's/.*inlining call to ([a-zA-Z]*(Step|small))$/\1/p' |
		sort | xargs
}

build_checksum() {
	need_later_go
	cp "$PROGRAMS/checksum.go" main.go
	go build -o app main.go
	[ "$(inlined)" = small ]
}

@test "go build -pgo inlines the hot call, and only that, by samples and by periods" {
	build_checksum
	record -e cpu-clock -- ./app
	for option in -q --period; do
		pa-stack $option perf.data | pa-export -q -f pprof -o cpu.pprof
		[ "$(inlined -pgo=cpu.pprof)" = 'hotStep small' ]
	done
	go tool pprof -top cpu.pprof | has_line 'Type: cpu'
	./app >want
	./rebuilt | same_as want
}

@test "and so it does by pa-record's branches, again when the call has been inlined" {
	need_x86_64
	build_checksum
	for program in app rebuilt; do
		pa-record -q -- ./$program | pa-export --records trace -f pprof -o calls.pprof
		[ "$(inlined -pgo=calls.pprof)" = 'hotStep small' ]
	done
}
