# Inputs of any size, for tests/growth.bats and tests/bench/growth. Each function takes the size.

LIBRARY_AWK='function map(pid, n) {
		printf "%sPERF_RECORD_MMAP2 %d/%d: [0x7f%07x000(0x1000) @ 0 08:02 0 0]: r-xp /l/%d.so\n",
			column(pid), pid, pid, 2 * n, n
	}
	function branch(pid, n) { printf "%s 0x7f%07x040/0x7f%07x010/P/-/-/1/ \n", column(pid), 2 * n, 2 * n }
	function column(pid) { return has_pids ? sprintf("%5d ", pid) : "" }'

# A parent with so many libraries, and as many children, each of which loads one more and exits.
forks() {
	awk -v n="$1" -v has_pids=1 "$LIBRARY_AWK"'BEGIN {
		for (i = 1; i <= n; i++) map(1, i)
		for (pid = 2; pid < n + 2; pid++) {
			printf "    1 PERF_RECORD_FORK(%d:%d):(1:1)\n", pid, pid
			map(pid, 0); branch(pid, 0); branch(pid, pid - 1)
			printf "%5d PERF_RECORD_EXIT(%d:%d):(1:1)\n", pid, pid, pid
		}
	}'
}

# So many libraries, each sampled as soon as it is loaded, with no pid column.
mappings() {
	awk -v n="$1" "$LIBRARY_AWK"'BEGIN { for (i = n; i; i--) { map(1, i); branch(1, i) } }'
}

# So many streams of the same 1,000 libraries, as after cat.
joined() {
	local stream
	stream=$(mappings 1000 | pa-split)
	for ((i = 0; i < $1; i++)); do
		echo "$stream"
	done
}

# So many thousand traces, all different.
traces() {
	awk -v n="$1" 'BEGIN {
		print "#pa/1\nfile 1 - file /opt/big"
		for (i = 0; i < 1000 * n; i++) {
			at = i * 7919 % 1000000007
			printf "%s 1:%x/+8%s", i % 25 ? "" : "p 1", at, i % 25 == 24 ? "\n" : ""
		}
		print "#end"
	}'
}

# Builds ./many: _start, at 0x401000, is an indirect call, and so many functions of 4 bytes follow.
build_many() {
	awk -v n="$1" 'BEGIN {
		print ".globl _start\n.type _start, @function\n_start: call *%rax\nret\n.p2align 3\n.size _start, 8"
		for (i = 0; i < n; i++)
			printf ".type f%d, @function\nf%d: nop\njmp 1f\n1: ret\n.size f%d, 4\n", i, i, i
	}' | x86_64-linux-gnu-as -g -o many.o && x86_64-linux-gnu-ld -Ttext=0x401000 -o many many.o
}

# A profile of ./many in which function N runs N + 1 times.
functions() {
	build_many "$1"
	awk -v n="$1" 'BEGIN { for (i = 0; i < n; i++) printf "T %x %x %x %d\n", 4198409 + 4 * i, 4198411 + 4 * i, 4198411 + 4 * i, i + 1 }'
}

# The same, but _start calls each.
targets() {
	build_many "$1"
	awk -v n="$1" 'BEGIN { for (i = 0; i < n; i++) printf "T 401000 %x %x %d\n", 4198408 + 4 * i, 4198409 + 4 * i, i + 1 }'
}
