# Builds the programs of tests/programs, to the addresses that the traces in tests/fixtures hold.
PROGRAMS=$(cd "$(dirname "${BASH_SOURCE[0]}")/programs" && pwd)
FIXTURES=${PROGRAMS%/*}/fixtures

# binutil PROGRAM TOOL: the name of `as`, `ld`, `objdump` and the like for the program's machine.
binutil() {
	if [[ $1 == *arm* ]]; then echo "aarch64-linux-gnu-$2"; else echo "x86_64-linux-gnu-$2"; fi
}

# build_program NAME [FILE [LINKER-OPTION...]]: makes FILE, or ./NAME, from programs/NAME.s.
# It has DWARF and a build id that follows from NAME. The options replace the usual ones, which
# give a position-independent program with relocations; with BASE=ADDRESS it is linked there.
build_program() {
	local name=$1 file=${2:-$1} options=("${@:3}") id
	id=$(printf %s "$name" | sha1sum | cut -c1-40)
	(($# > 2)) || options=(-pie --emit-relocs)
	(cd "$PROGRAMS" && "$(binutil "$name" as)" -g --debug-prefix-map "$PROGRAMS=/opt/demo" \
		-o "$(cd "$OLDPWD" && realpath -m "$file.o")" "$name.s") &&
		"$(binutil "$name" ld)" --defsym "base=${BASE:-0}" -T "$PROGRAMS/layout.ld" \
			--no-dynamic-linker -z max-page-size=4096 -z noexecstack "--build-id=0x$id" \
			"${options[@]}" -o "$file" "$file.o" &&
		rm "$file.o"
}

# make_app: puts `app`, its recording `trace.txt` and its `buildids.txt` into the current folder.
make_app() {
	build_program app && cp "$FIXTURES/app/trace.txt" "$FIXTURES/app/buildids.txt" .
}
