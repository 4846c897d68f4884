# The NEON scanner, cross-built and run under qemu-user.
load ../common

@test "the NEON scanner takes nothing that its portable twin reads otherwise" {
	cd "$TESTS/.."
	aarch64-linux-gnu-gcc -O2 -Wall -Wextra -Werror -static -pthread \
		-Icommon -idirafter /usr/include -D_GNU_SOURCE -o "$BATS_TEST_TMPDIR/compare" \
		tests/tools/compare-stack-parsers.c common/recording/perf_script/brstack{,_vector}.c \
		common/profile/record.c \
		common/base/{buffer,escape,io/descriptor,memory,message,sort,span,timing}.c
	run -0 qemu-aarch64 "$BATS_TEST_TMPDIR/compare" 1 300000
	[ "$output" -gt 200000 ]
}
