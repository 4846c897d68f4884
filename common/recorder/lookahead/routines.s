# What translated code calls. sandbox.c includes this file, after setting the names in capitals from
# struct sandbox, and copies it to the start of the sandbox's code.
#
# Unless it says otherwise, a routine keeps the flags and every register but rsi.

	.pushsection .rodata
	.balign	64
	.globl	sandbox_routines_image
	.hidden	sandbox_routines_image
sandbox_routines_image:
.Lstart:
	.set	.Lbox, .Lstart - CODE

# struct routines
	.irp	name, enter, leave, abandon, push, pop, branch, go_to
	.long	.L\name - .Lstart
	.endr
	.irp	size, 1, 2, 4, 8, 16, 32, 64
	.long	.Lread\size - .Lstart
	.endr
	.irp	size, 1, 2, 4, 8, 16, 32, 64
	.long	.Lwrite\size - .Lstart
	.endr
	.long	.Lend - .Lstart

# Frees rax and rdx, and keeps the flags in rax: popf would take five times as long.
	.macro	borrow
	push	%rax
	push	%rdx
	lahf
	seto	%al
	.endm

	.macro	give_back
	add	$0x7f, %al		# overflows if al is 1
	sahf
	pop	%rdx
	pop	%rax
	.endm

# Points rdx at the slot for the address in rsi.
	.macro	find_tlb_slot tlb
	mov	%esi, %edx
	shr	$(PAGE_SHIFT - 4), %edx
	and	$((TLB_SLOTS - 1) << 4), %edx
	add	.Lbox+\tlb(%rip), %rdx
	.endm

	.macro	each_gpr action
	.set	.Lnumber, 0
	.irp	gpr, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
	.ifnc	\gpr, rsp
	\action	\gpr, .Lnumber
	.endif
	.set	.Lnumber, .Lnumber + 1
	.endr
	.endm

	.macro	load_gpr gpr, number
	mov	.Lbox+GPR+8*\number(%rip), %\gpr
	.endm

	.macro	store_gpr gpr, number
	mov	%\gpr, .Lbox+GPR+8*\number(%rip)
	.endm

	.macro	move_vectors instruction, area
	mov	.Lbox+XSAVE_FEATURES(%rip), %eax
	xor	%edx, %edx
	\instruction .Lbox+\area(%rip)
	.endm

# enter: called from C. Loads the copy's registers, and returns on the sandbox's own stack.
.Lenter:
	.irp	gpr, rbx, rbp, r12, r13, r14, r15
	push	%\gpr
	.endr
	mov	%rsp, .Lbox+HOST_RSP(%rip)
	mov	.Lbox+OWN_RSP(%rip), %rsp
	move_vectors xrstor64, XSAVE
	mov	.Lbox+FLAGS(%rip), %eax
	and	$0x8d5, %eax		# only the arithmetic flags: no traps, no alignment checks
	push	%rax
	popf
	each_gpr load_gpr
	ret

# leave: the reverse, so that the next enter returns to this one's caller.
.Lleave:
	each_gpr store_gpr
	pushf
	popq	.Lbox+FLAGS(%rip)
	move_vectors xsave64, XSAVE
	mov	%rsp, .Lbox+OWN_RSP(%rip)
# abandon: returns to C, and saves nothing.
.Labandon:
	mov	.Lbox+HOST_RSP(%rip), %rsp
	move_vectors xrstor64, BLANK_XSAVE
	.irp	gpr, r15, r14, r13, r12, rbp, rbx
	pop	%\gpr
	.endr
	ret

# readN, writeN: turn the address in rsi into a pointer to the copy of the N bytes there.
	.macro	access name, size, tlb, reason
	.balign	64
.L\name\size:
	borrow
	find_tlb_slot \tlb
	sub	(%rdx), %rsi
	cmp	$((1 << PAGE_SHIFT) - \size), %rsi
	ja	1f			# another page, or it runs over this one's end
	add	8(%rdx), %rsi
	give_back
	ret
1:	add	(%rdx), %rsi
	give_back
	movl	$(\reason | \size << 16), .Lbox+EXIT(%rip)
	jmp	.Lleave
	.endm

	.irp	bytes, 1, 2, 4, 8, 16, 32, 64
	access	read, \bytes, READ_TLB, EXIT_READ
	access	write, \bytes, WRITE_TLB, EXIT_WRITE
	.endr

# push: pushes rsi on the copy's stack.
	.balign	64
.Lpush:
	push	%rsi
	mov	.Lbox+GPR+8*4(%rip), %rsi
	lea	-8(%rsi), %rsi
	mov	%rsi, .Lbox+GPR+8*4(%rip)
	call	.Lwrite8
	popq	(%rsi)
	ret

# pop: pops the copy's stack into rsi.
	.balign	64
.Lpop:
	mov	.Lbox+GPR+8*4(%rip), %rsi
	lea	8(%rsi), %rsi
	mov	%rsi, .Lbox+GPR+8*4(%rip)
	lea	-8(%rsi), %rsi
	call	.Lread8
	mov	(%rsi), %rsi
	ret

# go_to: jumps to the translation of the address in rsi. The copy's rsi and rdi have been pushed.
.Lgo_to:
	borrow
	jmp	.Lfind_block

# branch: the same, and logs a branch. edi has its type, plus its offset in the page.
	.balign	64
.Lbranch:
	borrow
	mov	%rbp, .Lbox+FRAME(%rip)
	mov	.Lbox+LOG_NEXT(%rip), %rdx
	mov	%rsi, 8(%rdx)
	mov	%rdi, 16(%rdx)
	and	$((1 << PAGE_SHIFT) - 1), %edi
	sub	%rdi, 16(%rdx)
	add	.Lbox+PAGE(%rip), %rdi
	mov	%rdi, (%rdx)
	add	$24, %rdx
	mov	%rdx, .Lbox+LOG_NEXT(%rip)
	cmp	.Lbox+LOG_END(%rip), %rdx
	jae	.Llog_full
.Lfind_block:
	find_tlb_slot CODE_TLB
	mov	%rsi, %rdi
	and	$-(1 << PAGE_SHIFT), %rdi
	cmp	(%rdx), %rdi
	jne	.Lno_block
	mov	%rdi, .Lbox+PAGE(%rip)
	xor	%rsi, %rdi
	add	8(%rdx), %edi		# the key, for the search of find_slot() in code_cache.c
	mov	%edi, %edx
	shr	$BLOCK_KEY_SHIFT, %edx
	and	$(BLOCK_SLOTS - 1), %edx
	shl	$3, %edx
	add	.Lbox+BLOCKS(%rip), %rdx
1:	cmp	(%rdx), %edi
	jne	2f
	mov	4(%rdx), %edx
	lea	.Lstart(%rip), %rdi
	add	%rdi, %rdx
	mov	%rdx, .Lbox+NEXT_BLOCK(%rip)
	give_back
	pop	%rdi
	pop	%rsi
	jmp	*.Lbox+NEXT_BLOCK(%rip)
2:	add	$8, %rdx
	cmpl	$0, -8(%rdx)
	jne	1b
.Lno_block:
	movl	$EXIT_NO_BLOCK, .Lbox+EXIT(%rip)
	jmp	3f
.Llog_full:
	movl	$EXIT_LOG_FULL, .Lbox+EXIT(%rip)
3:	mov	%rsi, .Lbox+IP(%rip)
	give_back
	pop	%rdi
	pop	%rsi
	call	.Lleave
.Lend:
	.popsection
