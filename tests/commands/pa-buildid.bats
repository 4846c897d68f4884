# shellcheck disable=SC2154 # bats sets stderr and stderr_lines
load ../common
load ../traces

# with_id FILE ID: an ELF file with that build id, or with none.
with_id() {
	echo 'void _start(void) {}' | cc -nostdlib -x c -o "$1" "-Wl,--build-id=$2" -
}

# sampled PATH...: a profile with one branch in each file.
sampled() {
	for path; do
		mmap_line 1 0x10000 0x2000 0 "$path"
		stack_line 1 0x11000/0x11001
	done | pa-brstack
}

ids() {
	grep '^module' | cut -d' ' -f3,5-
}

@test "a listing alone is printed as module records" {
	pa-buildid <"$(dialect 29)" >out.pa
	ids <out.pa >got.txt
	same_as got.txt <<-END
		a1b2c3d4e5f60718293a4b5c6d7e8f9012345678 /opt/demo/app
		c0ffee00112233445566778899aabbccddeeff01 [kernel.kallsyms]
		00112233445566778899aabbccddeeff /opt/demo/my lib/libmd5.so
		0badf00d12345600000000000000000000000000 /opt/demo/lib/libold.so
		5eed0123456789ab /opt/demo/lib/libwork.so
		- /opt/demo/tool
		d50d50d50d50d50d50d50d50d50d50d50d50d500 [vdso]
	END
	pa-buildid --list "$(dialect 29)" </dev/null | cmp out.pa
	sed 's/  */ /; s/$/\r/' "$(dialect 29)" | pa-buildid --list - | cmp out.pa
}

@test "the running kernel's listings are read too" {
	id=c0ffee00112233445566778899aabbccddeeff01
	for line in $id "$id ffffffff81000000 ffffffff823fbb20 [kernel.kallsyms]"; do
		[ "$(pa-buildid --list - <<<"$line" | ids)" = "$id [kernel.kallsyms]" ]
	done
}

@test "--list gives the profile that ids in the mapping lines would" {
	pa-brstack "$(dialect 02)" | pa-buildid --list "$(dialect 29)" | cmp <(pa-brstack "$(dialect 03)")
}

@test "an empty list changes nothing, and a list of something else is refused" {
	pa-brstack "$(dialect 02)" >in.pa
	pa-buildid --list /dev/null in.pa | cmp in.pa
	refuses ':1: expected a build id and a path' pa-buildid --list "$(dialect 02)" in.pa
}

@test "-b finds its module by id under any name, and keeps the records with an end in it" {
	with_id renamed 0x5eed0123456789ab
	pa-brstack "$(dialect 03)" | pa-buildid -b renamed | branches >got.txt
	same_as got.txt <<-END
		app+1240 -> libwork.so+2400 2
		libwork.so+2430 -> libwork.so+2410 4
		libwork.so+2440 -> app+1244 1
	END
	pa-brstack "$(dialect 03)" | pa-buildid --id 5EED01 | branches | same_as got.txt
}

@test "a zero-padded id matches its short form, but not a mere prefix" {
	sampled /opt/demo/lib/libold.so | pa-buildid --list "$(dialect 29)" >in.pa
	with_id libold.so 0x0badf00d12345600
	pa-buildid --strict -b libold.so in.pa | has_line '^trace'
	with_id libold.so 0x0badf00d
	refuses 'another build' pa-buildid -b libold.so in.pa
}

@test "another build is refused with both ids, though another entry is blank" {
	with_id app 0x0123456789abcdef
	pa-brstack "$(dialect 02)" >in.pa
	refuses 0123456789abcdef pa-buildid --list "$(dialect 29)" -b app in.pa
	[[ $stderr == *a1b2c3d4e5f60718293a4b5c6d7e8f9012345678* ]]
	ends_with 0 'build ids differ' pa-buildid --list "$(dialect 29)" -b app --ignore-build-id in.pa
}

@test "a module with no id is matched by path, then by name, with one warning" {
	mkdir real
	with_id real/tool 0x0123456789abcdef
	ln -s real/tool link
	sampled "$PWD/real/tool" /elsewhere/tool >in.pa
	ends_with 0 'by its path' pa-buildid -b link in.pa
	[[ ${#stderr_lines[@]} -eq 1 && $(ids <<<"$output") == "- $PWD/real/tool" ]]
	sampled /opt/demo/tool | pa-buildid --list "$(dialect 29)" >in.pa
	ends_with 0 'by its name' pa-buildid -b real/tool in.pa
	refuses --strict pa-buildid --strict -b real/tool in.pa
}

@test "two candidates need --module" {
	with_id tool none
	sampled /a/tool /b/tool >in.pa
	refuses 'choose one with --module KEY' pa-buildid -b tool in.pa
	key=$(awk '$5 == "/b/tool" { print $2 }' in.pa)
	[ "$(pa-buildid -b tool --module "$key" in.pa | ids)" = '- /b/tool' ]
}

@test "never mapped and mapped but not sampled are told apart, and the sampled are listed" {
	with_id idle none
	with_id absent none
	{ mmap_line 4242 0x10000 0x1000 0 /bin/idle && tail -n +2 "$(dialect 02)"; } | pa-brstack >in.pa
	refuses 'idle was mapped but not sampled' pa-buildid -b idle in.pa
	refuses 'absent was never mapped' pa-buildid -b absent in.pa
	[[ $stderr == *' 10 app@'*' 6 libwork.so@'* ]]
	refuses 'no module has a build id that starts with 5eed' pa-buildid --id 5eed in.pa
}

@test "a key without its module line is matched by the binary's hash, then by label" {
	with_id renamed 0x5eed0123456789ab
	pa-brstack "$(dialect 03)" | grep '^trace' >bare.pa
	[ "$(pa-buildid --strict -b renamed bare.pa | grep -c '^trace')" -eq 5 ]
	with_id app none
	ends_with 0 'by its name' pa-buildid -b app bare.pa
}

@test "one path listed with two ids gets neither" {
	printf '%s /opt/demo/app\n' 1111111111111111 2222222222222222 >list.txt
	ends_with 0 'listed with two build ids' pa-buildid --list list.txt <(sampled /opt/demo/app)
	[ "$(ids <<<"$output")" = '- /opt/demo/app' ]
}

@test "a lister that has eaten the start of the pipe is named as the cause" {
	refuses '-i perf.data' pa-buildid --list /dev/null < <(pa-brstack "$(dialect 02)" | tail -c +17)
}

@test "a listing whose lines end in CR alone is not taken for one long path" {
	refuses 'expected a build id and a path' pa-buildid --list - < <(tr '\n' '\r' <"$(dialect 29)")
}
