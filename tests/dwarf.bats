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
	nm calculator | sed -n 's/ T main$//p' | inline-stacks calculator | grep -q ' main$'
	nm calculator | sed -n 's/ T parse_sum$//p' >address
	refuses "parser.dwo' is missing or stale" inline-stacks calculator <address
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
