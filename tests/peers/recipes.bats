#!/usr/bin/env bats
# Each section of pa-recipes(7), word for word, on a small program.
# shellcheck disable=SC2317 # the examples call these functions
load ../common
load ../compiler
load ../examples

PATH=/usr/lib/llvm-22/bin:$PATH

make_example_folder() {
	cp "$PROGRAMS/collatz.c" app.c
	cp "$PROGRAMS/collatz.rs" app.rs
}

# follow SECTION: runs it, and goes to the folder that it ran in.
follow() {
	sed -n "/^\.Sh $1/,/^\.Sh /p" "$TESTS/../man/pa-recipes.7" >recipe.7
	run_examples "$PWD/recipe.7"
	cd ./*/folder || return
}

# is_improved PROGRAM: it is other code than ./app, with the same result.
is_improved() {
	./app >want
	"./$1" | same_as want
	objdump -d app | tail -n +3 >before
	objdump -d "$1" | tail -n +3 >after
	! cmp -s before after
}

@test "clang with ThinLTO" {
	follow CLANG
	is_improved app.fast
	llvm-profdata show --sample --function=walk app.prof | grep -E 'calls: step:[1-9]'
}

@test "Propeller" {
	follow PROPELLER
	is_improved app.fast
}

@test "a new link alone" {
	follow 'A NEW LINK'
	is_improved app.fast
}

@test "GCC" {
	follow GCC
	is_improved app.fast
}

@test "Rust" {
	PATH=/usr/bin:$PATH # Debian's rustc, whatever rustup has
	follow RUST
	./app >want
	./app.fast | same_as want
	RUSTC_BOOTSTRAP=1 rustc -O -Cdebuginfo=1 -Zdebug-info-for-profiling -Zprofile-sample-use=app.prof \
		--emit llvm-ir app.rs
	node=$(sed -nE 's/^define .*@walk\(.* !prof (![0-9]+) .*/\1/p' app.ll)
	grep -E "^$node = .*\"function_entry_count\", i64 [1-9][0-9]" app.ll
}

@test "the kernel" {
	make_example_folder() {
		make_kernel clang -fdebug-info-for-profiling -mllvm -enable-fs-discriminator
		printf 'all:\n\tclang -O2 -g %s %s -S -emit-llvm %s\n' \
			'-fdebug-info-for-profiling -mllvm -enable-fs-discriminator' \
			"-fprofile-sample-use=\$(CLANG_AUTOFDO_PROFILE)" "$PROGRAMS/kernel.c" >Makefile
	}
	perf() {
		write-perf-data -o perf.data kernel.txt
	}
	export -f perf
	follow 'THE KERNEL'
	grep -q branch_weights kernel.ll
}

@test "BOLT, week after week" {
	follow BOLT
	is_improved app.bolted
	grep -qx boltedcollection week2.fdata
	grep -qE '^1 walk [0-9a-f]+ 1 step 0 ' recent.fdata
}

@test "a running total, from release to release" {
	follow 'A RUNNING TOTAL'
	./app.1 >want
	./app.bolted | same_as want
	grep -q '^module app.2@' total.pa
	run -1 grep '^module app.1@' total.pa
	grep -qE '^1 walk [0-9a-f]+ 1 step 0 ' app.fdata
}
