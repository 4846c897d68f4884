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
	local name=$1 file=${2:-$1} options=("${@:3}") id object layout
	id=$(printf %s "$name" | sha1sum | cut -c1-40)
	object=$(realpath -m "$file.o")
	layout=$(<"$PROGRAMS/layout.ld")
	(($# > 2)) || options=(-pie --emit-relocs)
	# A fixed-address program has no dynamic section, and BOLT refuses an empty segment for one.
	[[ ${options[*]} == -pie* ]] || layout=$(sed '/PT_DYNAMIC/d; s/ :dynamic//' <<<"$layout")
	(cd "$PROGRAMS" && "$(binutil "$name" as)" --defsym "BASE=${BASE:-0}" -g \
		--debug-prefix-map "$PROGRAMS=/opt/demo" -o "$object" "$name.s") &&
		echo "$layout" >"$file.ld" &&
		"$(binutil "$name" ld)" --defsym "base=${BASE:-0}" -T "$file.ld" --no-dynamic-linker \
			-z max-page-size=4096 -z noexecstack "--build-id=0x$id" "${options[@]}" \
			-o "$file" "$object" &&
		rm "$object" "$file.ld"
}

# make_app: puts `app`, its recording `trace.txt` and its `buildids.txt` into the current folder.
make_app() {
	build_program app && cp "$FIXTURES/app/trace.txt" "$FIXTURES/app/buildids.txt" .
}

# build_family: `./family ./successor` forks, starts a thread, loads libfirst.so and libsecond.so at
# one address, and execs.
build_family() {
	local source=$FIXTURES/busy-family.c
	gcc -O1 -shared -fPIC -DLIBRARY -o libfirst.so "$source"
	gcc -O0 -shared -fPIC -DLIBRARY -o libsecond.so "$source"
	gcc -O1 -fno-omit-frame-pointer -pthread -o family "$source"
	gcc -O0 -pthread -o successor "$source"
}
