#!/usr/bin/env bats
# pa-profgen and pa-unwind against llvm-profgen and create_gcov, and as clang and GCC read them.
load ../common
load ../compiler

PATH=/usr/lib/llvm-22/bin:$PATH
RAW=(--csspgo-preinliner=0 --csprof-merge-cold-context=0 --gen-cs-nested-profile=0)

# record BINARY: chains.txt and flat.txt, and our records of them.
record() {
	BINARY=$1
	step-trace 7 "./$1" >chains.txt
	without_chains <chains.txt >flat.txt
	pa-brstack -q -o flat.pa flat.txt
	pa-unwind -q -b "$BINARY" -o chains.pa chains.txt
}

# generate INPUT OUR-OPTION... -- THEIR-OPTION...: makes `got` and `want`.
generate() {
	local input=$1 ours=()
	shift
	while [[ $1 != -- ]]; do
		ours+=("$1")
		shift
	done
	llvm-profgen --binary "$BINARY" --perfscript "$input.txt" -o want "${@:2}"
	pa-profgen -q -b "$BINARY" -o got "${ours[@]}" "$input.pa"
}

# With the same words: both tools write the same text.
agree() {
	generate "$@" --format text
	[ "$(wc -l <want)" -gt 10 ]
	diff -u want got
}

# LLVM reads the same profile, summary and flags from both.
agree_as_extbinary() {
	generate "$1" -f extbinary "${@:2}"
	for side in want got; do
		{
			llvm-profdata merge --sample --text $side -o -
			llvm-profdata show --sample --detailed-summary --function=none $side
			llvm-profdata show --sample --show-sec-info-only $side | grep -o 'Flags.*'
		} >$side.read
	done
	diff -u want.read got.read
}

agree_in_every_form() {
	agree_as_extbinary flat --
	agree_as_extbinary chains --
	agree_as_extbinary chains --raw-contexts -- "${RAW[@]}"
	agree flat --
	agree flat -f counters -- --skip-symbolization
	agree chains -f counters -- --skip-symbolization
	agree chains --raw-contexts -- "${RAW[@]}"
	agree chains --raw-contexts --max-depth 2 -- "${RAW[@]}" --csprof-max-context-depth=2
	agree chains --raw-contexts --merge-cold -- --csspgo-preinliner=0 --gen-cs-nested-profile=0
	agree chains --no-preinliner -- --csspgo-preinliner=0 --csprof-merge-cold-context=0
	agree chains --
}

# calculator_agrees COMPILER [OPTION...]
calculator_agrees() {
	build_calculator "$@"
	record calculator
	agree_in_every_form
}

@test "the saved answers for squares are llvm-profgen's" {
	"$SQUARES/refresh" .
	for answer in "$SQUARES"/*.prof "$SQUARES"/*.counters; do
		diff -u "$answer" "${answer##*/}"
	done
}

@test "the saved answers for AArch64 are llvm-profgen's" {
	"$FIXTURES/arm/refresh" .
	for answer in "$FIXTURES"/arm/*.prof "$FIXTURES"/arm/*.counters; do
		diff -u "$answer" "${answer##*/}"
	done
}

@test "gcc, DWARF 5" {
	calculator_agrees gcc
}

@test "gcc, DWARF 4, at a fixed address, with relocations" {
	calculator_agrees gcc -gdwarf-4 -no-pie -Wl,--emit-relocs
}

@test "gcc, link-time optimisation and compressed DWARF" {
	calculator_agrees gcc -O3 -flto -gz
}

@test "gcc, split DWARF" {
	calculator_agrees gcc -gsplit-dwarf
}

@test "gcc, linked statically with code that has no DWARF" {
	build_calculator gcc -static
	record calculator
	agree flat --
	agree flat -f counters -- --skip-symbolization
}

@test "clang, with packed discriminators, linked by lld" {
	calculator_agrees clang -O3 -fdebug-info-for-profiling -fuse-ld=lld
}

