# Installing, packaging, completion, and the scripts that judge the rest.
load common

ROOT=$TESTS/..

# Works on the tools that are already built. Their header dependencies know BUILD by its short name.
run_make() {
	make -s -C "$ROOT" BUILD="$(realpath --relative-base="$ROOT" "$PA_BUILD")" \
		PACKAGEDIR="$PWD" "$@"
}

version() {
	pa-merge --version | awk '{ print $NF }'
}

# completions COMMAND WORD...: what bash offers for the last word, on one line.
completions() {
	cp "$ROOT/tools/packaging/completion.bash" "$1"
	bash -c 'source "./$1"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
		"$(complete -p "$1" | sed "s/.*-F //; s/ .*//")" "$1" "${@: -1}" "${@: -2:1}"
		echo "${COMPREPLY[*]}"' bash "$@"
}

@test "make install puts each command, its page and its completion under DESTDIR and PREFIX" {
	run_make install DESTDIR="$PWD/a stage" PREFIX=/opt/pa
	cd 'a stage/opt/pa'
	for source in "$ROOT"/tools/pa-*.c; do
		name=$(basename "${source%.*}")
		"bin/$name" --version | has_line "^$name "
		[ -f "share/man/man1/$name.1" ]
		[ -f "share/bash-completion/completions/$name" ]
	done
	[ -f share/man/man5/pa.5 ]
	[ -f share/man/man7/pa.7 ]
}

@test "the compat folder is installed, and works from there" {
	run_make install DESTDIR="$PWD/stage" PREFIX=/opt/pa
	folder=$PWD/stage/opt/pa/lib/pa-tools/compat
	for name in create_gcov create_llvm_prof llvm-profgen merge-fdata perf2bolt; do
		cmp "$PA_BUILD/compat/$name" "$folder/$name"
	done
	echo '1 main 2 1 main 9 1 5' >a.fdata
	[ "$(PATH=$folder merge-fdata a.fdata a.fdata)" = '1 main 2 1 main 9 2 10' ]
}

@test "make uninstall removes all that was installed and nothing else" {
	run_make install PREFIX="$PWD/a prefix"
	touch 'a prefix/bin/pa-mine'
	run_make uninstall PREFIX="$PWD/a prefix"
	[ "$(find . ! -type d)" = './a prefix/bin/pa-mine' ]
}

@test "the builder's flags are added to ours" {
	run_make -n BUILD="$PWD/b" CFLAGS=-O9 CPPFLAGS=-DMINE LDFLAGS=-L/mine "$PWD/b/bin/pa-merge" >commands
	grep -q -- '-DMINE.* -Wall .*-O9 .*tools/pa-merge.c' commands
	grep -q -- '-O9 -L/mine -o .*/bin/pa-merge ' commands
}

@test "make dist holds the whole source, and nothing that was built" {
	run_make dist
	tar -xzf "pa-tools-$(version).tar.gz"
	for part in .ci Makefile README.md common man tests tools; do
		diff -r -x __pycache__ "$ROOT/$part" "pa-tools-$(version)/$part"
	done
	[ ! -e "pa-tools-$(version)/build" ]
}

@test "make deb names the libraries that the commands need" {
	run_make deb
	dpkg-deb --field pa-tools_"$(version)"_*.deb Depends >depends
	for library in libc6 libelf1 libdw1 libzstd1 libzydis; do
		grep -q "$library" depends
	done
	dpkg-deb --extract pa-tools_*.deb root
	root/usr/bin/pa-merge --version
	[ -f root/usr/share/man/man7/pa.7.gz ]
}

@test "completion offers the options of --help" {
	[ "$(completions pa-merge --vers)" = --version ]
	[ "$(completions pa-emit -b app --debug)" = --debug-binary ]
	[[ $(completions pa-perf2bolt --dry) == --dry-run ]]
}

@test "completion offers an option's choices" {
	[ "$(completions pa-emit -f pre)" = 'preagg preagg-legacy' ]
	[ "$(completions pa-emit --format = fd)" = fdata ]
}

@test "completion leaves file names to bash" {
	completions pa-emit -b '' | diff - <(echo)
	completions pa-merge run | diff - <(echo)
}

@test "the count of results has failures, and tests that never reported" {
	run -0 "$TESTS/count-results" <<<$'1..2\nok 1 a\nok 2 b # skip why'
	[ "${lines[-1]}" = '1 passed, 0 failed' ]
	run -1 "$TESTS/count-results" <<<$'1..3\nok 1 a\nnot ok 2 b'
	[ "${lines[-1]}" = '1 passed, 2 failed' ]
	run -1 "$TESTS/count-results" <<<'make: *** [all] Error 1'
	[ "${lines[-1]}" = '0 passed, 1 failed' ]
}

@test "the include check refuses a header from a later or a neighbouring layer" {
	mkdir -p common/bolt
	echo '#include "resolve/target.h"' >common/bolt/a.c
	"$TESTS/lint/check-includes" common/bolt/a.c
	for layer in sampleprof format view nowhere; do
		echo "#include \"$layer/a.h\"" >common/bolt/a.c
		run -1 "$TESTS/lint/check-includes" common/bolt/a.c
	done
}
