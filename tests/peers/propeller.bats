#!/usr/bin/env bats
# Our reading of the block map beside llvm-readobj's, and what clang and lld make of our lists.
load ../common
load ../programs

PATH=/usr/lib/llvm-22/bin:$PATH

setup_file() {
	need_x86_64
}

# same_map FILE READOBJ. Its offsets are from the function or the range, and old ones have no ids.
same_map() {
	"$2" --bb-addr-map "$1" | gawk '
		$1 == "At:" || $1 == "Base" { base = strtonum($NF); id = 0 }
		$1 == "ID:" { id = $2 }
		$1 == "Offset:" { start = base + strtonum($2) }
		$1 == "Size:" { size = strtonum($2); flags = 0 }
		$2 == "Yes" { flags += $1 == "HasReturn:" ? 1 : $1 == "HasTailCall:" ? 2 : $1 == "IsEHPad:" ? 4 : 0 }
		$2 == "Yes" { flags += $1 == "CanFallThrough:" ? 8 : $1 == "HasIndirectBranch:" ? 16 : 0 }
		$1 == "}" && size != "" { print id++, start, size, flags; size = "" }' >want
	[ -s want ]
	print-block-map "$1" | same_as want
}

# build RELEASE FILE SOURCE OPTION...
build() {
	"/usr/lib/llvm-$1/bin/clang++" -O2 -ffunction-sections -fuse-ld=/usr/lib/llvm-22/bin/ld.lld -Wl,--build-id \
		-o "$2" "${@:4}" -x "$([[ $3 == *.c ]] && echo c || echo c++)" "$PROGRAMS/$3"
}

map_option() {
	if (($1 < 20)); then echo -fbasic-block-sections=labels; else echo -fbasic-block-address-map; fi
}

@test "the maps of clang 14, 16, 19 and 22 are read as llvm-readobj reads them" {
	for release in 14 16 19 22; do
		for source in exceptions.cpp interpreter.c; do
			build $release app $source "$(map_option $release)"
			same_map app "/usr/lib/llvm-$((release < 19 ? 16 : 22))/bin/llvm-readobj"
		done
	done
}

@test "and so are those with estimates, hashes and several ranges, and those for AArch64" {
	for options in '-mllvm -pgo-analysis-map=all' '-mllvm -pgo-analysis-map=br-prob -mllvm -emit-bb-hash' \
		'-fbasic-block-sections=all -mllvm -pgo-analysis-map=bb-freq'; do
		# shellcheck disable=SC2086 # several words
		build 22 app exceptions.cpp -fbasic-block-address-map $options
		same_map app llvm-readobj
	done
	clang --target=aarch64-linux-gnu -O2 -fbasic-block-address-map -fuse-ld=lld -o app "$PROGRAMS/interpreter.c"
	same_map app llvm-readobj
}

@test "and versions 3 and 4, and counts from after the link, as yaml2obj writes them" {
	for variant in '3 0x27' '4 0x67' '5 0xe7'; do
		read -r version features <<<"$variant"
		hash=$( ((features & 0x40)) && echo ', Hash: 0x1122334455667788' || true)
		late=$( ((features & 0x80)) && echo 300 || true)
		entry="{ Version: $version, Feature: $features, BBRanges: [ { BaseAddress: 0x1000, BBEntries: [
			{ ID: 9, AddressOffset: 0, Size: 200, Metadata: 8, CallsiteEndOffsets: [5, 130]$hash },
			{ ID: 300, AddressOffset: 3, Size: 1, Metadata: 1$hash } ] } ] }"
		block="{ BBFreq: 999${late:+, PostLinkBBFreq: $late}, Successors: [ { ID: 300, BrProb: 5${late:+, PostLinkBrFreq: $late} } ] }"
		estimates="{ FuncEntryCount: 1000, PGOBBEntries: [ $block, $block ] }"
		printf '%s\n' '--- !ELF' 'FileHeader: { Class: ELFCLASS64, Data: ELFDATA2LSB, Type: ET_EXEC }' \
			"Sections: [ { Name: .llvm_bb_addr_map, Type: SHT_LLVM_BB_ADDR_MAP, Entries: [ $entry, $entry ]," \
			" PGOAnalyses: [ $estimates, $estimates ] } ]" | tr '\t' ' ' | yaml2obj -o app
		same_map app llvm-readobj 2>errors
	done
}

