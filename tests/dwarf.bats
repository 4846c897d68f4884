#!/usr/bin/env bats
# The DWARF index against binutils, on what gcc writes.
load common
load compiler

addresses() {
	objdump -d --no-show-raw-insn -j .text "$1" | sed -nE 's/^ +([0-9a-f]+):\t.*/\1/p'
}

# stacks FILE: the inline stack of each instruction, without the addresses.
stacks() {
	addresses "$1" | inline-stacks "$1" | cut -d' ' -f2-
}

@test "every instruction has the file, line, discriminator and inlined calls that addr2line gives" {
	build_calculator gcc -gdwarf-4
	addresses calculator | inline-stacks calculator >got
	cut -d' ' -f1 got | addr2line -aif -e calculator | awk '
		/^0x/ { sub(/^0x0*/, ""); printf "%s%s", (NR > 1 ? " " name "\n" : ""), $0; n = 0; next }
		n++ % 2 == 0 { callee = name; name = $0; next }
		n == 2 { printf " %s.%d", $1, $3; next }
		{ sub(/.*:/, "", $1); printf " %s %s", callee, $1 }
		END { print " " name }' | diff -u - got
	grep -q 'calculator.h:[0-9.]* accept [0-9]* parse_product [0-9]* parse_sum$' got
}

@test "every form of DWARF gives the same stacks" {
	build_calculator gcc -gdwarf-4
	stacks calculator >want
	[ "$(wc -l <want)" -gt 200 ]
	for flags in -gdwarf-3 -gdwarf-5 '-gdwarf-5 -gdwarf64' -gz '-gsplit-dwarf -gdwarf-4' \
		'-gsplit-dwarf -gdwarf-5'; do
		# shellcheck disable=SC2086 # several flags
		build_calculator gcc $flags
		stacks calculator | diff -u want -
	done
}

@test "a missing .dwo file is named, if its unit is asked about" {
	build_calculator gcc -gsplit-dwarf
	rm ./*parser.dwo
	nm calculator | sed -n 's/ T main$//p' | inline-stacks calculator | has_line ' main$'
	nm calculator | sed -n 's/ T parse_sum$//p' >address
	refuses "parser.dwo' is missing" inline-stacks calculator <address
	cp ./*main.dwo calculator-parser.dwo
	refuses "parser.dwo' is stale" inline-stacks calculator <address
}

# remember_stacks [OPTION...]: builds ./calculator, and notes what its DWARF says in `want`.
remember_stacks() {
	build_calculator gcc "$@"
	stacks calculator >want
	[ "$(wc -l <want)" -gt 200 ]
}

@test "sections compressed in any way are read, in .dwo files too" {
	for method in zlib zlib-gnu zstd; do
		remember_stacks -gsplit-dwarf
		for file in calculator ./*.dwo; do
			objcopy --compress-debug-sections="$method" "$file"
		done
		readelf -SW calculator-parser.dwo | has_line -E 'zdebug_info|debug_info.* CE '
		stacks calculator | diff -u want -
	done
}

@test "split DWARF is found beside a binary that has moved, and in a package" {
	mkdir built
	(cd built && remember_stacks -gsplit-dwarf -gdwarf-4)
	mv built/* .
	stacks calculator | diff -u want -
	dwp -o calculator.dwp ./*.dwo
	rm ./*.dwo
	stacks calculator | diff -u want -
	pa-profgen -q -b calculator -o want.prof <(samples_everywhere calculator)
	mv calculator.dwp elsewhere
	refuses 'name a package of them with --dwp' pa-profgen -b calculator <(samples_everywhere calculator)
	gives_the_profile --dwp elsewhere
	head -c 20 /dev/zero | tr '\0' '\1' >index
	objcopy --update-section .debug_cu_index=index elsewhere calculator.dwp
	refuses 'calculator.dwp: its section .debug_cu_index' stacks calculator
}

# samples_everywhere FILE: a profile with a plain sample on each instruction.
samples_everywhere() {
	echo 'module any@000000000001 - vaddr -'
	addresses "$1" | sed 's/^/ip 3 any@000000000001 0x/'
}

# share_dwarf NAME [DWZ-OPTION...]: moves what ./calculator shares with its twin into ./shared,
# which it then knows as NAME.
share_dwarf() {
	remember_stacks
	pa-profgen -q -b calculator -o want.prof <(samples_everywhere calculator)
	cp calculator twin
	dwz "${@:2}" -m shared -M "$1" calculator twin
}

gives_the_profile() {
	pa-profgen -q -b calculator "$@" <(samples_everywhere calculator) | diff -u want.prof -
}

@test "a dwz file of either kind is found by its path, under --symfs and in a debug folder" {
	for kind in --quiet --dwarf-5; do
		share_dwarf /usr/lib/debug/.dwz/demo.debug "$kind"
		refuses "its dwz file '/usr/lib/debug/.dwz/demo.debug' is missing" \
			pa-profgen -b calculator <(samples_everywhere calculator)
		install -D shared root/usr/lib/debug/.dwz/demo.debug
		gives_the_profile --symfs root
		gives_the_profile --buildid-dir root/usr/lib/debug
		share_dwarf shared "$kind"
		gives_the_profile
	done
}

@test "a dwz file is found by its build id, and one of another build is refused" {
	share_dwarf shared
	id=$(build_id shared)
	install -D shared "store/.build-id/${id:0:2}/${id:2}.debug"
	cp twin shared
	refuses "shared' is stale" pa-profgen -b calculator <(samples_everywhere calculator)
	gives_the_profile --buildid-dir store
}

@test "a section that is missing, cut or does not decompress is named" {
	remember_stacks
	mv calculator whole
	for section in line abbrev str rnglists; do
		objcopy --remove-section ".debug_$section" whole calculator
		refuses ".debug_$section" stacks calculator
		objcopy --dump-section ".debug_$section=bytes" whole unused
		truncate -s 17 bytes
		objcopy --update-section ".debug_$section=bytes" whole calculator
		refuses ".debug_$section" stacks calculator
	done
	for method in zlib zstd; do
		objcopy --compress-debug-sections="$method" whole calculator
		offset=$(readelf -SW calculator | sed -nE 's/.* \.debug_line +[A-Z]+ +[0-9a-f]+ ([0-9a-f]+) .*/\1/p')
		printf 'damage' | dd of=calculator bs=1 seek=$((0x$offset + 24)) conv=notrunc status=none
		refuses '.debug_line is damaged: it does not decompress' stacks calculator
	done
}

