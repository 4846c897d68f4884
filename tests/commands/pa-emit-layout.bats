#!/usr/bin/env bats
# pa-emit's orders and Propeller's clusters. tests/peers/propeller.bats gives them to clang and lld.
# shellcheck disable=SC2154 # bats sets stderr
load ../common
load ../view
load ../programs

# mapped VERSION: builds programs/mapped.s as app, with its code at offset 0x1000.
mapped() {
	x86_64-linux-gnu-as --defsym "VERSION=$1" -o app.o "$PROGRAMS/mapped.s"
	x86_64-linux-gnu-ld -e main --build-id -z separate-code -z max-page-size=4096 -z noexecstack -o app app.o
}

# trips USUAL RARE: so many calls of main go each way.
trips() {
	profile app <<-END
		trace $1 0 - - - @@ 0x1000 0x1002
		trace $1 0 - @@ 0x1002 @@ 0x100a 0x100a
		trace $1 0 - @@ 0x100a @@ 0x1040 0x1040
		trace $1 0 - @@ 0x1040 @@ 0x100f 0x100f
		trace $2 0 - - - @@ 0x1000 0x1006
		trace $2 0 - @@ 0x1006 @@ 0x100f 0x100f
	END
}

@test "the usual way falls through, past a call and an empty block, and what never ran is split off" {
	for version in 2 3 4 5; do
		mapped $version
		trips 90 10 | pa-emit -b app -f propeller | diff - <(printf '%s\n' v1 'f also_main main' 'c0 5 3 4 7' 'f leaf' c0)
	done
	trips 10 90 | pa-emit -b app -f propeller | has_line -x 'c0 7 3 4 5'
	trips 90 0 | pa-emit -b app -f propeller | has_line -x 'c0 5 3 4'
	trips 90 10 | pa-emit -b app -f propeller-order |
		diff - <(printf '%s\n' also_main main leaf also_main.cold main.cold)
}

@test "one landing pad that ran keeps them all" {
	mapped 5
	{ trips 90 0 && echo 'trace 1 0 - - - @@ 0x1010 0x1010' | profile app; } | pa-emit -b app -f propeller |
		has_line -x 'c0 5 3 4 1 6'
}

@test "a run that passes a jump makes no edges" {
	mapped 5
	{ trips 90 0 && echo 'trace 500 0 none - - @@ 0x1004 0x100f' | profile app; } | pa-emit -b app -f propeller |
		has_line -x 'c0 5 3 4'
}

@test "an older clang gets its own syntax, and positions for ids" {
	mapped 1
	trips 90 10 | pa-emit -b app -f propeller | diff - <(printf '%s\n' '!also_main/main' '!!0 3 4 5 1' '!leaf' '!!0')
	mapped 2
	echo 'Debian clang version 17.0.6' >comment
	x86_64-linux-gnu-objcopy --add-section .comment=comment app
	trips 90 10 | pa-emit -b app -f propeller | has_line -xF '!!0 5 3 4 7'
}

@test "no map, an unknown one, a damaged one and one of other code are refused with the cause" {
	mapped 6
	refuses 'has version 6, and we know those up to 5' pa-emit -b app -f propeller <(trips 9 1)
	mapped 5
	refuses 'the profile has no branches' pa-emit -b app -f propeller <(echo 'ip 1 @@ 0x1000' | profile app)
	refuses 'end inside a block' pa-emit -b app -f propeller <(echo 'trace 9 0 - @@ 0x1002 @@ 0x1006 -' | profile app)
	x86_64-linux-gnu-objcopy --dump-section .llvm_bb_addr_map=map app
	head -c -2 map >short
	x86_64-linux-gnu-objcopy --update-section .llvm_bb_addr_map=short app
	refuses 'map is damaged' pa-emit -b app -f propeller <(trips 9 1)
	printf '\5\0\1' >novel
	x86_64-linux-gnu-objcopy --update-section .llvm_bb_addr_map=novel app
	refuses 'features that we do not know: 0x100' pa-emit -b app -f propeller <(trips 9 1)
	make_app
	refuses 'build it with clang'"'"'s -fbasic-block-address-map' pa-emit -b app -f propeller-order trace.txt
}

@test "create_llvm_prof runs the kernel's command line" {
	mapped 5
	trips 90 10 >app.pa
	echo app.pa >list
	"$PA_BUILD/compat/create_llvm_prof" --binary=app --profile=@list --format=propeller \
		--propeller_output_module_name --out=cc_profile.txt --propeller_symorder=ld_profile.txt
	pa-emit -b app -f propeller app.pa | cmp cc_profile.txt
	pa-emit -b app -f propeller-order app.pa | cmp ld_profile.txt
	x86_64-linux-gnu-objcopy --remove-section .llvm_bb_addr_map app
	ends_with 1 'no basic-block address map' "$PA_BUILD/compat/create_llvm_prof" --binary=app \
		--profile=app.pa --format=propeller --out=cc --propeller_symorder=ld
	[[ ! -e cc && ! -e ld ]]
}

@test "on small graphs the layout is within 1% of the best, and large ones are laid out too" {
	check-layout small 500 | awk '{ exit $1 < 99 }'
	check-layout line 10000 | awk '{ exit $2 < 99 }'
	for shape in ladder random; do
		check-layout $shape 10000 | awk '{ exit $2 < 55 }'
	done
	check-layout switch 10000
}

# a is at 0x1000, and each of the rest 0x100 after the one before.
five_functions() {
	binary app a:256 b:256 c:256 d:256 local:e:256
}

@test "an order from plain samples or loads is by density, with only what ran" {
	binary app big:4096 small:16 idle:16 local:twin:16 local:twin:16 'odd name:16'
	printf 'ip %s @@ %s\n' 100 0x1000 10 0x2000 1 0x2020 2 0x2030 50 0x2040 | profile app >app.pa
	pa-emit -b app -f order --max-mismatch 100 app.pa | diff - <(printf '%s\n' small twin big)
	echo 'load 1 @@ 0x2010 0x4000' | profile app | pa-emit -b app -f order | diff - <(echo idle)
}

@test "a function follows its chief caller, by branches, contexts or call stacks" {
	five_functions
	profile app >traces.pa <<-'END'
		trace 90 0 - @@ 0x1310 @@ 0x1100 0x1180
		trace 10 0 - @@ 0x1010 @@ 0x1100 0x1180
		trace 50 0 none - - @@ 0x1300 0x1340
		trace 60 0 none - - @@ 0x1200 0x1240
		trace 20 0 none - - @@ 0x1000 0x1040
	END
	sed -E 's/^trace ([0-9]+) 0 none - - (.*)/context \1 range \2 -/
		s/^trace ([0-9]+) 0 - ([^ ]+) ([^ ]+) [^ ]+ ([^ ]+) (.*)/context \1 branch \2 \3 \4 -\ncontext \1 range \2 \4 \5 \3/' \
		traces.pa >contexts.pa
	printf 'stack %s - @@ %s\n' 180 0x1310,0x1100 20 0x1010,0x1100 50 0x1300 60 0x1200 20 0x1000 | profile app >stacks.pa
	for input in traces contexts stacks; do
		pa-emit -q -b app -f order --max-mismatch 100 $input.pa | xargs | diff - <(echo d b c a)
	done
	strip app
	refuses 'is stripped' pa-emit -b app -f order stacks.pa
}
