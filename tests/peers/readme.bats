#!/usr/bin/env bats
# The README's examples, with the real perf script, llvm-bolt and clang.
# shellcheck disable=SC2317 # the examples call these functions
load ../common
load ../examples

@test "the README's examples work" {
	perf() {
		# Recording needs hardware that samples branches; the folder has a recording already.
		[ "$1" = record ] || command perf "$@"
	}
	pa-record() {
		"$TESTS/stand-ins/pa-record" "$@"
	}
	clang() {
		# Later examples still need the app that was recorded.
		command clang "$@" -o app.rebuilt
	}
	export -f perf pa-record clang
	export TESTS
	PATH=/usr/lib/llvm-22/bin:$PATH run_examples "$TESTS/../README.md"
	ls ./*/folder/app.bolted ./*/folder/app.rebuilt
}
