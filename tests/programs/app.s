# A toy tokenizer: it sorts each byte of a text into a class, and hashes words and numbers.
# Assembly, so that every toolchain gives the addresses that the saved traces hold.

	.macro function name
	.p2align 4, 0xcc
	.type \name, @function
\name:	.cfi_startproc
	.endm

	.macro end name
	.cfi_endproc
	.size \name, . - \name
	.endm

	.file "app.s"
	.text
	.globl _start, main, scan, classify, report_error

	function _start
	.cfi_undefined %rip
	call main
	mov %eax, %edi
	mov $60, %eax			# exit
	syscall
	hlt
	end _start

	function main
	push %rbx
	.cfi_def_cfa_offset 16
	mov $200, %ebx
1:	lea text(%rip), %rdi
	call scan
	test %eax, %eax
	jns 2f
	call report_error
2:	dec %ebx
	jnz 1b
	xor %eax, %eax
	pop %rbx
	.cfi_def_cfa_offset 8
	ret
	end main

# Never runs.
	function report_error
	mov $1, %edi
	mov $60, %eax
	syscall
	ud2
	end report_error

# Returns the number of tokens in the text at %rdi, or -1.
	function scan
	push %rbx
	.cfi_def_cfa_offset 16
	push %rbp
	.cfi_def_cfa_offset 24
	mov %rdi, %rbx
	xor %ebp, %ebp
.Lnext:	movzbl (%rbx), %edi
	inc %rbx
	call classify
	lea .Lcases(%rip), %rdx
	movslq (%rdx,%rax,4), %rax
	add %rdx, %rax
	jmp *%rax
.Lbad:	mov $-1, %ebp
	jmp .Ldone
.Ldigit:
	call add_digit
	jmp .Lnext
.Lspace:
	inc %ebp
	jmp .Lnext
.Lletter:
	call mix
	jmp .Lnext
.Ldone:	mov %ebp, %eax
	pop %rbp
	.cfi_def_cfa_offset 16
	pop %rbx
	.cfi_def_cfa_offset 8
	ret
	end scan

# The class of the byte in %edi: 0 the end, 1 a space, 2 a digit, 3 a letter, 4 bad.
	function classify
	xor %eax, %eax
	test %edi, %edi
	jz 1f
	inc %eax
	cmp $' ', %edi
	je 1f
	inc %eax
	cmp $'9', %edi
	jbe 1f
	inc %eax
	cmp $'z', %edi
	jbe 1f
	inc %eax
1:	ret
	end classify

	function add_digit
	imul $10, number(%rip), %edi
	mov %edi, number(%rip)
	jmp mix
	end add_digit

	function mix
	mov hash(%rip), %eax
	xor %edi, %eax
	mov $3, %ecx
1:	shr %eax
	jnc 2f
	xor polynomial(%rip), %eax
2:	dec %ecx
	jnz 1b
	mov %eax, hash(%rip)
	ret
	end mix

	.section .rodata
	.p2align 2
.Lcases:
	.long .Ldone - .Lcases, .Lspace - .Lcases, .Ldigit - .Lcases
	.long .Lletter - .Lcases, .Lbad - .Lcases

	.macro object name, definition:vararg
	.type \name, @object
\name:	\definition
	.size \name, . - \name
	.endm

	object polynomial, .long 0xedb88320
	object text, .asciz "pack 12 hot blocks in 4096 bytes"

	.bss
	.p2align 2
	object hash, .zero 4
	object number, .zero 4
