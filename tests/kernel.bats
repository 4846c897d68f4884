#!/usr/bin/env bats
# A kernel and a module give what the same code gives when it is recorded as a program.
load common
load compiler

setup() {
	need_x86_64
	set -o pipefail
	cd "$BATS_TEST_TMPDIR" || return
	make_kernel gcc
	step-trace 7 ./lowered | without_chains >program.txt
	pa-profgen -q -b lowered -o want program.txt
	grep -q ': account:' want
	ld -r --build-id -o toy.ko kernel.o
	echo 'PERF_RECORD_MMAP -1/0: [0xffffffffc0400000(0x4000) @ 0]: x /lib/modules/toy.ko' >module.txt
	sed -n 's/0xffffffff8100/0xffffffffc040/g; 2,$p' kernel.txt >>module.txt
}

@test "a kernel's recording needs no option" {
	pa-profgen -q -b vmlinux kernel.txt | same_as want
}

@test "a module's sections, symbols and DWARF are relocated" {
	pa-profgen -q -b toy.ko module.txt | same_as want
	pa-brstack -q --kernel module.txt | pa-profgen -q -b toy.ko | same_as want
	objcopy --only-keep-debug toy.ko toy.debug
	strip --strip-debug toy.ko
	pa-profgen -q -b toy.ko --debug-binary toy.debug module.txt | same_as want
}

@test "the views name a module's functions and lines" {
	places() {
		pa-sym -q --lines -b "$@" | grep -oE '(schedule|start_kernel)\+0x[0-9a-f]+|kernel\.c:[0-9]+' |
			sort -u
	}
	pa-brstack -q -o program.pa program.txt
	places lowered program.pa >want
	[ "$(wc -l <want)" -gt 10 ]
	places toy.ko module.txt | same_as want
	pa-report -q -b toy.ko module.txt | grep -w schedule
	pa-heatmap -q -b toy.ko -f html module.txt | has_line schedule
}
