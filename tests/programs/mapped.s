# Blocks with a basic-block address map as clang writes it, in the VERSION that --defsym gives.
# The ids are not in address order. Labels are at fixed offsets, so that tests can name them.
	.macro	function name, at
	.org	\at, 0xcc
	.type	\name, @function
\name:
	.endm

	.macro	map name, blocks
	.byte	VERSION, 0
	.if	VERSION >= 5
	.byte	0
	.endif
	.quad	\name
	.uleb128 \blocks
	.set	last_end, \name
	.endm

	# Flags: 1 returns, 4 is a landing pad, 8 can fall through.
	.macro	block id, start, end, flags
	.if	VERSION >= 2
	.uleb128 \id
	.endif
	.uleb128 \start - last_end, \end - \start, \flags
	.set	last_end, \end
	.endm

	.text
	.globl	main, also_main, leaf, unused
	function main, 0
	.type	also_main, @function
also_main:
	test	%edi, %edi		# 0x00
	jne	.Lusual			# 0x02
.Lrare:
	inc	%eax			# 0x04
	jmp	.Lempty			# 0x06
.Lnever:
	ud2				# 0x08
.Lusual:
	call	leaf			# 0x0a
.Lempty:
.Ljoin:
	ret				# 0x0f
.Lpad:
	jmp	.Ljoin			# 0x10
.Lother_pad:
	ud2				# 0x12
.Lmain_end:
	.size	main, . - main
	.size	also_main, . - main

	function unused, 0x20
	ret
.Lunused_end:
	.size	unused, . - unused

	function leaf, 0x40
	ret				# 0x40
.Lleaf_end:
	.size	leaf, . - leaf

	.section .llvm_bb_addr_map, "", @0x6fff4c0a
	map	main, 8
	block	0, main, .Lrare, 8
	block	7, .Lrare, .Lnever, 0
	block	2, .Lnever, .Lusual, 0
	block	5, .Lusual, .Lempty, 8
	block	3, .Lempty, .Ljoin, 8
	block	4, .Ljoin, .Lpad, 1
	block	1, .Lpad, .Lother_pad, 4
	block	6, .Lother_pad, .Lmain_end, 4
	map	unused, 1
	block	0, unused, .Lunused_end, 1
	map	leaf, 1
	block	0, leaf, .Lleaf_end, 1
