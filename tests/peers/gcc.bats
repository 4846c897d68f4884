#!/usr/bin/env bats
# What GCC believes after it has read -f afdo, against the odds that a program counts for itself.
load ../common
load ../compiler

# use_gcc VERSION: the system's, or the one that `make check-peers` has fetched.
use_gcc() {
	CXX=$PA_BUILD/gcc-$1/bin/x86_64-conda-linux-gnu-g++
	[[ $(g++ -dumpversion) != "$1" ]] || CXX=g++
	command -v "$CXX" || skip "needs GCC $1"
}

# profile_odds OPTION...: builds and records programs/odds, and makes odds.afdo.
profile_odds() {
	"$CXX" -g "$@" -static-libstdc++ -static-libgcc -Wl,--build-id -o odds "$PROGRAMS"/odds/*.cpp
	./odds >truth
	pa-record -q --overhead 100 -o perf.data -- ./odds 3000000 >/dev/null
	pa-profgen --strict -b odds -f afdo -o odds.afdo perf.data
}

# believes_all_but CASES OPTION...: every other case is believed to within five points.
believes_all_but() {
	for unit in odds other; do
		"$CXX" -g "${@:2}" -Werror -fauto-profile=odds.afdo -fdump-ipa-afdo=$unit.dump \
			-S "$PROGRAMS/odds/$unit.cpp"
	done
	awk -f "$TESTS/peers/believed-odds.awk" truth odds.dump other.dump | tee believed
	[ "$(wc -l <believed)" -eq 20 ]
	[ "$(awk '$3 == "none" || ($2 - $3) ^ 2 > 25 { print $1 }' believed | xargs)" = "$1" ]
}

# Before version 3 the format has no files, so two static functions of one name share their counts.
NAMESAKES='near far'

@test "GCC 12 believes the true odds, at -O2 and -O3" {
	use_gcc 12
	for level in -O2 -O3; do
		profile_odds $level
		believes_all_but "$NAMESAKES" $level
	done
}

@test "GCC 15 believes the true odds, at -O2 and -O3" {
	use_gcc 15
	for level in -O2 -O3; do
		profile_odds $level
		believes_all_but "$NAMESAKES" $level
	done
}

@test "GCC 16 believes the true odds, at -O2 and -O3" {
	use_gcc 16
	profile_odds -O2
	believes_all_but '' -O2
	# It inlines both constructors early, and then seeks them by a name that it has dropped.
	profile_odds -O3
	believes_all_but 'constructor member' -O3
}

@test "GCC believes the true odds in a profile that was carried from a build with other code" {
	use_gcc 12
	profile_odds -O2 -fstack-protector-all -fno-reorder-blocks
	mv odds old
	"$CXX" -g -O2 -static-libstdc++ -static-libgcc -Wl,--build-id -o odds "$PROGRAMS"/odds/*.cpp
	pa-rebase --from old -b odds perf.data | pa-profgen --strict -b odds -f afdo -o odds.afdo
	believes_all_but "$NAMESAKES" -O2
}

@test "a profile serves each unit after link-time optimisation has inlined across them" {
	use_gcc 12
	profile_odds -O2 -flto
	run -1 grep inlined_across_units <(nm odds)
	believes_all_but "$NAMESAKES" -O2
}

@test "both of two functions that the linker folded get their counts" {
	use_gcc 12
	profile_odds -O2 -ffunction-sections -fuse-ld=gold -Wl,--icf=all
	[ "$(nm odds | awk '/used_twin/ { print $1 }' | uniq | wc -l)" -eq 1 ]
	believes_all_but "$NAMESAKES" -O2
	awk '/^unsigned int used_twin /, /^}/' odds.dump | grep -E 'goto.*\[(1[5-9]|2[0-4])\.'
	awk '/^unsigned int unused_twin /, /^}/' other.dump | grep -E 'goto.*\[(1[5-9]|2[0-4])\.'
}

@test "GCC 16 believes the trips of a loop that it had vectorised and unrolled" {
	use_gcc 16
	cat >scale.cpp <<-'END'
		unsigned numbers[4096];
		__attribute__((noipa)) void scale(unsigned count)
		{
			for (unsigned i = 0; i < count; i++)
				numbers[i] = numbers[i] * 3 + 1;
		}
		int main()
		{
			for (int round = 0; round < 40; round++)
				scale(400);
		}
	END
	"$CXX" -O3 -funroll-loops -g -o scale scale.cpp
	step-trace 1 ./scale | without_chains | pa-profgen -q -b scale -f afdo -o scale.afdo
	"$CXX" -O3 -g -fauto-profile=scale.afdo -fdump-ipa-afdo=dump -S scale.cpp
	trips=$(awk '/^void scale /, /^}/ { if ($2 == "2>") entry = $4 + 0; if ($1 == "<bb") count = $4 + 0
		if ($1 ~ /^numbers/) trips = count / entry } END { printf "%d", trips }' dump)
	echo "$trips trips"
	((trips > 320 && trips < 480))
}

@test "GCC 12 keeps the counts of plain samples, which have no calls to give head counts" {
	use_gcc 12
	profile_odds -O2
	pa-profgen -b odds -f afdo --records ip -o plain.afdo <(step-trace 1 ./odds 200 |
		awk '/^PERF/; after_blank { print " " $1 } { after_blank = !NF }')
	g++ -O2 -g -fauto-profile=plain.afdo -fdump-ipa-afdo=dump -S "$PROGRAMS/odds/odds.cpp"
	awk '/^unsigned int plain /, /^}/' dump | grep -E '<bb 2> \[count: [1-9]'
}

@test "version 1 is what AutoFDO's dump_gcov reads" {
	build_calculator gcc -no-pie
	step-trace 7 ./calculator | without_chains >flat.txt
	pa-profgen -q -b calculator -f afdo --gcov-version 1 -o old.afdo flat.txt
	address=$(nm calculator | sed -n 's/^0*\(.*\) T parse_sum$/\1/p')
	dump_gcov -gcov_version=1 old.afdo >dump
	grep -E "^parse_sum total:[1-9][0-9]* head:$(grep -o "/0x$address/" flat.txt | wc -l)\$" dump
}
