# The NEON code, cross-built and run under qemu-user.
load ../common

export ARM=$BATS_FILE_TMPDIR/build

# There are no AArch64 libraries to link, and these programs call only one, to free NULL.
setup_file() {
	need_x86_64
	make -s -j"$(nproc)" -C "$TESTS/.." BUILD="$ARM" CC=aarch64-linux-gnu-gcc CFLAGS='-O1 -Werror' \
		CPPFLAGS='-idirafter /usr/include' PA_LIBS=-lm \
		LDFLAGS='-static -Wl,--unresolved-symbols=ignore-all,--defsym=ZSTD_freeDCtx=free' \
		"$ARM"/test-bin/compare-{stack-parsers,stream-entries,x86-keys} "$ARM"/bin/pa-{split,brstack}
}

@test "NEON code does nothing that its portable twin does otherwise" {
	for twins in stack-parsers stream-entries x86-keys; do
		run -0 qemu-aarch64 "$ARM/test-bin/compare-$twins" 1 300000
		[ "$output" -gt 100000 ]
	done
}

@test "with NEON, the tools write what they do without vectors" {
	random-trace 1 3000 pid >trace.txt
	write-perf-data -o perf.data trace.txt
	pa-mmap trace.txt >placed.txt
	for command in {pa-split,pa-brstack}' '{trace.txt,perf.data,placed.txt}; do
		PA_PORTABLE=1 $command >want
		# shellcheck disable=SC2086 # a command and its operand
		qemu-aarch64 "$ARM"/bin/$command | cmp want
	done
}
