# Builds the benchmarks' programs, from the libraries and sources in Debian's packages.
SOURCES=$(dirname "$(realpath "${BASH_SOURCE[0]}")")/programs
PATH=/usr/lib/llvm-22/bin:$PATH

# build_compiler FILE
build_compiler() {
	local libraries
	read -ra libraries < <(llvm-config --link-static --libs passes bitreader x86codegen)
	clang -O2 -c -I"$(llvm-config --includedir)" -o "$1.o" "$SOURCES/compiler.c"
	clang++ -fuse-ld=lld -Wl,--emit-relocs,--build-id,--gc-sections -o "$1" "$1.o" \
		-L"$(llvm-config --libdir)" "${libraries[@]}" -lz -lzstd
	rm "$1.o"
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
