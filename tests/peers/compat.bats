#!/usr/bin/env bats
# One command line, given to a peer and to its stand-in in the compat folder.
# shellcheck disable=SC2154 # bats sets stderr
load ../common
load ../compiler

PATH=/usr/lib/llvm-22/bin:$PATH

# ours COMMAND...: with the compat folder first on PATH, and without handing over.
ours() {
	PATH=$PA_BUILD/compat:$PATH "$@" 2>errors || { cat errors && return 1; }
	! grep 'handing over' errors
}

as_text() {
	llvm-profdata merge --sample --text "$1" -o -
}

# record_calculator COMPILER [OPTION...]: chains.txt and flat.txt, and the second as flat.data.
record_calculator() {
	build_calculator "$@"
	step-trace 7 ./calculator >chains.txt
	without_chains <chains.txt >flat.txt
	write-perf-data -o flat.data flat.txt
}

@test "llvm-profgen's command lines give llvm-profgen's profiles, in its formats" {
	for flag in -fdebug-info-for-profiling -fpseudo-probe-for-profiling; do
		record_calculator clang $flag -funique-internal-linkage-names
		while read -ra options; do
			llvm-profgen --binary=calculator "${options[@]}" --output=want
			ours llvm-profgen --binary=calculator "${options[@]}" --output=got
			cmp -n 9 want got
			[[ ${options[*]} =~ text|skip ]] || for file in want got; do
				as_text $file >text && mv text $file
			done
			diff -u want got
		done <<-'END'
			--perfscript=flat.txt
			--perfscript flat.txt --show-density -use-offset
			--perfscript=flat.txt --format=text --use-dwarf-correlation
			--perfscript=flat.txt --skip-symbolization
			--perfscript=chains.txt
			--perfscript=chains.txt --format=text --ignore-stack-samples
			--perfscript=chains.txt --format=text --infer-missing-frames=false
			--perfscript=chains.txt --csspgo-preinliner=0
			--perfscript=chains.txt --csspgo-preinliner=0 --gen-cs-nested-profile=0
			--perfscript=chains.txt --format=text --gen-cs-nested-profile=0
			--perfscript=chains.txt --format=text --csprof-max-context-depth=1 --csspgo-preinliner=0
		END
	done
}

@test "the kernel's command lines give llvm-profgen's profile, marked as flow-sensitive" {
	make_kernel clang -fdebug-info-for-profiling -mllvm -enable-fs-discriminator
	write-perf-data -o D kernel.txt
	llvm-profgen --kernel --binary=vmlinux --perfdata=D -o want
	as_text want >want.txt
	grep -q '^schedule:' want.txt
	ours llvm-profgen --kernel --binary=vmlinux --perfdata=D -o A
	cmp want A
	ours create_llvm_prof --binary=vmlinux --profile=D --format=extbinary --out=B
	cmp want B
	echo D >LIST
	ours create_llvm_prof --binary=vmlinux --profile=@LIST --format=extbinary --out=C
	cmp want C
}

@test "Android's command line gives the profile that the recording gives" {
	record_calculator clang -fdebug-info-for-profiling -mllvm -enable-fs-discriminator
	pa-profgen -q -b calculator -f autofdo -o T flat.txt
	ours create_llvm_prof --profiler=text --binary=calculator --profile=T --format=extbinary \
		--prof_sym_list=false --out=P --use_fs_discriminator
	llvm-profdata show --sample --show-sec-info-only P | has_line fs-discriminator
	# The text has no branches from outside the program, so those add to no head count.
	llvm-profgen --binary=calculator --perfscript=flat.txt -o want
	as_text want | grep '^ ' >want.txt
	as_text P | grep '^ ' | same_as want.txt
}

@test "the text that AutoFDO's sample_merger writes gives the recording's profile" {
	record_calculator gcc -gdwarf-4 -no-pie
	pa-profgen -q -b calculator -f autofdo -o ours.txt flat.txt
	sample_merger --profiler=text --profile=ours.txt --binary=calculator --output_file=theirs.txt
	pa-profgen -q -b calculator flat.txt | grep '^ ' >want
	pa-profgen -q -b calculator theirs.txt | grep '^ ' | same_as want
}

@test "GCC's bootstrap command line gives a profile that GCC applies" {
	record_calculator gcc
	ours create_gcov -binary calculator -gcov OUT -profile flat.data -gcov_version 2
	gcc -O2 -g -Werror -fauto-profile=OUT -fdump-ipa-afdo=dump -c "$PROGRAMS/calculator/parser.c"
	grep -qE '\[count: [1-9]' dump
}

@test "merge-fdata gives merge-fdata's sum" {
	make_app
	head -n 90 trace.txt | pa-emit -q -b app -o a.fdata
	pa-emit -q -b app -o b.fdata trace.txt
	merge-fdata -q a.fdata b.fdata | sort >want
	[ -s want ]
	ours merge-fdata -q a.fdata b.fdata | sort | same_as want
}

@test "our YAML merges with BOLT's own, through the real merge-fdata" {
	make_app
	write-perf-data --build-ids buildids.txt -o perf.data trace.txt
	perf2bolt -p perf.data -o theirs.yaml --profile-format=yaml app
	ours perf2bolt -p perf.data -o ours.yaml --profile-format=yaml app
	merge-fdata theirs.yaml theirs.yaml >want.yaml
	PATH=$PA_BUILD/compat:$PATH ends_with 0 'handing over to /usr/lib/llvm-22/bin/merge-fdata' \
		merge-fdata theirs.yaml ours.yaml -o got.yaml
	[[ $stderr != *WARNING* ]]
	diff -u <(sed -n '/^functions:/,$p' want.yaml) <(sed -n '/^functions:/,$p' got.yaml)
	grep -q 'exec: ' got.yaml
}
