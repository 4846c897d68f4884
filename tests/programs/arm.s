// The tokenizer of app.s for AArch64, with a literal among its code.

	.macro function name
	.p2align 4
	.type \name, %function
\name:	.cfi_startproc
	.endm

	.macro end name
	.cfi_endproc
	.size \name, . - \name
	.endm

	.file "arm.s"
	.text
	.globl _start, main, scan, classify

	function _start
	bl main
	mov x8, #93			// exit
	svc #0
	brk #0
	end _start

	function main
	stp x19, x30, [sp, #-16]!
	mov w19, #200
1:	adrp x0, text
	add x0, x0, :lo12:text
	bl scan
	tbz w0, #31, 2f
	bl report_error
2:	subs w19, w19, #1
	b.ne 1b
	mov w0, #0
	ldp x19, x30, [sp], #16
	ret
	end main

	function report_error
	mov w0, #1
	mov x8, #93
	svc #0
	brk #1
	end report_error

	function scan
	stp x19, x30, [sp, #-16]!
	mov x19, x0
	mov w10, #0
.Lnext:	ldrb w1, [x19], #1
	bl classify
	adr x2, .Lcases
	add x2, x2, x0, lsl #2
	br x2
.Lcases:
	b .Ldone
	b .Lspace
	b .Lletter
.Lspace:
	add w10, w10, #1
	b .Lnext
.Lletter:
	adr x2, mix
	blr x2
	cbnz w1, .Lnext
	b .Lspace
.Ldone:	mov w0, w10
	ldp x19, x30, [sp], #16
	ret
	end scan

	function classify
	mov x0, #0
	cbz w1, 1f
	mov x0, #1
	cmp w1, #32
	b.eq 1f
	mov x0, #2
1:	ret
	end classify

	function mix
	eor w9, w9, w1
	mov w3, #3
	ldr w4, 3f
	b 1f
3:	.word 0x14000002		// data, though it reads as a branch
1:	tbz w9, #0, 2f
	eor w9, w9, w4
2:	ror w9, w9, #1
	subs w3, w3, #1
	b.ne 1b
	ret
	end mix

	.section .rodata
	.type text, %object
text:	.asciz "pack 12 hot blocks in 4096 bytes"
	.size text, . - text
