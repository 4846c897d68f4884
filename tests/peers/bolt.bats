# pa-emit and pa-perf2bolt beside the real perf2bolt, llvm-bolt and lld.
load ../common
load ../programs

PATH=/usr/lib/llvm-22/bin:$PATH

same_lines() {
	[ -s "$1" ] && sort "$1" | diff - <(sort "$2")
}

# agrees_everywhere COMPILER ARGUMENT...: every block of the program is perf2bolt's.
agrees_everywhere() {
	local machine=x86_64
	[[ $* == *aarch64* ]] && machine=aarch64
	echo "$*"
	"$@" -O2 -o binary
	"$TESTS/exhaustive" $machine-linux-gnu-objdump binary >all.preagg
	perf2bolt --pa -p all.preagg -o want binary >log
	pa-emit -b binary all.preagg >got
	same_lines want got
}

# optimises BINARY FDATA OUTPUT OPTION...: llvm-bolt takes the whole profile.
optimises() {
	llvm-bolt "$1" -data "$2" -o "$3" --reorder-blocks=ext-tsp "${@:4}" >log 2>&1
	grep 'have non-empty execution profile' log | grep -v ' 0 out of'
	run -1 grep -i 'stale\|invalid' log
}

corpus_case() {
	[[ -f ${PA_CORPUS-}/$1/want.fdata ]] || skip "no $1 in \$PA_CORPUS"
	recorded=$PA_CORPUS/$1
}

