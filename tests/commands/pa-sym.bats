#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016 # bats sets stderr; the quoted $ are awk's
load ../common
load ../view

# What follows the lone # of each record.
names() {
	pa-sym "$@" | sed -n 's/.* # //p'
}

sample() {
	binary app main:64 work:64 '.data\n.globl table\ntable: .skip 64\n.size table, 64'
	profile app >app.pa <<-E
		trace 5 1 call @@ 0x00001010 @@ 0x00001040 0x00001048
		trace 3 2 call @@ 0x00001010 @@ 0x00001040 0x00001060
		trace 9 0 ret @@ 0x00001060 - - -
		trace 4 0 none - - @@ 0x00001040 0x00001048
	E
}

@test "each address of a trace gets one column, and - stands for none" {
	sample
	names app.pa | sort >got
	same_as got <<-E
		- work+0x0 work+0x8
		main+0x10 work+0x0 work+0x20
		main+0x10 work+0x0 work+0x8
		work+0x20 - -
	E
}

@test "a plain sample gets one name, and a load the name of its data too" {
	sample
	data=$((0x$(nm app | awk '$3 == "table" { print $1 }') - 0x400000))
	printf 'ip 2 @@ 0x00001044\nload 1 @@ 0x00001004 0x%08x\nload 1 @@ 0x00001008 0x00009000\n' \
		$((data + 8)) | profile app | names >got
	same_as got <<-E
		work+0x4
		main+0x4 table+0x8
		main+0x8 [app]+0x9000
	E
}

@test "a context's callers are one column" {
	sample
	profile app <<<'context 3 range @@ 0x00001040 0x00001048 0x00001010,0x00001050' | names >got
	same_as got <<<'work+0x0 work+0x8 main+0x10;work+0x10'
}

@test "the output is the same profile, for pa-sym too" {
	sample
	pa-sym --vaddr -o named.pa app.pa
	pa-merge -o want.pa app.pa
	pa-merge named.pa | same_as want.pa
	pa-sym --vaddr named.pa | same_as named.pa
}

@test "--vaddr and --lines agree with nm and addr2line" {
	printf 'int twice(int n)\n{\n\treturn 2 * n;\n}\nint main(void)\n{\n\treturn 0;\n}\n' >'a b.c'
	gcc -g -no-pie -Wl,--build-id,-Ttext-segment=0x400000 -o app 'a b.c'
	address=$((0x$(nm app | awk '$3 == "main" { print $1 }') + 4))
	printf 'ip 1 @@ 0x%08x\n' $((address - 0x400000)) | profile app | names --vaddr --lines >got
	line=$(addr2line -e app "$(printf %x $address)")
	printf 'main+0x4 0x%08x %s\n' $address "${line// /\\x20}" | same_as got
}

@test "--lines says so when no file has DWARF" {
	sample
	ends_with 0 'build with -g' pa-sym --lines app.pa
}

@test "--branches sums over runs, and --ranges over branches" {
	sample
	pa-sym --branches app.pa >got
	same_as got <<-E
		9 0 work+0x20 -
		8 3 main+0x10 work+0x0
	E
	pa-sym --ranges --vaddr app.pa >got
	same_as got <<-E
		9 9 work+0x0 work+0x8 0x00401040 0x00401048
		3 33 work+0x0 work+0x20 0x00401040 0x00401060
	E
	ends_with 2 'exclude each other' pa-sym --ranges --branches app.pa
}

@test "a table with nothing to show is an error" {
	sample
	profile app <<<'ip 2 @@ 0x00001044' >ip.pa
	refuses 'no branches' pa-sym --branches ip.pa
	refuses 'no ranges' pa-sym --ranges ip.pa
}

@test "--demangle does C++ and both of Rust's manglings, in one field each" {
	binary app _ZN4demo4sortEPKcm:16 _ZN4demo4sortEPKcm.cold:16 _Z1fISt6vectorIiSaIiEEEvT_:16 \
		'_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE.llvm.7':16 \
		_RNvCs1234_7mycrate4main:16 _Znot_mangled:16
	printf 'ip 1 @@ 0x000010%d0\n' 0 1 2 3 4 5 | profile app | names --demangle >got
	same_as got <<-'E'
		demo::sort(char\x20const*,unsigned\x20long)+0x0
		demo::sort(char\x20const*,unsigned\x20long).cold+0x0
		f<std::vector<int,std::allocator<int>>>(std::vector<int,std::allocator<int>>)+0x0
		core::ptr::drop_in_place<u8>.llvm.7+0x0
		mycrate::main+0x0
		_Znot_mangled+0x0
	E
}

@test "local functions of one name stay apart" {
	binary app local:helper:16 local:helper:16
	printf 'ip 1 @@ 0x000010%d0\n' 0 1 | profile app | names >got
	printf 'helper+0x0\nhelper/2+0x0\n' | same_as got
}

@test "of a function's aliases, the exported and plainest one is used" {
	binary app '.text\n.globl __alloc, alloc\n.irp name, __GI_alloc, __alloc, alloc
		.type \\name, %function\n\\name:\n.size \\name, 16\n.endr\n.skip 16'
	[ "$(profile app <<<'ip 1 @@ 0x00001000' | names)" = alloc+0x0 ]
}

@test "any symbol is one field, with no control bytes" {
	binary app "$HOSTILE:16"
	profile app <<<'ip 1 @@ 0x00001000' | pa-sym >got
	[ "$(awk '$1 == "ip" { print NF }' got)" -eq 6 ]
	grep -F '\x20]]>\x1b[31m+0x0' got
}

@test "-b can be repeated, and takes the --debug-binary after it" {
	binary app main:64
	binary lib helper:64
	{
		profile app /gone/app <<<'ip 1 @@ 0x00001001'
		profile lib /gone/lib <<<'ip 1 @@ 0x00001002'
	} >both.pa
	strip -o stripped lib
	names -b app -b stripped --debug-binary lib both.pa >got
	printf 'main+0x1\nhelper+0x2\n' | same_as got
	ends_with 2 'belongs to no -b' pa-sym --debug-binary lib both.pa
}

@test "-b finds its records when their module line is gone" {
	sample
	[ "$(grep ' ret ' app.pa | names -b app)" = 'work+0x20 - -' ]
}

@test "a -b that is another build, or that never ran, is an error" {
	sample
	binary app main:128
	refuses 'another build' pa-sym -b app app.pa
	binary lib helper:64
	refuses 'never mapped' pa-sym -b lib app.pa
}
