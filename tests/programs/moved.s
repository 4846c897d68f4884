# What BOLT might make of a function, with the note that leads back. It is never run. Originally:
#
#   work:  +0 test | +2 je +b | +4 call leaf | +9 inc | +b dec | +d ret

	.macro function name
	.p2align 4, 0xcc
	.type \name, @function
\name:
	.endm

	.file "work.c"
	.text
	.globl _start, leaf

	function _start			# 0x1000
	call work
	hlt
	.size _start, . - _start

	function work			# 0x1010
	test %eax, %eax
	jne work.cold.0
1:	dec %eax
	ret
	.size work, . - work

	function work.cold.0		# 0x1020
	call leaf
	inc %eax
	jmp 1b
	.size work.cold.0, . - work.cold.0

	function leaf			# 0x1030
	ret
	.size leaf, . - leaf

	.macro block
	.quad 0				# its hash
	.uleb128 1			# its index
	.endm

	.section .note.bolt_bat, "", @note
	.long 5, 2f - 1f, 1
	.asciz "BOLT"
	.p2align 2
1:	.uleb128 1			# hot functions
	.uleb128 0x1010
	.quad 0				# its hash
	.uleb128 4, 0			# blocks, secondary entries
	.uleb128 4, 2			# entries, of which two are in place
	.byte 0b10
	.uleb128 0			# +0
	block
	.uleb128 2			# +2, a branch
	.uleb128 2			# +4 was +b
	.sleb128 2 * 0xb - (2 * 2 + 1)
	block
	.uleb128 2			# +6 was +d, a branch
	.sleb128 2 * 0xd + 1 - 2 * 0xb

	.uleb128 1			# cold parts
	.uleb128 0x1020 - 0x1016
	.uleb128 0, 4			# its parent, and that it starts at what was +4
	.uleb128 2, 2
	.byte 0
	.uleb128 0			# +0
	block
	.uleb128 5			# +5
	block
2:	.p2align 2
