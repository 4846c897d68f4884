# Instructions that compilers seldom write, and that the translator treats each in its own way.

	.macro	observe value
	mov	\value, %rdi
	call	observe
	.endm

	.text
	.globl	odd_forms
odd_forms:
	push	%rbp
	mov	%rsp, %rbp
	push	%rbx
	push	%r12
	push	%r13
	incq	round(%rip)
	mov	round(%rip), %rbx

# rsp as an operand, alone and beside memory.
	sub	$200, %rsp
	and	$-64, %rsp
	mov	%rsp, 8(%rsp)
	cmp	8(%rsp), %rsp
	jne	wrong
	mov	%spl, %al
	test	%al, %spl
	lea	(%rsp,%rbx,2), %rsi
	observe	%rsi
	mov	$3, %esi
	mov	%rbx, (%rsp,%rsi,8)
	observe	24(%rsp)
	lea	-16(%rbp), %r12
	xchg	%r12, %rsp
	xchg	%rsp, %r12

# Every source and target of push and pop.
	push	$-2
	pushq	(%rsp)
	push	%rsp
	pop	%rsp
	mov	$1, %esi
	popq	(%rsp,%rsi,8)
	pop	%rsi
	observe	%rsi
	observe	(%rsp)

# Instructions that use the registers which the translator would like to borrow.
	lea	slots(%rip), %r13
	mov	%rbx, %rax
	imul	$0x1234567, %rax, %rax
	mov	%ah, slots+1(%rip)
	mov	%rbx, %rsi
	xadd	%rsi, (%r13)
	mov	%rbx, %rcx
	shld	%cl, %rsi, 8(%r13)
	mov	%r13, %rdi
	xor	%edx, %edx
	cmpxchg8b (%rdi)
	btsl	$9, (%r13)
	adc	8(%r13), %rax
	observe	%rax

# Addresses of 32 bits, and with no base.
	movabs	$0x700000000 + slots, %rax
	mov	8(%eax), %esi
	lea	3(%eax,%ebx,4), %rdi
	mov	$1, %edx
	add	slots(,%rdx,8), %rsi
	add	%rsi, %rdi
	call	observe

# Data that lies in two pages, written and then read in other pieces.
	mov	%rbx, %rax
	imul	$0x01020304, %rax, %rax
	mov	%rax, boundary-3(%rip)
	addw	$0x1ff, boundary-1(%rip)
	movzbl	boundary(%rip), %edi
	add	boundary-5(%rip), %rdi
	call	observe

# Branches.
	lea	2(%rbx), %ecx
	and	$3, %ecx
	jrcxz	2f
1:	loop	1b
2:	mov	$3, %ecx
3:	cmp	$2, %ecx
	loopne	3b
	jz	4f			# to the next instruction
4:	push	%rbx
	call	*pointer(%rip)
	observe	%rax
	lea	5f(%rip), %rax
	push	%rax
	jmp	*(%rsp)
5:	call	straddlers
	observe	%rax

	lea	-24(%rbp), %rsp
	pop	%r13
	pop	%r12
	pop	%rbx
	leave
	rep ret
wrong:	ud2

pops_its_argument:
	mov	8(%rsp), %rax
	ret	$8

# An instruction and then a branch that lie in two pages, and a page that ends with its last one.
	.balign	4096
	.skip	4096 - 4
straddlers:
	movabs	$0x1122334455667788, %rax
	jmp	1f
	.balign	4096
	.skip	4096 - 5
1:	add	%rbx, %rax
	jmp	2f
	.balign	4096
	.skip	4096 - 3
2:	add	%rbx, %rax
	ret

	.globl	string_forms
string_forms:
	push	%rbx
	incq	round(%rip)
	mov	round(%rip), %rbx

	lea	boundary-21(%rip), %rdi
	imul	$0x01020305, %rbx, %rax
	mov	$5, %ecx
	rep stosq
	stosb
	lea	boundary-21(%rip), %rsi	# a copy that reads what it writes
	lea	3(%rsi), %rdi
	mov	$30, %ecx
	rep movsb
	std
	mov	$6, %ecx
	rep movsl
	cld
	lodsw
	lodsl
	observe	%rax

	lea	boundary-21(%rip), %rsi
	lea	3(%rsi), %rdi
	mov	$20, %ecx
	repe cmpsw
	lahf
	seto	%al
	lea	(%rax,%rcx), %rdi
	call	observe
	lea	boundary-21(%rip), %rdi
	mov	boundary+2(%rip), %al
	mov	$40, %ecx
	repne scasb
	observe	%rcx
	pop	%rbx
	ret

	.data
round:	.quad	0
pointer: .quad	pops_its_argument
	.balign	16
slots:	.quad	1, 2
	.balign	4096
	.skip	4096
boundary: .skip	64

	.section .note.GNU-stack, "", @progbits