@test "clang, split DWARF 4" {
	calculator_agrees clang -gdwarf-4 -gsplit-dwarf -fdebug-info-for-profiling
}

@test "clang, ThinLTO with unique names" {
	calculator_agrees clang -flto=thin -fuse-ld=lld -funique-internal-linkage-names \
		-fdebug-info-for-profiling
}

@test "clang, a section for each block" {
	calculator_agrees clang -fbasic-block-sections=all -fuse-ld=lld
}

@test "clang, flow-sensitive discriminators" {
	calculator_agrees clang -O3 -fdebug-info-for-profiling -mllvm -enable-fs-discriminator
	grep -qE '^ +[0-9]+\.[0-9]{8,}:' got
}

@test "clang, pseudo probes" {
	calculator_agrees clang -fpseudo-probe-for-profiling -funique-internal-linkage-names
	grep -q CFGChecksum got
	agree flat --ignore-probes -- --use-dwarf-correlation
}

@test "clang, pseudo probes with ThinLTO" {
	calculator_agrees clang -fpseudo-probe-for-profiling -funique-internal-linkage-names \
		-flto=thin -fuse-ld=lld
}

@test "clang, pseudo probes with no DWARF" {
	calculator_agrees clang -g0 -fpseudo-probe-for-profiling -funique-internal-linkage-names
}

@test "clang 14, whose probes have addresses" {
	build_calculator clang-14 -fpseudo-probe-for-profiling -funique-internal-linkage-names
	record calculator
	agree flat --
	agree chains --raw-contexts -- "${RAW[@]}"
}

