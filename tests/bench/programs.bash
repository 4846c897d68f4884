# Builds the benchmarks' programs, from the libraries and sources in Debian's packages.
SOURCES=$(dirname "$(realpath "${BASH_SOURCE[0]}")")/programs
PATH=/usr/lib/llvm-22/bin:$PATH

# build_compiler FILE [LLVM-RELEASE [LINKER-OPTION]...]
build_compiler() {
	local libraries config=/usr/lib/llvm-${2:-22}/bin/llvm-config
	read -ra libraries < <("$config" --link-static --libs passes bitreader x86codegen)
	clang -O2 -c -I"$("$config" --includedir)" -o "$1.o" "$SOURCES/compiler.c"
	clang++ -fuse-ld=lld -Wl,--emit-relocs,--build-id,--gc-sections -o "$1" "$1.o" \
		-L"$("$config" --libdir)" "${@:3}" "${libraries[@]}" -lz -lzstd
	rm "$1.o"
}

# profile_compiler FILE LLVM-RELEASE [LINKER-OPTION]...: builds it, and makes FILE.pa and FILE.fdata.
profile_compiler() {
	build_compiler "$@"
	PATH=/usr/lib/llvm-$2/bin:$PATH make_bitcode "$1.bc" image image_write
	pa-record -q -o "$1.data" -- "./$1" "$1.bc" >/dev/null
	pa-brstack -o "$1.pa" "$1.data"
	rm "$1.data"
	pa-emit -b "$1" -o "$1.fdata" "$1.pa"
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