# rebuild RELEASE SOURCE OPTION...: records app, and builds app.fast from our lists.
rebuild() {
	build "$1" app "$2" "$(map_option "$1")" "${@:3}"
	pa-record -q -o perf.data -- ./app >want.txt
	pa-emit -b app -f propeller -o cc.txt perf.data
	pa-emit -b app -f propeller-order -o ld.txt perf.data
	build "$1" app.fast "$2" -fbasic-block-sections=list=cc.txt -Wl,--symbol-ordering-file=ld.txt "${@:3}" 2>said.txt
	./app.fast | same_as want.txt
}

# in_order PROGRAM LIST: those of the names that the program has lie in that order. Aliases tie.
in_order() {
	nm "$1" | awk 'NR == FNR { at[$3] = $1 ""; next }
		$1 in at { found++; if (at[$1] < last) { print $1 " is out of order"; bad = 1 }; last = at[$1] }
		END { exit bad || found < 2 }' - "$2"
}

@test "each clang takes its list, splits the cold blocks off, and the program does the same" {
	for release in 14 16 19 22; do
		rebuild $release ledger.cpp
		[ ! -s said.txt ] || { cat said.txt && false; }
		nm app.fast | has_line '\.cold$'
		in_order app.fast <(grep -E '^(main|_Z)[^.]*$' ld.txt) # the start-up code is one section
	done
}

@test "clang 22 puts the blocks in the order of their clusters" {
	rebuild 22 ledger.cpp -fbasic-block-address-map
	llvm-readobj --bb-addr-map app.fast | awk '$1 == "Name:" { if (ids) print ids; ids = $2; ranges = 0 }
		$1 == "Base" { ranges++ } $1 == "ID:" && ranges == 1 { ids = ids " " $2 } END { print ids }' >got
	awk '$1 == "f" { name = $2 } /^c/ { print name, substr($0, 2) }' cc.txt >clusters
	awk 'NF > 5' clusters | has_line .
	run -1 grep -vxFf got clusters
}

@test "static functions of one name are told apart by their files, or left alone" {
	for unit in one two; do
		printf '%s\n' '__attribute__((noinline)) static int work(int n) {' \
			'	if (n < 0) __builtin_printf("never %d\n", n);' '	return n + 1;' '}' \
			"int $unit(int n) { return work(n); }" >$unit.c
	done
	echo 'int one(int); int main(void) { int n = 0; while (n < 200000000) n = one(n); }' >main.c
	compile=(clang -O2 -ffunction-sections -fuse-ld=lld main.c ./one.c two.c)
	"${compile[@]}" -g -fbasic-block-address-map -o app
	pa-record -q -o perf.data -- ./app
	pa-emit -q -b app -f propeller -o cc.txt perf.data
	grep -A1 '^m' cc.txt | sed 's|\./||' | diff - <(printf '%s\n' 'm one.c' 'f work')
	"${compile[@]}" -g -fbasic-block-sections=list=cc.txt -o app.fast
	[ "$(nm app.fast | grep -c 'work\.cold')" -eq 1 ]
	strip -g app
	ends_with 0 "leaving the blocks of 1 function alone, such as 'work'" pa-emit -b app -f propeller perf.data
	[[ $output != *work* ]]
}

@test "lld follows a plain order for GCC's code, from a timer too" {
	gcc -O2 -ffunction-sections -c "$PROGRAMS/collatz.c"
	clang -fuse-ld=lld -Wl,--build-id -o app collatz.o
	pa-record -q -o perf.data -- ./app >/dev/null
	for records in trace ip; do
		pa-emit -b app -f order --records $records -o order.txt perf.data
		clang -fuse-ld=lld -Wl,--symbol-ordering-file=order.txt -o app.fast collatz.o
		in_order app.fast <(grep -xFf <(nm collatz.o | awk '{ print $NF }') order.txt)
	done
}
