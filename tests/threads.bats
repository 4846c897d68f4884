# Inputs that are large enough for every parallel step to start threads. CI runs this file under
# ThreadSanitizer too.
load common

FUNCTIONS=6000

# Function N is 16 bytes at 0x401000 + 16 N: a test, a jump over an increment, a call of N + 1 and a
# return. Each is sampled four times, two calls deep, just after it has called the next.
setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	awk -v n=$FUNCTIONS 'BEGIN {
		for (i = 0; i < n + 2; i++)
			printf ".p2align 4\n.globl f%d\n.type f%d, @function\nf%d:\ntest %%eax, %%eax\nje 1f\n" \
				"inc %%eax\n1: call f%d\nret\n.size f%d, . - f%d\n", i, i, i, (i + 1) % (n + 2), i, i
	}' >many.s
	x86_64-linux-gnu-as -g -o many.o many.s
	x86_64-linux-gnu-ld -Ttext=0x401000 -z separate-code --emit-relocs -e f0 -o many many.o
	awk -v n=$FUNCTIONS 'function entry(from, to) { printf " 0x%x/0x%x/P/-/-/1/ ", from, to }
		BEGIN {
			print "PERF_RECORD_MMAP2 1/1: [0x401000(0x20000) @ 0x1000 00:00 1 0]: r-xp /opt/demo/many"
			for (sample = 0; sample < 4 * n; sample++) {
				at = 4198400 + 16 * (1 + sample % n)
				printf "\n\t%16x\n\t%16x\n\t%16x\n", at + 20, at + 11, at - 5
				entry(at + 6, at + 16); entry(at + 2, at + 6); entry(at - 10, at)
				print ""
			}
		}' >trace.txt
	write-perf-data --cpus 4 -o perf.data trace.txt
}

setup() {
	set -o pipefail
	cd "$BATS_TEST_TMPDIR" && ln -s "$BATS_FILE_TMPDIR"/* .
}

# alike TOOL ARGUMENT...: it starts threads, and then writes what it writes without; that is `out`.
alike() {
	"$@" -q -j1 >out
	LD_DEBUG=bindings "$@" -q -j5 2>log | cmp - out
	grep -q "binding file [^ ]*$1 .*pthread_create" log # libraries bind it as they load
}

@test "the folds, and the steps of the long pipe" {
	for input in trace.txt perf.data; do
		alike pa-brstack $input
		[ "$(awk '$1 == "trace" && $2 == 4' out | wc -l)" -eq $((3 * FUNCTIONS)) ]
		alike pa-ip $input
		[ "$(grep -c '^ip 4 ' out)" -eq $FUNCTIONS ]
		alike pa-mmap $input
		[ "$(grep -c '^p ' out)" -eq $((4 * FUNCTIONS)) ]
	done
}

@test "pa-emit" {
	pa-brstack -q -o many.pa trace.txt
	alike pa-emit -b many many.pa
	[ "$(grep -cE '^1 f[0-9]+ 2 1 f[0-9]+ 6 0 4$' out)" -eq $FUNCTIONS ]
	[ "$(grep -cE '^1 f[0-9]+ 6 1 f[0-9]+ 0 0 8$' out)" -eq $((FUNCTIONS - 1)) ]
	alike pa-emit -b many -f preagg perf.data
	[ "$(grep -c '^T .* 4$' out)" -eq $((3 * FUNCTIONS)) ]
}

@test "pa-unwind and pa-profgen" {
	alike pa-unwind -b many trace.txt
	[ "$(grep -c '^context 4 range' out)" -eq $((2 * FUNCTIONS)) ]
	mv out contexts.pa
	alike pa-profgen -b many --raw-contexts contexts.pa
	alike pa-profgen -b many perf.data
	[ "$(grep -c '^f[0-9]*:[0-9]*:8$' out)" -eq $((FUNCTIONS - 1)) ]
}

@test "pa-profgen gives each line its count, with contexts and without" {
	pa-unwind -q -b many -o contexts.pa trace.txt
	alike pa-profgen -b many --raw-contexts contexts.pa
	[ "$(grep -cE '^\[f[0-9]+:[0-9]+ @ f[0-9]+\]:12:4$' out)" -eq $FUNCTIONS ]
	alike pa-profgen -b many --flat contexts.pa
	# The test and the jump take 2 bytes each, the call 5, and each ran four times.
	[ "$(grep -c '^f[0-9]*:36:' out)" -eq $FUNCTIONS ]
}

# Unit N is one function, whose lines 1 to 3 are two NOPs and a return.
build_units() {
	for unit in {1..40}; do
		printf '.globl u%d; .type u%d, @function; u%d: nop\nnop\nret; .size u%d, 3\n' \
			"$unit" "$unit" "$unit" "$unit" >"u$unit.s"
		x86_64-linux-gnu-as -g -o "u$unit.o" "u$unit.s"
	done
	x86_64-linux-gnu-ld -Ttext=0x401000 -e u1 -o units u{1..40}.o
	echo 'module any@000000000001 - vaddr -' >units.pa
	for unit in {1..40}; do
		printf 'ip %d any@000000000001 0x%x\n' "$unit" $((0x401000 + 3 * unit - 2))
	done >>units.pa
}

@test "units are read side by side, and the first damaged one is named" {
	build_units
	alike pa-profgen -b units units.pa
	for unit in {40..1}; do
		printf 'u%d:%d:0\n 1: 0\n 2: %d\n 3: 0\n' "$unit" "$unit" "$unit"
	done | same_as out
	x86_64-linux-gnu-objcopy --dump-section .debug_line=lines units
	first=$(($(od -An -tu4 -N4 lines) + 4))
	truncate -s $((first + 1)) lines
	x86_64-linux-gnu-objcopy --update-section .debug_line=lines units
	for jobs in 1 5; do
		refuses "the line table at $(printf %#x $first) of" pa-profgen -j$jobs -b units units.pa
	done
}

@test "pa-merge and pa-report" {
	pa-brstack -q -o many.pa trace.txt
	alike pa-merge --max-memory 1M many.pa many.pa many.pa many.pa many.pa
	[ "$(grep -c '^trace 20 ' out)" -eq $((3 * FUNCTIONS)) ]
	alike pa-report -b many --json many.pa
	grep "\"branches\": $((12 * FUNCTIONS)), \"misplaced_branches\": 0" out
}
