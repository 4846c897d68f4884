# One function for each rule by which BOLT names functions and draws blocks. It is never run.

	.macro function name
	.p2align 4, 0xcc
	.type \name, @function
\name:	.cfi_startproc
	.endm

	.macro end name
	.cfi_endproc
	.size \name, . - \name
	.endm

	.file "first.c"
	.text
	.globl _start, pairs, calls, aliased, switch, split, entered, throws

	function _start
	call pairs
	hlt
	end _start

	function leaf
	ret
	end leaf

	function pairs
	test %eax, %eax			# +0
	jne 1f				# +2
	jmp 2f				# +4
1:	inc %eax			# +6
	nop				# +8
2:	dec %eax			# +9
	jne leaf			# +b
	jmp 1b				# +d
	end pairs

	function calls
	je 1f				# +0
	call leaf			# +2
1:	call leaf			# +7
	inc %eax			# +c
	ret				# +e
	end calls

	function locked
	je 1f				# +0
	lock				# +2
1:	incl (%rdi)			# +3
	ret				# +5
	end locked

	function switch
	lea 3f(%rip), %rdx		# +0
	movslq (%rdx,%rdi,4), %rax	# +7
	add %rdx, %rax			# +b
	jmp *%rax			# +e
1:	inc %eax			# +10
2:	inc %eax			# +12
	ret				# +14
	end switch

	.section .rodata
	.p2align 3
3:	.long 1b - 3b, 2b - 3b
	.text

	function split
	test %eax, %eax			# +0
	js split.cold			# +2
	call leaf			# +4
.Lback:	inc %eax			# +9
	ret				# +b
	end split

	function split.cold
	neg %eax
	jmp .Lback
	end split.cold

	function entered
	inc %eax			# +0
label:	inc %eax			# +2
.Ltaken:
	inc %eax			# +4
.Lstored:
	lea .Ltaken(%rip), %rax		# +6
	ret				# +d
	end entered

	.data
	.quad .Lstored
	.text

	function throws
	.cfi_lsda 0x1b, 3f
1:	call leaf			# +0
2:	inc %eax			# +5
	ret				# +7
	end throws

	.section .gcc_except_table, "a"
3:	.byte 0xff, 0xff, 1, 4
	.byte 1b - throws, 2b - 1b, 2b - throws, 0
	.text

	function unreachable
	inc %eax			# +0
	je 2f				# +2
1:	dec %eax			# +4
	jne 1b				# +6
2:
	end unreachable

	function counted
	inc %eax			# +0
1:	inc %eax			# +2
	loop 1b				# +4
	ret				# +6
	end counted

	function aliased
	.type alias, @function
alias:	jmp leaf
	.size alias, . - alias
	end aliased

	.p2align 4, 0xcc
	.type "two words", @function
"two words":
	jmp leaf
	.size "two words", . - "two words"

# Only the unwind tables know this one.
	.p2align 4, 0xcc
	.cfi_startproc
	jmp leaf
	.cfi_endproc

# Neither a type nor a size: it runs to the next function.
	.p2align 4, 0xcc
	.globl bare
bare:	inc %eax			# +0
bare_label:
	jmp leaf			# +2

# A case that cannot happen leads just past the end, and the table goes on after it.
	function sparse
	lea 3f(%rip), %rdx		# +0
	movslq (%rdx,%rdi,4), %rax	# +7
	add %rdx, %rax			# +b
	jmp *%rax			# +e
1:	inc %eax			# +10
2:	inc %eax			# +12
	ret				# +14
4:
	end sparse

	.section .rodata
	.p2align 3
3:	.long 1b - 3b, 4b - 3b, 2b - 3b
	.text

# Hand-written code keeps constants after it. BOLT ignores a function with such padding, unless an
# instruction names an address in it.
	.macro with_table name, load, gap=0
	function \name
	\load
	je 1f
	inc %eax
1:	jmp leaf
	end \name
	.fill \gap, 1, 0x90
.L\name:	.long 7, 1, 2, 3
	.endm

	with_table table_apart, "lea .Ltable_apart(%rip), %rdx", 5
	with_table table_close, "lea .Ltable_close(%rip), %rdx"
	with_table table_loaded, "add .Ltable_loaded+4(%rip), %eax"
	with_table table_unused, "nop"
	with_table table_lent, "nop"
	with_table table_borrowing, "lea .Ltable_lent(%rip), %rdx"
	.if BASE
	with_table table_absolute, "mov $.Ltable_absolute, %edx", 3
	with_table table_absolute_close, "mov $.Ltable_absolute_close, %edx"
	with_table table_indexed, "add .Ltable_indexed(,%rdi,4), %eax", 3
	.endif

# BOLT leaves this one alone in a static program.
	.section .init, "ax"
	.globl _init
	function _init
	je 1f
	inc %eax
1:	ret
	end _init
	.text

# glibc's return from a signal handler: it has no size, and its unwind entry starts a byte early.
	.p2align 4, 0xcc
	.cfi_startproc
	nop
	.type __restore_rt, @function
__restore_rt:
	mov $15, %eax
	jmp leaf
	.cfi_endproc

# Only fixed-address code can have this form.
	.if BASE
	function absolute
	jmp *3f(,%rdi,8)		# +0
1:	inc %eax			# +7
2:	inc %eax			# +9
	ret				# +b
	end absolute

	.section .rodata
	.p2align 3
3:	.quad 1b, 2b
	.endif
