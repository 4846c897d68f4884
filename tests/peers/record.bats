#!/usr/bin/env bats
# perf and LLVM's tools read what pa-record writes, and other languages' programs run under it.
# shellcheck disable=SC2154 # bats sets stderr
load ../common
load ../programs

PATH=/usr/lib/llvm-22/bin:$PATH

setup_file() {
	need_x86_64
	cd "$BATS_FILE_TMPDIR" || return
	clang -O2 -g -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -fuse-ld=lld \
		-Wl,--emit-relocs,--build-id -o app "$PROGRAMS/collatz.c"
	pa-record --overhead 20 -o file.data -- ./app
	pa-record --overhead 20 -g -- ./app | cat >pipe.data
	export APP=$PWD/app FILE=$PWD/file.data PIPE=$PWD/pipe.data
}

traces() {
	pa-brstack "$@" | awk '$1 == "trace" { gsub(/@[0-9a-f]+/, ""); print }' | sort
}

# stacks RECORDING FIELDS: for each value of perf's fields, how many stacks it has.
stacks() {
	perf script -i "$1" -F "$2" | sort | uniq -c
}

# behaves COMMAND...: it prints the same when it is recorded.
behaves() {
	"$@" >alone
	[ -s alone ]
	pa-record -o perf.data -- "$@" | same_as alone
}

@test "perf finds the same branches, and the build id, in either form" {
	id=$(build_id "$APP")
	for recording in "$FILE" "$PIPE"; do
		perf script -i "$recording" -G --show-mmap-events --show-task-events -F pid,brstack >text
		traces "$recording" >ours
		[ -s ours ]
		traces text | same_as ours
		perf buildid-list -i "$recording" | grep "^$id *$APP\$"
	done
}

@test "perf report names the branches' ends" {
	perf report -i "$FILE" --stdio --sort symbol_from,symbol_to >pairs
	grep -E '\] walk +\[\.\] step' pairs
}

@test "perf2bolt makes our fdata of a file, with call chains or without" {
	pa-record --overhead 20 -g -- "$APP" >chains.data
	for recording in "$FILE" chains.data; do
		perf2bolt -p "$recording" -o want "$APP" >log
		pa-emit -b "$APP" --max-mismatch 0 "$recording" | sort >got
		grep -q walk got
		sort want | same_as got
	done
}

@test "llvm-profgen makes our profile of it" {
	llvm-profgen --binary "$APP" --perfdata "$FILE" --format text -o want
	grep -q '^walk:' want
	pa-profgen -b "$APP" "$FILE" | same_as want
}

@test "BOLT optimises the program from one recorded run" {
	pa-record -- "$APP" | pa-emit -b "$APP" >app.fdata
	llvm-bolt "$APP" -data app.fdata -o bolted -reorder-blocks=ext-tsp -reorder-functions=cdsort >log
	grep 'have non-empty execution profile' log | grep -v ' 0 out of'
	"$APP" >want
	pa-record -o perf.data -- ./bolted | same_as want
	pa-report -b bolted perf.data | grep ' walk$'
}

@test "the code that BOLT puts after a program's data has the build id too" {
	gcc -O2 -Wl,--emit-relocs -o app "$PROGRAMS/collatz.c" -x c - <<<'char ballast[1 << 20];'
	llvm-bolt app -o bolted >log
	pa-record -o perf.data -- ./bolted
	perf script -i perf.data --show-mmap-events -F pid | grep 'r-xp.*/bolted$' >mappings
	[ "$(grep -c " <$(build_id bolted)>" mappings)" -eq 2 ]
}

@test "a Go program behaves, and has samples in its own code" {
	GOCACHE=$PWD/cache go build -o workers "$PROGRAMS/workers.go"
	behaves ./workers
	pa-sym --branches -b workers perf.data | grep -c 'main\.crunch'
}

@test "node behaves, and both of its busy threads have samples in compiled code" {
	behaves node "$PROGRAMS/workers.js"
	perf script -i perf.data -F tid,ip,dso | awk '/\/tmp\/perf-/ { print $1 }' | sort -u >threads
	(($(wc -l <threads) >= 2))
}

@test "make -j2 builds the same objects, and each compiler has samples" {
	objects=(common/base/{io/input,io/output,parallel,names}.o)
	build() {
		"${@:2}" -s -j2 -C "$TESTS/.." CC=gcc BUILD="$PWD/$1" "${objects[@]/#/$PWD/$1/}"
	}
	build alone make
	build recorded pa-record -o perf.data -- make
	diff -r -x '*.d' alone recorded
	[ "$(stacks perf.data comm,pid | grep -c ' cc1 ')" -eq ${#objects[@]} ]
}