@test "clang, split DWARF in the object files or in a package" {
	for version in 4 5; do
		clang -O2 -g -gdwarf-$version -gsplit-dwarf=single -c "$PROGRAMS"/calculator/*.c
		clang -o calculator ./*.o
		record calculator
		agree flat --
		llvm-dwp -e calculator -o calculator.dwp
		rm ./*.o
		agree flat --
		rm calculator.dwp
	done
}

@test "tail calls are restored to contexts as by llvm-profgen" {
	clang -O2 -g -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -fpseudo-probe-for-profiling \
		-o tail-calls "$PROGRAMS/tail-calls.c"
	record tail-calls
	agree_in_every_form
	agree chains --raw-contexts --no-tail-calls -- "${RAW[@]}" --infer-missing-frames=0
	run -1 grep 'second:[0-9]* @ work' got
	agree chains --raw-contexts -- "${RAW[@]}"
	grep '@ first:[0-9]* @ second:[0-9]* @ work]' got
	grep '@ indirect:[0-9]* @ second:[0-9]* @ work]' got
}

@test "-f binary is llvm-profgen's" {
	build_calculator clang -fdebug-info-for-profiling
	record calculator
	generate flat -f binary -- --format binary
	cmp want got
}

# objects OPTION...: the sums of parser.c's object. With probes, clang does not always repeat itself.
objects() {
	for _ in 1 2 3 4; do
		clang -O2 -g "$@" -c -o - "$PROGRAMS/calculator/parser.c" | sha1sum
	done | sort -u
}

@test "clang makes the same code from our extbinary as from llvm-profgen's" {
	while read -ra flags; do
		build_calculator clang "${flags[@]}"
		record calculator
		objects "${flags[@]}" >plain.sums
		for form in 'flat --' 'chains --' "chains --raw-contexts -- ${RAW[*]}"; do
			read -ra words <<<"$form"
			generate "${words[0]}" -f extbinary "${words[@]:1}"
			objects "${flags[@]}" -fprofile-sample-use=want >want.sums
			objects "${flags[@]}" -fprofile-sample-use=got >got.sums
			grep -xFf want.sums got.sums
			run -1 grep -xFf plain.sums got.sums
		done
	done <<-'END'
		-fdebug-info-for-profiling
		-fdebug-info-for-profiling -mllvm -enable-fs-discriminator
		-fpseudo-probe-for-profiling -funique-internal-linkage-names
	END
}

@test "clang applies counts to the body of a coroutine" {
	flags=(-std=c++20 -O2 -g -fdebug-info-for-profiling "$PROGRAMS/coroutine.cpp")
	clang++ "${flags[@]}" -static-libstdc++ -o coroutine
	step-trace 7 ./coroutine | without_chains | pa-profgen -q -b coroutine -o app.prof
	clang++ "${flags[@]}" -fprofile-sample-use=app.prof -Rpass-analysis=sample-profile -c 2>remarks
	line=$(grep -n 'the hot line' "$PROGRAMS/coroutine.cpp" | cut -d: -f1)
	grep -E "coroutine.cpp:$line:.*Applied [1-9][0-9]{3,} samples" remarks
}

@test "DWARF without the functions' first lines gets a message that names the flag" {
	build_calculator clang -gline-tables-only
	record calculator
	ends_with 0 'add -fdebug-info-for-profiling' pa-profgen -b calculator flat.pa
	clang -O2 -gline-tables-only -o collatz "$PROGRAMS/collatz.c"
	pa-record -q -o perf.data -- ./collatz
	refuses 'add -fdebug-info-for-profiling' pa-profgen -b collatz perf.data
	build_calculator clang -gline-tables-only -fdebug-info-for-profiling
	record calculator
	pa-profgen -b calculator flat.pa 2>warnings >/dev/null
	run -1 grep -e -fdebug-info warnings
}

@test "with pa-brstack --kernel, interrupted runs count as they do for llvm-profgen" {
	build_calculator gcc
	record calculator
	# An interrupt strikes at the source of every fifth entry, just before it is taken.
	awk -v k=0xffffffff81000000 '!/^PERF/ { for (i = 1; i <= NF; i += 5) { split($i, ends, "/")
		$i = $i " " k "/" ends[1] "/P/-/-/0 " k "/" k "/P/-/-/0 " ends[1] "/" k "/P/-/-/0" }
		$0 = " " $0 } 1' flat.txt >kernel.txt
	pa-brstack -q --kernel -o kernel.pa kernel.txt
	agree kernel -f counters -- --skip-symbolization
	agree kernel --
}

@test "AArch64, from the corpus" {
	in_corpus arm
	BINARY=arm/binary
	perf script -i arm/perf.data --show-mmap-events -F ip,brstack | sed -n 1,5000p >flat.txt
	pa-brstack -q -o flat.pa flat.txt
	agree flat --
	agree flat -f counters -- --skip-symbolization
}

# entry_count FUNCTION CLANG-OPTION...: what clang believes of a function in parser.c.
entry_count() {
	clang -O2 -g "${@:2}" -S -emit-llvm -o parser.ll "$PROGRAMS/calculator/parser.c"
	local node
	node=$(sed -nE "s/^define [^(]*$1.* !prof (![0-9]+) .*/\1/p" parser.ll)
	sed -nE "s/^$node = .*\"function_entry_count\", i64 ([0-9]+).*/\1/p" parser.ll
}

# calls_to FUNCTION: how many entries of flat.txt land on it, worked out without our tools.
calls_to() {
	local address
	address=$(nm calculator | sed -n "s/^0*\(.*\) [Tt] $1\$/\1/p")
	grep -o "/0x$address/" flat.txt | wc -l
}

# is_near WANT GOT: within 15% of a count that is large enough to tell.
is_near() {
	echo "want about $1, got $2"
	(($1 > 100 && $2 * 100 > $1 * 85 && $2 * 100 < $1 * 115))
}

@test "clang applies a flat profile" {
	build_calculator clang -no-pie -fdebug-info-for-profiling
	record calculator
	pa-profgen -q -b calculator -o flat.prof flat.pa
	# clang balances the counts of the blocks, so it takes none quite literally.
	is_near "$(calls_to parse_factor)" \
		"$(entry_count parse_factor -fdebug-info-for-profiling -fprofile-sample-use=flat.prof)"
	grep -q branch_weights parser.ll
}

