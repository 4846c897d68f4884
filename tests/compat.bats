#!/usr/bin/env bats
# The compat folder by itself. peers/compat.bats sets it beside the real tools.
# shellcheck disable=SC2154 # bats sets stderr
load common
load compiler

COMPAT=$PA_BUILD/compat

# alone COMMAND...: with nothing on PATH but the compat folder, and ./real after it.
alone() {
	PATH=$COMPAT:$PWD/real "$@"
}

# real NAME: a peer that prints its arguments, one a line.
real() {
	mkdir -p real
	printf '#!/bin/sh\nprintf "%%s\\n" "$@"\nexit 7\n' >"real/$1"
	chmod +x "real/$1"
}

record_squares() {
	build_squares
	without_chains <"$SQUARES/chains.txt" >flat.txt
}

is_extbinary() {
	[ "$(head -c 9 "$1" | od -An -tx1 | xargs)" = '84 e4 d0 b1 f4 c9 94 a8 53' ]
}

@test "llvm-profgen makes contexts where there are call chains, and a flat profile elsewhere" {
	record_squares
	alone llvm-profgen --binary=squares --perfscript=flat.txt --format=text -o out
	diff -u "$SQUARES/flat.prof" out
	alone llvm-profgen -binary squares -perfscript "$SQUARES/chains.txt" -format text -output out
	diff -u "$SQUARES/contexts.prof" out
}

@test "llvm-profgen's options choose among its saved answers" {
	build_squares
	while read -r answer options; do
		# shellcheck disable=SC2086 # several options
		alone llvm-profgen --binary=squares --ps="$SQUARES/chains.txt" --format=text -o out $options
		diff -u "$SQUARES/$answer" out
	done <<-'END'
		summed.prof --ignore-stack-samples
		contexts.counters --skip-symbolization
		merged.prof --csspgo-preinliner=0
		raw.prof --csspgo-preinliner=0 --csprof-merge-cold-context=0 --gen-cs-nested-profile=false
		contexts.prof --show-density --use-offset --trim-cold-profile=0 --csprof-max-context-depth=-1
	END
}

@test "each has its peer's default files and format" {
	record_squares
	write-perf-data -o perf.data flat.txt
	alone llvm-profgen --binary=squares --perfdata=perf.data -o out
	is_extbinary out
	ln -s squares a.out
	alone create_llvm_prof --out=out
	diff -u "$SQUARES/flat.prof" out
	ln -s squares data.binary
	alone create_gcov
	[ "$(head -c 8 fbdata.afdo | od -An -tx4 | xargs)" = '67636461 00000002' ]
}

@test "Google's spellings of a switch are taken" {
	record_squares
	printf '0\n1\n1066:7\n0\n' >plain.txt
	for off in --nouse_lbr -use_lbr=false --use_lbr=no --use_lbr=0 --use_lbr=F; do
		alone create_llvm_prof --binary squares --profiler=text --profile plain.txt --out out $off
		grep -q '^leaf:' out
		refuses 'no ip record' alone create_llvm_prof --binary squares --profiler=text --out out $off \
			--profile <(printf '1\n1060-1076:5\n0\n0\n')
	done
	alone create_llvm_prof --binary squares --profile flat.txt --out out --use_lbr=yes --logtostderr -v=2
	diff -u "$SQUARES/flat.prof" out
}

@test "perf2bolt and merge-fdata give what pa-emit and pa-merge give" {
	make_app
	pa-emit -q -b app -o want trace.txt
	alone perf2bolt --ps -p trace.txt -o got app
	cmp want got
	mkdir runs
	cp got runs/a
	alone merge-fdata got runs -o sum
	pa-merge got got | cmp - sum
	refuses 'not fdata' alone merge-fdata trace.txt
}

@test "what a stand-in cannot do is refused by name" {
	printf -- '---\nheader:\n' >a.yaml
	while IFS='|' read -r command named; do
		# shellcheck disable=SC2086 # a whole command
		ends_with 2 "$named" alone $command
		[[ $stderr == *'no other on PATH'* ]]
	done <<-'END'
		perf2bolt -p perf.data -o out --skip-funcs=main app|--skip-funcs
		merge-fdata a.yaml a.yaml|YAML, as in a.yaml
		merge-fdata @list|@list
		llvm-profgen --binary=app --unsymbolized-profile=u -o out|--unsymbolized-profile
		llvm-profgen --binary=app --perfdata=d --trim-cold-profile -o out|--trim-cold-profile
		create_llvm_prof --binary=app --format=propeller --propeller_split_only --out=out|--propeller_split_only
		create_llvm_prof --binary=app --prof_sym_list --out=out|--prof_sym_list
		create_gcov --gcov_version=4|--gcov_version
	END
	[ ! -e out ]
	[ ! -e fbdata.afdo ]
}

@test "with the real tool on PATH it is handed over, word for word, and the user is told" {
	real llvm-profgen-22
	ends_with 7 "'--new'; handing over to $PWD/real/llvm-profgen-22" \
		alone llvm-profgen 'an operand' -o out --new "it's"
	[ "$output" = $'an operand\n-o\nout\n--new\nit\'s' ]
	[ ! -e out ]
}

@test "handing over ends, though every program on PATH leads back to ours" {
	mkdir real
	printf '#!/bin/sh\nexec "%s" "$@"\n' "$COMPAT/create_gcov" >real/create_gcov
	chmod +x real/create_gcov
	cp "$COMPAT/create_gcov" real/create_gcov-2
	ends_with 2 'no other on PATH' alone create_gcov --new
}

@test "pa-perf2bolt never hands over" {
	real perf2bolt
	ends_with 2 "unknown option '--new'" alone "$PA_BUILD/bin/pa-perf2bolt" --new
}

@test "each option of a stand-in is in the manual" {
	for tool in llvm-profgen merge-fdata create_gcov create_llvm_prof; do
		"$COMPAT/$tool" --help | grep -oE '^ +(-., )?--[a-z_0-9-]+' | sed 's/.*--//' >offered
		[ -s offered ]
		while read -r option; do
			grep -qE -- "Fl -$option( |\$)" "$TESTS"/../man/pa{,-compat}.7 || echo "$tool --$option"
		done <offered
	done >undocumented
	same_as undocumented </dev/null
}
