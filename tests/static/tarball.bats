# The tools of `make static`, in a chroot with no libraries, /dev, /etc, /proc or /tmp.
# The build may fetch Zydis's source, so this runs only when named: tests/run tests/static
load ../common
load ../programs

export UNPACKED=$BATS_FILE_TMPDIR/unpacked

setup_file() {
	local root=$TESTS/..
	cd "$BATS_FILE_TMPDIR" && mkdir "$UNPACKED"
	make -s -j"$(nproc)" -C "$root" BUILD="$(realpath --relative-base="$root" "$PA_BUILD")" \
		PACKAGEDIR="$PWD" static
	tar -xf pa-tools-*-linux-"$(uname -m)".tar.gz -C "$UNPACKED" --strip-components=1
}

# confined COMMAND...: runs with the current folder as its root.
confined() {
	local unshare=(unshare --root=.)
	((EUID == 0)) || unshare+=(--map-root-user)
	env HOME=/home PATH="/bin:/lib/pa-tools/compat:$PATH" "${unshare[@]}" "$@"
}

# Puts the tools, the sample program and its recordings into the current folder.
make_root() {
	((EUID == 0)) || unshare --map-root-user true || skip 'a chroot needs root or user namespaces'
	cp -rl "$UNPACKED"/{bin,lib} .
	make_app
	write-perf-data --build-ids buildids.txt -o perf.data trace.txt
	sort "$FIXTURES/app/trace.fdata" >want.fdata
}

@test "the tarball has every tool, static and stripped, and the manual" {
	for tool in "$PA_BUILD"/{bin,compat}/*; do
		path=${tool#"$PA_BUILD"/}
		readelf -lSW "$UNPACKED/${path/#compat/lib/pa-tools/compat}" >headers
		run -1 grep -E 'INTERP|DYNAMIC|SYMTAB' headers
	done
	for page in "$TESTS"/../man/*.[1-8]; do
		cmp "$page" "$UNPACKED/share/man/man${page##*.}/${page##*/}"
	done
}

@test "one command, the long pipe and the compat folder give perf2bolt's profile" {
	make_root
	confined pa-emit -b app perf.data | sort | same_as want.fdata
	confined pa-split trace.txt | confined pa-mmap | confined pa-brstack |
		confined pa-buildid --list buildids.txt -b app | confined pa-merge |
		confined pa-emit -b app | sort | same_as want.fdata
	confined perf2bolt -p perf.data -o got.fdata app
	sort got.fdata | same_as want.fdata
}

@test "threads start, and change nothing" {
	random-trace 1 20000 pid >long.txt
	# Once it has taken most of its input, the tool is at work, and waits for the end.
	{ cat long.txt && ls "/proc/$(<pid)/task" >threads; } |
		(echo $BASHPID >pid && exec "$UNPACKED/bin/pa-brstack" -j4 -o out.pa)
	[ "$(wc -l <threads)" -gt 1 ]
	pa-brstack -j1 long.txt | cmp - out.pa
}

@test "a binary is found in perf's build-id cache, and its DWARF is read" {
	make_root
	id=$(build_id app)
	install -D app "home/.debug/.build-id/${id:0:2}/${id:2}/elf"
	confined pa-sym --lines perf.data >got
	has_line 'app\.s:[0-9]' got
	pa-sym --lines -b app perf.data | same_as got
}

@test "a scratch file needs TMPDIR, and the message says so" {
	make_root
	TMPDIR='' refuses 'set TMPDIR' confined pa-emit -b app < <(cat perf.data)
	TMPDIR=. confined pa-emit -b app < <(cat perf.data) | sort | same_as want.fdata
}

@test "with stderr closed, no warning lands in the output" {
	make_root
	echo 'a stray line' >>trace.txt
	confined pa-brstack trace.txt -o out.pa 2>&-
	pa-brstack -q trace.txt | cmp - out.pa
}

@test "pa-record records, and in the chroot says that it needs /proc" {
	need_x86_64
	gcc -O2 -Wl,--emit-relocs -o collatz "$PROGRAMS/collatz.c"
	"$UNPACKED/bin/pa-record" -- ./collatz | pa-emit -b collatz --strict | has_line ' walk '
	make_root
	refuses 'without /proc' confined pa-record -o run.data -- pa-merge --version
}