@test "clang applies profiles with contexts, of lines and of probes" {
	for flag in -fdebug-info-for-profiling -fpseudo-probe-for-profiling; do
		build_calculator clang "$flag" -funique-internal-linkage-names
		record calculator
		for form in --raw-contexts --max-depth=99; do
			pa-profgen -q -b calculator "$form" -o contexts.prof chains.pa
			[ "$(entry_count parse_factor "$flag" -funique-internal-linkage-names \
				-fprofile-sample-use=contexts.prof)" -gt 10 ]
			grep -q branch_weights parser.ll
		done
	done
}

@test "clang applies a profile of plain samples" {
	build_calculator clang -fdebug-info-for-profiling
	step-trace 1 ./calculator | awk '/^PERF/; after_blank { print " " $1 } { after_blank = !NF }' |
		pa-ip -q | pa-profgen -q -b calculator -o plain.prof
	[ "$(entry_count parse_factor -fdebug-info-for-profiling -fprofile-sample-use=plain.prof)" -gt 0 ]
	grep -q branch_weights parser.ll
}

@test "gcc applies -f afdo" {
	build_calculator gcc -no-pie
	record calculator
	pa-profgen -q -b calculator -f afdo -o calculator.afdo flat.pa
	gcc -O2 -g -Werror -fauto-profile=calculator.afdo -fdump-ipa-afdo-blocks-details=dump \
		-c "$PROGRAMS/calculator/parser.c"
	# The first block runs once for each call.
	count=$(sed -nE '/^long int parse_sum /,/^}/s/^;;   basic block 2, .*count ([0-9]+) \(auto FDO\).*/\1/p' dump | tail -1)
	is_near "$(calls_to parse_sum)" "$count"
}

@test "create_gcov reads -f autofdo, and finds the head counts of -f afdo" {
	build_calculator gcc -gdwarf-4 -no-pie
	record calculator
	pa-profgen -q -b calculator -f autofdo -o samples.txt flat.pa
	create_gcov --profiler=text --profile=samples.txt --binary=calculator --gcov=theirs.afdo \
		-gcov_version=1
	dump_gcov -gcov_version=1 theirs.afdo >theirs.txt
	grep -E "^parse_sum total:[1-9][0-9]* head:$(calls_to parse_sum)\$" theirs.txt
}

in_corpus() {
	[[ -d ${PA_CORPUS-}/$1 ]] || skip "needs a corpus with the case '$1'"
	ln -s "$PA_CORPUS/$1" "$1"
}

@test "corpus: flat profiles and counters" {
	for name in shared json chains; do
		in_corpus "$name"
		pa-brstack -o flat.pa "$name/trace.txt"
		pa-profgen -q -b "$name/binary" flat.pa | cmp - "$name/want.prof"
		pa-profgen -q -b "$name/binary" -f counters flat.pa | cmp - "$name/want.counters"
	done
}

@test "corpus: raw contexts, from each form of the recording" {
	in_corpus chains
	for recording in chains.txt chains-dso.txt perf.data; do
		pa-unwind -q -b chains/binary "chains/$recording" |
			pa-profgen -q -b chains/binary --raw-contexts | cmp - chains/want.cs
	done
}

@test "corpus: pre-inlined contexts" {
	for name in chains json; do
		in_corpus "$name"
		pa-unwind -q -b "$name/binary" "$name/chains.txt" | pa-profgen -q -b "$name/binary" >text.prof
		pa-unwind -q -b "$name/binary" "$name/perf.data" | pa-profgen -q -b "$name/binary" |
			cmp - text.prof
		llvm-profdata overlap --sample text.prof "$name/want.cs-default" |
			awk '/Whole program profile similarity/ { print; good = $NF + 0 >= 99 } END { exit !good }'
	done
}
