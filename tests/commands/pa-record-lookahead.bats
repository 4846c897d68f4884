#!/usr/bin/env bats
# A look-ahead foretells what single-stepping then sees, and no code can get out of its sandbox.
load ../common
load ../programs

setup_file() {
	need_x86_64
	gcc -O2 -mcx16 -frounding-math -fstack-protector-all -no-pie -Wl,-z,now \
		-o "$BATS_FILE_TMPDIR/foresight" "$PROGRAMS"/foresight/{main.c,forms.s} -lm
}

# follow KIND: sets `branches`, `full` and `stacks`.
follow() {
	check-lookahead 1000000 24 0 "$BATS_FILE_TMPDIR/foresight" "$1" >result
	cat result
	read -r branches _ _ full _ stacks _ <result
	((branches > 200))
}

# Only the program's exit ends a stack early.
is_foretold() {
	follow "$1"
	((full == stacks - 1))
}

# fates: what becomes of each line of assembly on stdin.
fates() {
	local line
	while read -r line; do
		as -o line.o <<<"$line"
		objcopy -O binary -j .text line.o line.bin
		echo "$(foreign-code "$(od -An -v -tx1 line.bin | tr -d ' \n')") $line"
	done
}

# all FATE: it is that of each line.
all() {
	fates >got
	[ -s got ]
	run -1 grep -v "^$1 " got
}

@test "integer code is foretold" { is_foretold integer; }
@test "floating-point code is foretold, with its rounding modes" { is_foretold floating; }
@test "vector code is foretold, at each width that the processor has" { is_foretold vector; }
@test "string functions and string instructions are foretold" { is_foretold string; }
@test "thread-local data is foretold" { is_foretold tls; }
@test "atomic operations are foretold" { is_foretold atomic; }
@test "odd operands, and code and data across pages, are foretold" { is_foretold forms; }

@test "code that is rewritten in place is never run stale" {
	follow rewritten
}

@test "a running program is foretold from wherever it is paused" {
	gcc -O2 -o collatz "$PROGRAMS/collatz.c"
	run -0 check-lookahead 3000 300 500 ./collatz 100000
	[[ $output =~ ^3[0-9]{3}\ branches\ agree ]]
}

@test "arithmetic runs, wherever its operands point" {
	all runs <<-'END'
		add %rax, (%rbx,%rcx,8)
		lock xadd %esi, %fs:8(%rsi)
		mov %rsp, 64(%rip)
		btq $63, (%r13)
		movups %xmm9, %gs:(%r12)
		fldt (%rsp)
		movl $0x7f80, (%rax); ldmxcsr (%rax)
		movw $0xf7f, (%rax); fldcw (%rax)
		std; rep movsb
		xor %esp, %esp; pop %rax
	END
}

@test "whatever could reach the kernel, or the recorder's own state, ends the look-ahead" {
	all ends <<-'END'
		syscall
		sysenter
		int $0x80
		cpuid
		rdtsc
		pause
		popf
		iretq
		lretq
		ljmp *(%rax)
		mov %eax, %fs
		mov %eax, %ss
		pop %gs
		lfs (%rax), %eax
		wrfsbase %rax
		rdfsbase %rax
		wrpkru
		xrstor (%rax)
		fxrstor (%rax)
		fnsave (%rax)
		xbegin .+6
		enter $8, $1
		bts %rax, (%rbx)
		xlat
		maskmovdqu %xmm0, %xmm1
		vpgatherdd %xmm0, (%rax,%xmm1), %xmm2
		movdir64b (%rax), %rbx
		movabs %rax, 0x1000
		clzero
		xchg %rax, %rsp
		blsr %rax, %rsp
		pushw $1
		mov $-1, %rcx; rep lodsb
	END
}

@test "a fault ends the look-ahead, and not the recorder" {
	all faults <<-'END'
		xor %ebx, %ebx; div %rbx
		movaps 1(%rax), %xmm0
		movl $-1, (%rax); ldmxcsr (%rax)
		movl $0, (%rax); ldmxcsr (%rax); divss %xmm0, %xmm0
		movw $0, (%rax); fldcw (%rax); fldz; fdiv %st(0); fwait
	END
}

# So many also fill the cache of translations, which must then start afresh.
@test "random instructions stay in the sandbox" {
	run -0 foreign-code --random 300000
	((output > 150000))
}
