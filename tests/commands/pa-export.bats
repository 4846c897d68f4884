#!/usr/bin/env bats
# tests/peers/stacks.bats gives the results to flamegraph.pl, pprof and Go's compiler.
# shellcheck disable=SC2154 # bats sets stderr
load ../common
load ../view
load ../programs

@test "stacks of the same names are one line, demangled and in order" {
	binary app main:64 _ZN4demo4stepIiEEvT_:64 _ZN4demo4stepIiEEvT_i:64 local:leaf:16
	profile app >app.pa <<-'END'
		stack 3 - @@ 0x1010,0x1050,0x10c0
		stack 4 - @@ 0x1020,0x1090,0x10c8
		stack 1 - - - @@ 0x1010
		stack 0 - @@ 0x1010
		stack 2 cc1 @@ 0x1010 libc.so.6@0123456789ab 0x500 - -
	END
	pa-export -q app.pa | diff - <(
		printf '%s\n' '[unknown];main 1' 'cc1;main;[libc.so.6];[unknown] 2' 'main;demo::step<int>;leaf 7'
	)
	pa-export -q --short -f folded app.pa | has_line -xF 'main;demo::step<>;leaf 7'
}

@test "names stay text" {
	cat >app.pa <<-'END'
		module jit@0123456789ab - name [jit]
		symbol jit@0123456789ab 0x1 1 Ljava/lang/String;::length
		symbol jit@0123456789ab 0x2 1 two\x0alines \x1b[31m\xff
		symbol jit@0123456789ab 0x3 1 worker 12
		symbol jit@0123456789ab 0x4 1 RegExp:\x5cd+ caf\xc3\xa9
		stack 5 a;b jit@0123456789ab 0x1,0x2,0x4,0x3
	END
	pa-export app.pa | same_as <(
		printf '%s\n' 'a\x3bb;Ljava/lang/String\x3b::length;two\x0alines \x1b[31m\xff;RegExp:\x5cd+ café;worker\x2012 5'
	)
	pa-export -f pprof app.pa | gunzip >raw
	has_line -aF 'RegExp:\d+ café' <raw
	has_line -aF 'two\x0alines \x1b[31m\xff' <raw
	pa-sym app.pa | awk '$1 == "stack" { print split($NF, frames, ";") }' | diff - <(echo 4)
}

# A program whose calls are inlined two deep, with DWARF. Its offsets are its addresses.
build_inlined() {
	cat >app.c <<-'END'
		volatile int sink;
		__attribute__((noinline)) void leaf(void) { sink++; }
		static inline __attribute__((always_inline)) void inner(void) { leaf(); sink++; }
		static inline __attribute__((always_inline)) void outer(void) { inner(); sink++; }
		int main(void) { outer(); return 0; }
	END
	x86_64-linux-gnu-gcc -O2 -g -fPIE -pie -Wl,--build-id -o app app.c
	x86_64-linux-gnu-objdump -d app >code.txt
	leaf=0x$(awk '$2 == "<leaf>:" { print $1 }' code.txt)
	call=0x$(awk '/call.*<leaf>/ { print $1 }' code.txt | tr -d :)
}

@test "inlined calls are frames where there is DWARF, as addr2line has them" {
	build_inlined
	printf 'stack 9 - @@ 0x%x,%s\n' $((call + 4)) "$leaf" | profile app >app.pa
	want=$(x86_64-linux-gnu-addr2line -fie app "$call" | sed -n 'p; n' | tac | paste -sd ';')
	[ "$want" = 'main;outer;inner' ]
	pa-export app.pa | diff - <(echo "$want;leaf 9")
	pa-export --no-inline app.pa | diff - <(echo 'main;leaf 9')
	x86_64-linux-gnu-objcopy --remove-section .debug_abbrev app
	refuses '.debug_abbrev is missing; --no-inline does without DWARF' pa-export app.pa
}

@test "traces become calls, inlined ones too, and contexts become bytes" {
	build_inlined
	main=0x$(awk '$2 == "<main>:" { print $1 }' code.txt)
	profile app >calls.pa <<-END
		trace 6 0 - - - @@ $main $call
		trace 6 0 - @@ $call @@ $leaf -
	END
	pa-export calls.pa | diff - <(printf '%s\n' 'main;outer;inner 6' 'main;outer;inner;leaf 6')
	refuses 'no branch of the profile is a call' pa-export --no-inline <(grep -v "@.* $leaf" calls.pa)
	printf 'context 5 range @@ %s 0x%x %s\n' "$leaf" $((leaf + 6)) "$call" | profile app >contexts.pa
	pa-export contexts.pa | diff - <(echo 'main;outer;inner;leaf 35')
	echo "ip 2 @@ $call" | profile app >ips.pa
	pa-export ips.pa | diff - <(echo 'main;outer;inner 2')
	echo "stack 1 - @@ $leaf" | profile app | pa-export - ips.pa calls.pa | diff - <(echo 'leaf 1')
	refuses 'only loads' pa-export <(echo "load 2 @@ $leaf 0x4000" | profile app)
}

@test "a recording is folded into stacks, and every sample is in a line" {
	make_app
	samples=$(grep -c 'cycles:u' "$FIXTURES/app/chains.txt")
	pa-export -q -b app "$FIXTURES/app/chains.txt" >folded.txt
	[ "$(awk '{ sum += $NF } END { print sum }' folded.txt)" -eq "$samples" ]
	pa-stack "$FIXTURES/app/chains.txt" | pa-export -q -b app | cmp folded.txt
	has_line '^_start;main;scan;classify ' <folded.txt
}

@test "pprof's file is refused for other code, for a terminal, and past its counts" {
	make_app
	echo 'stack 1 - @@ 0x1004,0x101e' | profile app >inside.pa
	ends_with 0 'fall inside an instruction' pa-export inside.pa
	refuses --max-mismatch pa-export -f pprof -o app.pprof inside.pa
	[ ! -e app.pprof ]
	pa-export -q -f pprof --max-mismatch 100 inside.pa | gunzip -t
	run on_terminal 'pa-export -f pprof inside.pa'
	[[ $status -eq 2 && $output == *'not for a terminal'* ]]
	refuses 'that pprof reads' pa-export -f pprof <(echo 'stack 9223372036854775808 - @@ 0x1010' | profile app)
}
