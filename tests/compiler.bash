# For the tests of pa-profgen and pa-unwind.
# shellcheck source=tests/programs.bash
source "${BASH_SOURCE[0]%/*}/programs.bash"

export SQUARES=$FIXTURES/squares

# build_squares [SYMBOL]: makes ./squares, in the variant that SYMBOL selects.
build_squares() {
	x86_64-linux-gnu-as ${1:+--defsym "$1=1"} -o squares.o "$PROGRAMS/squares.s" &&
		x86_64-linux-gnu-ld --defsym base=0 -T "$PROGRAMS/layout.ld" -pie --no-dynamic-linker \
			-z max-page-size=4096 -z noexecstack --build-id -o squares squares.o
}

# build_calculator COMPILER [OPTION...]: makes ./calculator.
build_calculator() {
	"$1" -O2 -g -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer "${@:2}" -o calculator \
		"$PROGRAMS"/calculator/*.c
}

# without_chains: the samples on stdin, as `perf script -G` prints them.
without_chains() {
	grep -v -e $'^\t' -e '^$'
}

# arm_chains: the recording of programs/arm.s with call chains. Each of its functions has one
# caller, so a sample's chain follows from where its newest branch arrives.
arm_chains() {
	awk '/PERF_RECORD_MMAP/ { print substr($0, index($0, "PERF")) }
		!/PERF_RECORD/ {
			split($2, newest, "/")
			ip = substr(newest[2], length(newest[2]) - 3)
			chain = ip (ip >= "10c0" ? " 108c" : ip >= "10a0" ? " 1064" : "")
			count = split(chain (ip >= "1050" ? " 1024" : "") " 1004", frames, " ")
			print ""
			for (i = 1; i <= count; i++)
				printf "\t%16s\n", "55005fa5" frames[i]
			$1 = ""
			print
		}' "$FIXTURES/arm/trace.txt"
}

# make_kernel COMPILER [OPTION...]: makes ./vmlinux, and kernel.txt as if it had been recorded. The
# samples are those of the same code, run as a program 0xffffffff80000000 lower.
make_kernel() {
	"$1" -O2 -g -fpie -ffreestanding -fno-stack-protector "${@:2}" -c "$PROGRAMS/kernel.c"
	ld -e start_kernel -Ttext=0x1000000 -o lowered kernel.o
	ld -e start_kernel -Ttext=0xffffffff81000000 --defsym _text=0xffffffff81000000 --build-id \
		-o vmlinux kernel.o
	echo 'PERF_RECORD_MMAP -1/0: [0xffffffff81000000(0x1000) @ 0xffffffff81000000]: x [kernel.kallsyms]_text' >kernel.txt
	step-trace 7 ./lowered | without_chains | grep -v PERF_RECORD |
		sed 's/0x100\(....\)\//0xffffffff8100\1\//g' >>kernel.txt
}
