# A program with DWARF of its own making, so that every toolchain gives the same inline stacks and
# discriminators. `--defsym PROBES=1` adds pseudo probes; FLOW_SENSITIVE=1 adds LLVM's marker.
#
#  3 square(x)   inlined into leaf    20 walk(n)   recurses, then calls leaf    35 idle()   never runs
# 10 leaf(x)                          30 relay(x)  jumps to leaf                40 main()

	.macro function name, offset
	.org \offset, 0xcc
	.type \name, @function
\name:
	.endm

	.macro end name
.L\name\()_end:
	.size \name, . - \name
	.endm

	.macro line number, discriminator=0
	.loc 1 \number discriminator \discriminator
	.endm

	.file 1 "squares.c"
	.text
	.globl _start

	function _start, 0		# DWARF knows nothing of it
	xor %ebp, %ebp
	call main			# 1002
	xor %edi, %edi			# 1007
	mov $60, %eax
	syscall
	end _start

	function main, 0x20
	line 40
	push %rbp
	mov %rsp, %rbp			# 1021
	mov $30, %ebx			# 1024
	line 42, 2			# base 1
.Lround:
	mov %ebx, %edi			# 1029
.Lmain_leaf:
	call leaf			# 102b
	line 43
	mov $3, %edi			# 1030
.Lmain_walk:
	call walk			# 1035
	line 44
	lea relay(%rip), %rax		# 103a
	test $3, %bl			# 1041
	jnz .Lmain_any			# 1044
	line 39				# above the first line
.Lmain_choose:
	lea leaf(%rip), %rax		# 1046
	line 45
.Lmain_any:
	call *%rax			# 104d
	line 46
	test %eax, %eax			# 104f
	js main.cold			# 1051
	line 41, 192			# base 32
	dec %ebx			# 1053
	jnz .Lround			# 1055
	line 49
.Lmain_done:
	pop %rbp			# 1057
	ret				# 1058
	end main

	function leaf, 0x60
	line 10
	push %rbp
	mov %rsp, %rbp			# 1061
	line 11
	mov %edi, %eax			# 1064
	line 4, 9			# base 0, duplicated twice
.Lsquare:
	imul %eax, %eax			# 1066
	line 5
	and $0xff, %eax			# 1069
.Lsquare_end:
	line 13
	lock incl calls(%rip)		# 106e
	line 14
	pop %rbp			# 1075
	ret				# 1076
	end leaf

	function walk, 0x80
	line 20
	push %rbp
	mov %rsp, %rbp			# 1081
	line 21
	dec %edi			# 1084
	js .Lwalk_leaf			# 1086
	line 22
.Lwalk_walk:
	call walk			# 1088
	jmp .Lwalk_done			# 108d
	line 24
.Lwalk_leaf:
	call leaf			# 108f
	line 25
.Lwalk_done:
	inc %eax			# 1094
	pop %rbp			# 1096
	ret				# 1097
	end walk

	function relay, 0xa0
	line 31
	inc %edi
.Lrelay_leaf:
	jmp leaf			# 10a2
	end relay

	function idle, 0xb0
	line 36
	ret
	end idle

	function main.cold, 0xc0
	line 47
	ud2
	end main.cold

	.bss
calls:	.long 0
	.ifdef FLOW_SENSITIVE
	.data
	.type __llvm_fs_discriminator__, @object
__llvm_fs_discriminator__:
	.byte 1
	.endif

# Abbreviations: a number, a tag, whether there are children, then attributes with their forms.
	.section .debug_abbrev
	.uleb128 1, 0x11, 1, 0x03, 0x08, 0x10, 0x17, 0x11, 0x01, 0x12, 0x06, 0, 0	# the unit
	.uleb128 2, 0x2e, 1, 0x03, 0x08, 0x3b, 0x0b, 0x11, 0x01, 0x12, 0x06, 0, 0	# a function
	.uleb128 3, 0x2e, 0, 0x03, 0x08, 0x3b, 0x0b, 0x55, 0x17, 0, 0			# one in parts
	.uleb128 4, 0x2e, 0, 0x03, 0x08, 0x3b, 0x0b, 0, 0				# an inline one
	.uleb128 5, 0x1d, 0, 0x31, 0x13, 0x11, 0x01, 0x12, 0x06, 0x59, 0x0b, 0x2136, 0x0b, 0, 0
	.byte 0

	.macro subprogram name, first_line
	.byte 2
	.asciz "\name"
	.byte \first_line
	.quad \name
	.long .L\name\()_end - \name
	.endm

	.section .debug_info
.Lunit:	.long .Lunit_end - . - 4
	.short 4
	.long 0
	.byte 8, 1
	.asciz "squares.c"
	.long 0
	.quad main
	.long .Lmain.cold_end - main
.Labstract_square:
	.byte 4
	.asciz "square"
	.byte 3
	.byte 3
	.asciz "main"
	.byte 40
	.long 0
	subprogram leaf, 10
	.byte 5
	.long .Labstract_square - .Lunit
	.quad .Lsquare
	.long .Lsquare_end - .Lsquare
	.byte 12, 4			# called on line 12, with base discriminator 2
	.byte 0
	subprogram walk, 20
	.byte 0
	subprogram relay, 30
	.byte 0
	subprogram idle, 35
	.byte 0, 0
.Lunit_end:

	.section .debug_ranges
	.quad 0, .Lmain_end - main, main.cold - main, .Lmain.cold_end - main, 0, 0

	.ifdef PROBES
	.macro describe name, guid, checksum
	.set .L\name\()_guid, \guid
	.section .pseudo_probe_desc
	.quad \guid, \checksum
	.byte 2f - 1f
1:	.ascii "\name"
2:
	.endm

	describe main, 0xdb956436e78dd5fa, 1001
	describe leaf, 0x66af14cc04ffb4ba, 1002
	describe square, 0xb30cec65c71ec02f, 1003
	describe walk, 0x355f01761563f946, 1004
	describe relay, 0x5a1ef1fcb87c7431, 1005

	.macro body name, probes, inlined=0
	.quad .L\name\()_guid
	.byte \probes, \inlined
	.endm

	.set BLOCK, 0
	.set INDIRECT_CALL, 1
	.set CALL, 2
	.macro probe index, type, address, previous
	.byte \index, 0x80 | \type
	.sleb128 \address - \previous
	.endm

	.section .pseudo_probe
	body main, 8
	probe 1, BLOCK, main, main
	probe 2, BLOCK, .Lround, main
	probe 6, CALL, .Lmain_leaf, .Lround
	probe 7, CALL, .Lmain_walk, .Lmain_leaf
	probe 3, BLOCK, .Lmain_choose, .Lmain_walk
	probe 8, INDIRECT_CALL, .Lmain_any, .Lmain_choose
	probe 4, BLOCK, main.cold, .Lmain_any
	probe 5, BLOCK, .Lmain_done, main.cold
	body leaf, 1, 1
	probe 1, BLOCK, leaf, leaf
	.byte 2
	body square, 1
	probe 1, BLOCK, .Lsquare, leaf
	body walk, 6
	probe 1, BLOCK, walk, walk
	probe 2, BLOCK, .Lwalk_walk, walk
	probe 5, CALL, .Lwalk_walk, .Lwalk_walk
	probe 3, BLOCK, .Lwalk_leaf, .Lwalk_walk
	probe 6, CALL, .Lwalk_leaf, .Lwalk_leaf
	probe 4, BLOCK, .Lwalk_done, .Lwalk_leaf
	body relay, 2
	probe 1, BLOCK, relay, relay
	probe 2, CALL, .Lrelay_leaf, relay
	.endif