# spoil OFFSET BYTES: makes ./calculator from ./whole, with BYTES at OFFSET in .debug_info.
spoil() {
	objcopy --dump-section .debug_info=bytes whole unused
	printf %b "$2" | dd of=bytes bs=1 seek="$1" conv=notrunc status=none
	objcopy --update-section .debug_info=bytes whole calculator
}

# offset_of TAG ATTRIBUTE: where the first such attribute lies in .debug_info of ./whole.
offset_of() {
	readelf --debug-dump=info whole |
		awk -v tag="(DW_TAG_$1)" -v name="DW_AT_$2" '/Abbrev Number/ { inside = $NF == tag }
			inside && index($2, name) == 1 && !found++ { gsub(/[<>]/, "", $1); print "0x" $1 }'
}

@test "a damaged unit, entry or reference is refused with its cause" {
	remember_stacks -gdwarf-4
	mv calculator whole
	spoil 0 '\xff\xff\xff\x7f'
	refuses 'a unit is cut short' stacks calculator
	spoil 4 '\x09'
	refuses 'version is not 2 to 5' stacks calculator
	spoil 9 '\x7f'
	refuses '.debug_abbrev: a unit' stacks calculator
	spoil 10 '\x03'
	refuses 'neither 4 bytes nor 8' stacks calculator
	spoil 11 '\xff\x7f'
	refuses 'does not match any abbreviation' stacks calculator
	spoil $(($(offset_of inlined_subroutine abstract_origin))) '\xff\xff\xff\x7f'
	refuses 'a reference leads to no entry' stacks calculator
}

@test "a type whose sibling lies behind it or past the end is walked instead" {
	remember_stacks
	mv calculator whole
	for sibling in '\x01\x00\x00\x00' '\xff\xff\xff\x7f'; do
		spoil $(($(offset_of structure_type sibling))) "$sibling"
		stacks calculator | diff -u want -
	done
}

@test "a function that the linker discarded claims no address" {
	cat >unused.c <<-EOF
		volatile int sink;
		void unused(void) { $(printf 'sink++; %.0s' {1..2000}) }
		int main(void) { return 0; }
	EOF
	gcc -O1 -g -ffunction-sections -Wl,--gc-sections -o program unused.c
	[ "$(stacks program | sort -u)" = "$PWD/unused.c:3.0 main" ]
}

@test "a discriminator may have all 32 bits" {
	sed 's/line 42, 2\b/line 42, 4026531841/' "$PROGRAMS/squares.s" >squares.s
	x86_64-linux-gnu-as -o squares.o squares.s
	x86_64-linux-gnu-ld --defsym base=0 -T "$PROGRAMS/layout.ld" -o squares squares.o
	[ "$(inline-stacks squares <<<1029)" = '1029 squares.c:42.4026531841 main' ]
}
