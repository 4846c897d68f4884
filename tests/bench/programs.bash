# Builds the benchmarks' programs, from the libraries and sources in Debian's packages.
SOURCES=$(dirname "$(realpath "${BASH_SOURCE[0]}")")/programs
PATH=/usr/lib/llvm-22/bin:$PATH

# build_compiler FILE [LLVM-RELEASE]
build_compiler() {
	local libraries config=/usr/lib/llvm-${2:-22}/bin/llvm-config
	read -ra libraries < <("$config" --link-static --libs passes bitreader x86codegen)
	clang -O2 -c -I"$("$config" --includedir)" -o "$1.o" "$SOURCES/compiler.c"
	clang++ -fuse-ld=lld -Wl,--emit-relocs,--build-id,--gc-sections -o "$1" "$1.o" \
		-L"$("$config" --libdir)" "${libraries[@]}" -lz -lzstd
	rm "$1.o"
}

# profile_old_compiler: makes ./old, on the libraries of three releases ago, and its profile old.pa.
# Only as old a clang writes bitcode that it can read.
profile_old_compiler() {
	build_compiler old 19
	clang() { clang-19 "$@"; }
	make_bitcode old.bc image image_write
	unset -f clang
	pa-record -o old.data -- ./old old.bc >/dev/null
	pa-brstack -o old.pa old.data
	pa-emit -b old -o old.fdata old.pa
}

# make_bitcode FILE LIBRARY...: work for the compiler, from some of the stb libraries.
make_bitcode() {
	local library
	for library in "${@:2}"; do
		printf '#define STB_%s_IMPLEMENTATION\n#include <stb/stb_%s.h>\n' "${library^^}" "$library"
	done | clang -w -O2 -Xclang -disable-llvm-passes -emit-llvm -c -o "$1" -x c -
}

# build_interpreter FILE [OPTION]...
build_interpreter() {
	clang -O2 -g -fdebug-info-for-profiling -I/usr/share/duktape -o "$@" \
		"$SOURCES/interpreter.c" /usr/share/duktape/duktape.c -lm
}