@test "the expected results of the fixtures are perf2bolt's" {
	"$TESTS/peers/bolt-answers" answers
	(cd answers && tail -v -n +1 ./*/*.fdata) >want
	(cd "$FIXTURES" && tail -v -n +1 ./{app,arm,exhaustive,moved}/*.fdata) | same_as want
}

@test "every block of a C program, from gcc and clang, PIE or not, with and without relocations" {
	for compiler in gcc clang 'clang -fuse-ld=lld' 'gcc -fcf-protection -Wl,-z,ibtplt,-z,pack-relative-relocs'; do
		for placement in '-fPIE -pie' '-fno-PIE -no-pie'; do
			for relocations in '' -Wl,--emit-relocs; do
				# shellcheck disable=SC2086
				agrees_everywhere $compiler $placement $relocations "$PROGRAMS/interpreter.c"
			done
		done
	done
}

@test "every block of a C++ program with its library" {
	for compiler in g++ 'clang++ -fuse-ld=lld -fno-PIE -no-pie'; do
		for relocations in '' -Wl,--emit-relocs; do
			# shellcheck disable=SC2086
			agrees_everywhere $compiler $relocations -static-libstdc++ "$PROGRAMS/exceptions.cpp"
		done
	done
}

@test "every block of AArch64 programs" {
	for compiler in aarch64-linux-gnu-gcc 'clang --target=aarch64-linux-gnu -fuse-ld=lld'; do
		for options in -pie '-pie -Wl,--emit-relocs' '-fno-PIE -no-pie -Wl,--emit-relocs'; do
			# shellcheck disable=SC2086
			agrees_everywhere $compiler $options "$PROGRAMS/interpreter.c"
		done
	done
}

@test "perf2bolt reads preagg, and BOLT 19 preagg-legacy, to the same profile" {
	make_app
	pa-brstack trace.txt >app.pa
	pa-emit -b app -f preagg -o preagg app.pa
	perf2bolt --pa -p preagg -o got app
	same_lines "$FIXTURES/app/trace.fdata" got

	pa-ip "$FIXTURES/app/ip.txt" | pa-emit -b app -f preagg -o preagg
	perf2bolt --pa --ba -p preagg -o got app
	same_lines "$FIXTURES/app/ip.fdata" got

	pa-emit -b app -f preagg-legacy app.pa >legacy
	write-perf-data -o perf.data trace.txt
	/usr/lib/llvm-19/bin/perf2bolt -p perf.data -o want app
	/usr/lib/llvm-19/bin/perf2bolt --pa -p legacy -o got app
	same_lines want got
}

@test "llvm-bolt optimises from our branches, loads and samples, and the result runs" {
	make_app
	pa-emit -b app <(pa-brstack trace.txt) <(pa-mem "$FIXTURES/app/mem.txt") >branches
	pa-ip "$FIXTURES/app/ip.txt" | pa-emit -b app >samples
	for profile in branches samples; do
		optimises app $profile app.bolt
		./app.bolt
	done
}

@test "a rewrite by BOLT 19 or 22 is translated as perf2bolt does it, and is told from another" {
	gcc -O2 -o original "$PROGRAMS/interpreter.c" -Wl,--emit-relocs
	"$TESTS/exhaustive" objdump original | awk 'NR % 3' | pa-emit -b original >partial
	for version in 19 22; do
		/usr/lib/llvm-$version/bin/llvm-bolt original -data partial -o rewrite --enable-bat \
			--reorder-blocks=ext-tsp --split-functions --split-all-cold
		"$TESTS/exhaustive" "objdump -j .text -j .text.cold" rewrite >all.preagg
		perf2bolt --pa -p all.preagg -o want rewrite
		pa-emit -b rewrite all.preagg >got
		same_lines want got
	done
	awk '$1 == "F" { print "S", $2, 1 }' all.preagg | pa-emit -b rewrite >samples
	optimises original samples again

	llvm-bolt original -data partial -o other --enable-bat --reorder-blocks=reverse
	refuses 'another BOLT rewrite' pa-emit -b other all.preagg
	"$TESTS/exhaustive" objdump original >original.preagg
	refuses 'another BOLT rewrite' pa-emit -b rewrite original.preagg
}

@test "pa-perf2bolt's YAML is perf2bolt's" {
	make_app
	write-perf-data -o perf.data trace.txt
	perf2bolt -p perf.data -o want --profile-format=yaml app
	pa-perf2bolt -p perf.data -o got --profile-format=yaml app
	grep -v profile-origin want | diff - <(grep -v profile-origin got)
}

@test "lld puts the functions of our call graph together" {
	for i in 1 2 3 4 5 6; do
		echo "int f$i(int x) { return x * $i + 7; }"
	done >parts.c
	echo 'int main(int count) { return count > 9 ? f1(f3(f4(f6(0)))) : f2(f5(0)) - 21; }' >>parts.c
	clang -w -ffunction-sections -c parts.c
	clang -fuse-ld=lld -o before parts.o
	"$TESTS/exhaustive" objdump before | pa-emit -b before -f callgraph | grep ' f[25] ' >graph
	clang -fuse-ld=lld -o after parts.o -Wl,--call-graph-ordering-file=graph,--fatal-warnings
	./after
	[[ $(nm -n before | awk '{ printf " %s", $3 }') == *' f2 f3 f4 f5 f6 main'* ]]
	[[ $(nm -n after | awk '{ printf " %s", $3 }') =~ (' '(main|f2|f5)){3}' ' ]]
}

@test "corpus: branches give perf2bolt's profile, as fdata and through preagg" {
	for name in sqlite shared json chains python arm spe; do
		corpus_case $name
		pa-brstack "$recorded/trace.txt" >counted
		pa-emit -b "$recorded/binary" counted >got
		same_lines "$recorded/want.fdata" got
		pa-emit -b "$recorded/binary" -f preagg -o preagg counted
		perf2bolt --pa -p preagg -o got "$recorded/binary"
		same_lines "$recorded/want.fdata" got
	done
}

@test "corpus: pa-perf2bolt gives perf2bolt's profile" {
	for name in sqlite bolted basic compiler mem; do
		corpus_case $name
		pa-perf2bolt "$recorded/binary" -p "$recorded/perf.data" -o got -nl="$([[ $name == basic ]] && echo 1 || echo 0)"
		same_lines "$recorded/want.fdata" got
	done
}

@test "corpus: llvm-bolt takes our profiles of a program and of its rewrite" {
	corpus_case sqlite
	pa-perf2bolt "$recorded/binary" -p "$recorded/perf.data" -o fdata
	optimises "$recorded/binary" fdata faster --reorder-functions=cdsort --split-functions
	./faster 1 | cmp - <("$recorded/binary" 1)
	corpus_case bolted
	pa-perf2bolt "$recorded/binary" -p "$recorded/perf.data" -o fdata
	optimises "$recorded/original" fdata faster
}

@test "corpus: --all writes a library and its caller, each as -b does" {
	corpus_case shared
	pa-brstack "$recorded/perf.data" >counted
	pa-emit --all -d out counted
	for name in binary caller; do
		pa-emit -b "$recorded/$name" counted | cmp - out/$name@*.fdata
	done
}

@test "a profile that was carried from another compiler's build is whole to llvm-bolt" {
	gcc -O1 -Wl,--build-id -o old "$PROGRAMS/collatz.c"
	clang -O2 -fstack-protector-all -Wl,--emit-relocs,--build-id -o new "$PROGRAMS/collatz.c"
	pa-record -q -- ./old | pa-rebase --from old -b new | pa-emit --strict -b new -o new.fdata
	optimises new new.fdata bolted
	grep -E 'CFG flow conservation gap 0\.[0-9]+% \(weighted' log
	run -1 grep __stack_chk_fail new.fdata
	./old >want
	./bolted | same_as want
}

@test "the profile of a binary that BOLT has rewritten is carried onto the next plain build" {
	gcc -O2 -Wl,--emit-relocs,--build-id -o old "$PROGRAMS/collatz.c"
	gcc -O2 -fstack-protector-all -Wl,--emit-relocs,--build-id -o new "$PROGRAMS/collatz.c"
	pa-record -q -- ./old | pa-emit -b old -o old.fdata
	optimises old old.fdata old.bolted --split-functions --split-all-cold
	pa-record -q -o new.data -- ./new
	pa-record -q -- ./old.bolted | pa-rebase --from old.bolted -b new | pa-diff --min-overlap 90 -b new - new.data
}

@test "from release to release of the corpus, llvm-bolt finds no invalid function" {
	corpus_case versions
	pa-rebase --from "$recorded/old" -b "$recorded/new" "$recorded/old.data" |
		pa-emit --strict -b "$recorded/new" -o new.fdata
	optimises "$recorded/new" new.fdata bolted
}
