#!/usr/bin/env bats
# What pa-record writes, and its command line.
# shellcheck disable=SC2154,SC2016 # bats sets stderr and stderr_lines; inner shells expand
load ../common
load ../programs

setup_file() {
	need_x86_64
	cd "$BATS_FILE_TMPDIR" || return
	gcc -g -Wl,--emit-relocs -o collatz "$PROGRAMS/collatz.c"
	gcc -o confine "$PROGRAMS/confine.c"
	export COLLATZ=$PWD/collatz CONFINE=$PWD/confine
}

# calls FROM TO: how often one function calls another, in the fdata on stdin.
calls() {
	awk -v from="$1" -v to="$2" '$2 == from && $5 == to && $6 == "0" { n += $8 } END { print n + 0 }'
}

# modules RECORDING: the names of the files that have branches.
modules() {
	pa-brstack "$1" | awk '$1 == "trace" { sub(/@.*/, "", $5); print $5 }' | sort -u
}

# deepest RECORDING: the entries in its longest stack.
deepest() {
	pa-split "$1" | awk '$1 == "s" && NF > most { most = NF } END { print most - 4 }'
}

@test "a piped recording fits the program, whose output goes to stderr" {
	pa-record -- "$COLLATZ" 2>errors | pa-emit -b "$COLLATZ" --strict --max-mismatch 0 >fdata
	"$COLLATZ" | cmp - <(head -n 1 errors)
	# On average a number takes about 120 steps.
	steps=$(calls walk step <fdata) walks=$(calls main walk <fdata)
	((walks > 100 && steps > 70 * walks && steps < 170 * walks))
}

@test "with -o the command keeps its stdout, and one line says what was recorded" {
	run -0 --separate-stderr pa-record -o perf.data -- "$COLLATZ"
	[ "$output" = "$("$COLLATZ")" ]
	[[ $stderr =~ ^pa-record:\ recorded\ [0-9]+\ branches\ in\ ([0-9]+)\ stacks\ from\ 1\ thread\ of\ 1\ process\ in\ [^$'\n']*$ ]]
	pa-brstack -o app.pa perf.data
	[ "$(tally brstack.samples app.pa)" = "${BASH_REMATCH[1]}" ]
	grep -q "^module collatz@[0-9a-f]* $(build_id "$COLLATZ") " app.pa
}

@test "stdout may be a file, also one that is appended to" {
	pa-record -q -- "$COLLATZ" 5 >new.data
	pa-record -q -- "$COLLATZ" 5 >>appended.data
	modules new.data | grep -x collatz
	modules appended.data | grep -x collatz
}

@test "a static program at a fixed address is recorded" {
	gcc -O1 -static -Wl,--emit-relocs -o fixed "$PROGRAMS/collatz.c"
	pa-record -- ./fixed | pa-emit -b fixed --strict --max-mismatch 0 >fdata
	(($(calls walk step <fdata) > 1000))
}

@test "it follows threads, fork, exec and dlopen" {
	build_family
	ends_with 0 'from 3 threads of 2 processes' pa-record --depth 64 -o perf.data -- ./family ./successor
	modules perf.data | grep -cxE 'family|successor|libfirst.so|libsecond.so' | grep -x 4
	for library in libfirst.so libsecond.so; do
		pa-emit -b $library --strict --max-mismatch 0 perf.data | grep -cE "spin|work"
	done
}

@test "a program that has been deleted keeps its build id" {
	cp "$COLLATZ" gone
	pa-record -o perf.data -- bash -c 'exec 3<gone; rm gone; exec /proc/self/fd/3'
	pa-emit -b "$COLLATZ" --strict perf.data | grep -c walk
}

@test "-g gives each branch its true callers" {
	pa-record -g -- "$COLLATZ" | pa-unwind -b "$COLLATZ" | tee app.pa |
		pa-profgen -b "$COLLATZ" --raw-contexts >prof
	grep -o '^\[[^]]*\]' prof | sed -E 's/:[0-9.]+//g' | grep step | sort -u >contexts
	same_as contexts <<<'[main @ walk @ step]'
}

@test "--depth is the length of a stack, up to what a record holds" {
	for depth in 2 100 2048 5000; do
		pa-record --depth $depth -o perf.data -- "$COLLATZ" 5
		[ "$(deepest perf.data)" -eq $((depth < 2048 ? depth : 2048)) ]
	done
}

@test "a lower --overhead takes fewer samples" {
	for overhead in 1 100%; do
		pa-record --depth 64 --overhead $overhead -- "$COLLATZ" | pa-brstack -o "$overhead.pa"
	done
	(($(tally brstack.samples 100%.pa) > 3 * $(tally brstack.samples 1.pa)))
}

@test "the command's status is passed on, and the recording is kept" {
	run -7 pa-record -o exit.data -- bash -c '"$COLLATZ" 5; exit 7'
	run -143 pa-record -o signal.data -- bash -c '"$COLLATZ" 5; kill $$'
	modules exit.data | grep -x collatz
	modules signal.data | grep -x collatz
}

@test "the command keeps its own options, also without --" {
	run -0 --separate-stderr pa-record -o perf.data printf '%s,' -o other -j2 -g --help
	[ "$output" = '-o,other,-j2,-g,--help,' ]
	[[ -s perf.data && ! -e other ]]
}

@test "a command that cannot be run gives a shell's status, and no file" {
	mkdir out
	run -127 pa-record -o out/perf.data -- ./absent
	[ "$output" = "pa-record: cannot run './absent': No such file or directory" ]
	ends_with 126 'Permission denied' pa-record -o out/perf.data -- "$PROGRAMS/collatz.c"
	rmdir out
}

@test "a recording of nothing comes with a warning, and makes no profile" {
	as --32 -o exit.o <<<'mov $1, %eax; xor %ebx, %ebx; int $0x80'
	ld -m elf_i386 -e 0x8049000 -o exit exit.o
	./exit || skip 'cannot run 32-bit programs'
	ends_with 0 'recorded no branches: 32-bit programs cannot' pa-record -o perf.data -- ./exit
	run -1 pa-emit -b "$COLLATZ" perf.data
}

@test "a terminal gets no recording" {
	run -2 script --quiet --return --command 'pa-record -- touch ran' /dev/null </dev/null
	[[ $output == *'not for a terminal'* && ! -e ran ]]
}

@test "a bad command line is status 2" {
	ends_with 2 'give a command' pa-record -o perf.data
	ends_with 2 'not both' pa-record -p 99999999 -- true
	ends_with 2 'goes with -p' pa-record --duration 1 -- true
	for value in 0 -1 1001 nan 5x ''; do
		ends_with 2 '--overhead takes' pa-record --overhead "$value" -- true
	done
	for value in 1 65537 1.5; do
		ends_with 2 '--depth takes' pa-record --depth $value -- true
	done
	ends_with 2 '--pid takes' pa-record -p 0
}

@test "where it cannot work, it says why and what to use, and runs nothing" {
	export ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0 # the leak check needs ptrace too
	mkdir out
	ends_with 1 'forbids ptrace' "$CONFINE" ptrace pa-record -o out/perf.data -- touch out/ran
	[[ $stderr == *'perf record'* ]]
	ends_with 1 'no executable memory' "$CONFINE" code pa-record -o out/perf.data -- touch out/ran
	[[ $stderr == *'perf record'* ]]
	ends_with 1 'there is no process 99999999' pa-record -o out/perf.data -p 99999999
	rmdir out
}
