#!/usr/bin/env bats
# How the file of a module is found when no -b names it, seen through pa-sym.
# shellcheck disable=SC2154 # bats sets stderr
load common
load view

# recorded_at PATH: app.pa has one sample in app's work(), as recorded at PATH.
recorded_at() {
	export HOME=$PWD/home
	unset PERF_BUILDID_DIR
	binary app main:64 work:64
	profile app "$1" <<<'ip 1 @@ 0x00001044' >app.pa
	id=$(build_id app)
	by_id=.build-id/${id:0:2}/${id:2}
}

finds() {
	[ "$(pa-sym "$@" app.pa | awk '$1 == "ip" { print $6 }')" = work+0x4 ]
}

misses() {
	ends_with 0 "$1" timeout 10 pa-sym "${@:2}" app.pa
	[[ $output == *' # [app]+0x1044'* ]]
}

@test "a file is found at its recorded path" {
	recorded_at "$PWD/app"
	finds
}

@test "a module with no file still appears, by offset" {
	recorded_at /no/such/app
	misses 'no names for app: no such file'
}

@test "--symfs holds the recorded paths" {
	recorded_at /opt/bin/app
	install -D app root/opt/bin/app
	finds --symfs root
	ends_with 2 'takes a directory' pa-sym --symfs app app.pa
}

@test "perf's build-id cache is found in the home folder or through its variable" {
	recorded_at /no/such/app
	install -D app "home/.debug/$by_id/elf"
	finds
	mv home/.debug cache
	PERF_BUILDID_DIR=cache finds
}

@test "--buildid-dir is a build-id folder" {
	recorded_at /no/such/app
	install -D app "store/$by_id"
	finds --buildid-dir . --buildid-dir store
}

@test "a short id that perf padded with zeros is found under its true name" {
	gcc -x c - -o app -Wl,--build-id=0x0123456789abcdef <<<'int main(void) { return 0; }'
	install -D app store/.build-id/01/23456789abcdef
	pa-buildid <<<'0123456789abcdef000000000000000000000000 /no/such/app' |
		awk '$1 == "module" { print; print "ip 1", $2, "0x00001000" }' >app.pa
	pa-report --buildid-dir store app.pa | grep -F store/.build-id/01/23456789abcdef
}

@test "another build at the path is passed over, and both ids are shown" {
	recorded_at "$PWD/app"
	mv app right
	binary app other:128
	misses "is another build: its id is $(build_id app), not $id"
	install -D right "home/.debug/$by_id/elf"
	finds
}

@test "a stripped file gets its names from a build-id folder" {
	recorded_at "$PWD/app"
	mkdir -p "store/${by_id%/*}"
	objcopy --only-keep-debug app "store/$by_id.debug"
	strip app
	finds --buildid-dir store
	rm app
	misses 'has symbols but no code' --buildid-dir store
}

@test "only a regular ELF file counts" {
	recorded_at "$PWD/there/app"
	mkdir there
	mkfifo there/app
	misses 'is not a regular ELF file'
	rm there/app
	mkdir there/app
	misses 'is not a regular ELF file'
	rmdir there/app
	ln -s /dev/zero there/app
	misses 'is not a regular ELF file'
	rm there/app
	echo 'some text' >there/app
	misses 'ELF'
}

@test "with no id the path is trusted, with a warning; not under --strict or outside --symfs" {
	binary app main:64 work:64
	printf '%s\n' "7 PERF_RECORD_MMAP2 7/7: [0x401000(0x1000) @ 0x1000 08:01 12 0]: r-xp $PWD/app" \
		'7 401044' | pa-ip -o app.pa
	ends_with 0 'found by path alone' pa-sym app.pa
	[[ $output == *'# work+0x4'* ]]
	misses '--strict wants one' --strict
	mkdir root
	misses 'no such file' --symfs root
}
