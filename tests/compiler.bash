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
