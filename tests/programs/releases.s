/*
 * One program in many releases, for pa-rebase. Each symbol that is tested below selects a change.
 * It assembles for x86-64, or with ARM for AArch64, and is never run.
 */
.ifdef ARM
	.macro work n;		eor x0, x0, x1, lsl \n; add x0, x0, \n;		.endm
	.macro other n;		madd x\n, x2, x3, x4; clz x5, x\n;		.endm
	.macro check n;		cmp x0, \n;					.endm
	.macro fetch at, from;	adrp x1, \from; \at: ldr x0, [x1, :lo12:\from];	.endm
	.macro je to;		b.eq \to;					.endm
	.macro jne to;		b.ne \to;					.endm
	.macro jmp to;		b \to;						.endm
	.macro call to;		bl \to;						.endm
.else
	.macro work n;		xor %rsi, %rax; add $\n, %rax;			.endm
	.macro other n;		imul %r\n, %rdx; bswap %r\n;			.endm
	.macro check n;		cmp $\n, %rax;					.endm
	.macro fetch at, from;	\at: mov \from(%rip), %rax;			.endm
.endif

	.macro function name
	.type \name, %function
\name:
	.endm

	.macro rare_way
.Lrare:	work 14
	work 15
	.endm

	.macro pick_as name
	function \name
.Lpick:	work 10
.ifdef GUARDED
	other 8
	check 99
	je .Lbail
.endif
	check 11
.ifdef INVERTED
.Ltest:	jne .Lusual
	rare_way
.Lskip:	jmp .Ljoin
.else
.ifdef FATAL
.Ltest:	jne .Lusual
	call give_up
.else; .ifndef NO_RARE
.Ltest:	je .Lrare
.endif; .endif
.endif
.Lusual: work 12
.ifdef LONGER
	other 9
.endif
.Llate:	work 13
.ifndef INVERTED; .ifndef SPLIT; .ifndef NO_RARE
.Lskip:	jmp .Ljoin
	rare_way
.endif; .endif; .endif
.Ljoin:	fetch .Lload, counter
	work 16
.ifdef PROTECTED
	check 98
	jne .Lbail
.endif
.Lpick_ret: ret
.ifdef PROTECTED
.Lbail:	call give_up
.endif
.ifdef GUARDED
.Lbail:	other 10
	ret
.endif
	.size \name, . - \name
.ifdef SPLIT
	function \name\().cold
	rare_way
.Lback:	jmp .Ljoin
	.size \name\().cold, . - \name\().cold
.endif
	.endm

	.macro leaf_as name
	function \name
.ifdef REWRITTEN
	.irp register, 8, 9, 10, 11, 12, 13
	other \register
	.endr
	jmp \name
.else
.Lleaf:	work 20
	work 21
	work 22
.Lleaf_ret: ret
.endif
	.size \name, . - \name
	.endm

	.macro program pick
	.text
.ifdef MOVED
	function added
	other 8
	ret
	.size added, . - added
	leaf_as leaf
.endif
	.globl main
	function main
	work 1
.Lloop:	work 2
.Lcall_pick: call \pick
.Lpicked: work 3
.ifndef NO_LEAF
.Lcall_leaf: call leaf
.endif
.Lleft:	check 4
.Lagain: jne .Lloop
	ret
	.size main, . - main
	pick_as \pick
	function give_up
	call give_up
	.size give_up, . - give_up
.ifndef MOVED; .ifndef NO_LEAF
	leaf_as leaf
.endif; .endif
	.endm

.ifdef RENAMED
	program choose
.else; .ifdef CLONED
	program pick.isra.0
.else
	program pick
.endif; .endif

	.data
	.balign 8
.ifdef MOVED
	.skip 64
.endif
	.type counter, %object
counter:
.Lcounter: .quad 0
	.size counter, 8
