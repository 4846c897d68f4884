# pa-emit: its formats and refusals. pa-emit-blocks.bats has the rules of fdata itself.
# shellcheck disable=SC2154 # bats sets stderr
load ../common
load ../programs

setup_file() {
	cd "$BATS_FILE_TMPDIR" && make_app && build_program arm && build_program moved &&
		pa-brstack trace.txt | pa-buildid --list buildids.txt >app.pa &&
		pa-ip "$FIXTURES/app/ip.txt" | pa-buildid --list buildids.txt >ip.pa &&
		pa-mem "$FIXTURES/app/mem.txt" | pa-buildid --list buildids.txt >mem.pa
}

setup() {
	set -o pipefail
	cd "$BATS_TEST_TMPDIR" && cp "$BATS_FILE_TMPDIR"/* .
}

# gives FIXTURE: stdin has the header of what perf2bolt wrote, then its lines in any order.
gives() {
	awk '/^[0-9]/ { body = 1 } body { print | "sort"; next } { print; fflush() }' |
		diff - "$FIXTURES/$1"
}

@test "an x86-64 recording gives perf2bolt's fdata" {
	pa-emit -b app app.pa | gives app/trace.fdata
}

@test "an AArch64 recording gives perf2bolt's fdata" {
	pa-brstack "$FIXTURES/arm/trace.txt" | pa-emit -b arm | gives arm/trace.fdata
}

@test "Arm SPE gives perf2bolt's fdata" {
	pa-brstack "$FIXTURES/arm/spe.txt" >spe.pa
	pa-emit -b arm spe.pa | gives arm/spe.fdata
}

@test "--impute gives a stack's newest entry the mean run of its branch" {
	pa-emit -b app --impute app.pa | gives app/trace-imputed.fdata
	printf 'T 1084 10c0 10c4 3\nT 1084 10c0 10d9 1\nB 1084 10c0 7 0\n' |
		pa-emit -b app --impute -f preagg | grep -x 'T 1084 10c0 10c9 7'
}

@test "plain samples give perf2bolt's no_lbr fdata" {
	pa-emit -b app ip.pa | gives app/ip.fdata
}

@test "loads are named after the data, in a PIE too, and follow the branches" {
	pa-emit -b app app.pa mem.pa >out
	grep '^4' out | gives app/mem.fdata
	[ "$(cut -c1 out | uniq | xargs)" = '1 4' ]
}

@test "a profile of both branches and plain samples needs --records" {
	refuses 'choose with --records trace or --records ip' pa-emit -b app app.pa ip.pa
	pa-emit -b app --records trace app.pa ip.pa | gives app/trace.fdata
	pa-emit -b app --records ip app.pa ip.pa | gives app/ip.fdata
	refuses 'no plain samples in app' pa-emit -b app --records ip app.pa
}

@test "a recording needs no fold: its branch stacks count, or else its plain samples" {
	write-perf-data -o perf.data trace.txt
	pa-emit -b app perf.data | gives app/trace.fdata
	pa-emit -b app <trace.txt | gives app/trace.fdata
	pa-split trace.txt | pa-mmap | pa-emit -b app | gives app/trace.fdata
	write-perf-data --pipe "$FIXTURES/app/ip.txt" | pa-emit -b app | gives app/ip.fdata
	pa-emit -b app "$FIXTURES/app/ip.txt" | gives app/ip.fdata
}

@test "a recording adds up with a profile" {
	pa-brstack -o folded.pa trace.txt
	pa-emit -b app folded.pa trace.txt >out
	awk '{ $7 *= 2; $8 *= 2; print }' "$FIXTURES/app/trace.fdata" | diff - <(sort out)
}

@test "--records ip takes the plain samples of a recording that has branch stacks too" {
	printf ' 4000 %17s 0x55005fa51084/0x55005fa510c0/P/-/-/1/\n' 55005fa510c0 55005fa510c0 |
		cat <(grep PERF_RECORD trace.txt) - >both.txt
	pa-emit -q -b app --records ip both.txt >out
	same_as out <<<$'no_lbr\n1 mix/1 0 2'
	pa-emit -q -b app both.txt | grep -x '1 scan [0-9a-f]* 1 mix/1 0 0 2'
}

@test "a recording that cannot be used is refused with the fold's advice" {
	grep -v PERF_RECORD trace.txt >unmapped.txt
	refuses 'add --show-mmap-events' pa-emit -b app unmapped.txt
	[[ $stderr == *"for a fold's options, run pa-brstack"* ]]
}

@test "preagg has a T for each trace and a B for the mispredicts of each branch" {
	pa-emit -b app -f preagg >out <<-END
		trace 2 1 - app@000000000001 0x00001084 app@000000000001 0x000010c0 0x000010cf
		trace 3 2 - app@000000000001 0x00001084 app@000000000001 0x000010c0 -
		trace 4 0 - libc@000000000002 0x00000100 app@000000000001 0x00001062 0x00001070
		trace 5 0 - libc@000000000002 0x00000200 app@000000000001 0x00001062 0x00001070
		trace 6 0 - libc@000000000002 0x00000300 libc@000000000002 0x00000400 0x00000500
	END
	same_as out <<-END
		T 0 1062 1070 9
		T 1084 10c0 10cf 2
		B 1084 10c0 0 3
		T 1084 10c0 ffffffffffffffff 3
	END
}

@test "preagg read back gives the same fdata" {
	pa-emit -b app -f preagg app.pa | pa-emit -b app | gives app/trace.fdata
	pa-emit -b app -f preagg ip.pa | pa-emit -b app | gives app/ip.fdata
	pa-emit -b app -f preagg-legacy app.pa | tee legacy | pa-emit -b app | gives app/trace.fdata
	[ "$(cut -c1 legacy | sort -u | xargs)" = 'B F f' ]
}

@test "preagg keeps each of BOLT's own records" {
	printf '%s\n' 'R 10e1 1089 1089 2' 'r 1062 1070 3' 'f 1062 1070 4' 'F 1062 1070 5' >in
	pa-emit -b app -f preagg in | diff - in
}

@test "the call graph counts calls and tail calls, heaviest first" {
	pa-emit -b app -f callgraph app.pa >out
	awk '$6 == 0 && $2 != $5 { sub("/1", "", $2); sub("/1", "", $5); print $2, $5, $8 }' \
		"$FIXTURES/app/trace.fdata" | sort -k3nr | same_as out
	grep '^add_digit mix ' out
}

@test "formats that need branches refuse plain samples" {
	refuses 'no branches in app' pa-emit -b app -f callgraph ip.pa
	refuses 'no branches in app' pa-emit -b app -f preagg-legacy ip.pa
	ends_with 2 'cannot hold plain samples' pa-emit -b app -f callgraph --records ip ip.pa
	ends_with 0 'memory loads are left out' pa-emit -b app -f preagg app.pa mem.pa
}

@test "a stripped binary needs --debug-binary, except for preagg" {
	"$(binutil app objcopy)" --only-keep-debug app app.debug
	"$(binutil app strip)" -o stripped app
	refuses 'stripped is stripped; name its symbols with --debug-binary' pa-emit -b stripped app.pa
	pa-emit -b stripped --debug-binary app.debug app.pa | gives app/trace.fdata
	pa-emit -b stripped -f preagg app.pa | pa-emit -b app | gives app/trace.fdata
	pa-emit -b stripped --allow-stripped app.pa | gives app/stripped.fdata
	refuses 'app.debug is a debug file' pa-emit -b app.debug app.pa
	refuses 'does not belong to' pa-emit -b stripped --debug-binary arm app.pa
}

@test "another architecture is refused, except for preagg" {
	printf '\363' | dd of=app bs=1 seek=18 conv=notrunc status=none # EM_RISCV
	refuses 'only x86-64 and AArch64' pa-emit -b app app.pa
	pa-emit -b app -f preagg app.pa | cmp - <(pa-emit -b "$BATS_FILE_TMPDIR/app" -f preagg app.pa)
}

@test "what is no program is refused" {
	refuses 'trace.txt is not an ELF file' pa-emit -b trace.txt app.pa
	head -c 5000 app >cut-short
	refuses 'cut short' pa-emit -b cut-short app.pa
	"$(binutil app as)" -o object "$PROGRAMS/app.s"
	refuses 'not a program or a shared library' pa-emit -b object app.pa
	ends_with 2 'no binary given' pa-emit app.pa
}

@test "a module with another build id is refused with both ids" {
	build_program app app -pie --emit-relocs --build-id=0x0123456789abcdef
	refuses "$(cut -d' ' -f1 buildids.txt)" pa-emit -b app app.pa
	[[ $stderr == *0123456789abcdef* ]]
	pa-emit -b app --ignore-build-id app.pa | gives app/trace.fdata
}

@test "a module with no id is matched by name with a warning, which --strict makes an error" {
	pa-brstack trace.txt >bare.pa
	ends_with 0 'warning' pa-emit -b app bare.pa
	gives app/trace.fdata <<<"$output"
	refuses 'build id' pa-emit -b app --strict bare.pa
}

@test "a profile of other modules is refused, and lists them" {
	refuses 'app@' pa-emit -b arm app.pa
}

@test "a profile with nothing in any function is refused" {
	refuses 'nothing to write' pa-emit -b app <<<'T 10e1 1089 1089 1'
	refuses 'nothing to write' pa-emit -b app <<<'S 5000 1'
}

@test "over 20% of the branches at no branch instruction is refused" {
	ends_with 0 '20.0% of the branches' pa-emit -b app <<<$'B 1084 10c0 80 0\nB 1050 10c0 20 0'
	printf 'B 1084 10c0 79 0\nB 1050 10c0 21 0\n' >in
	refuses '21.0% of the branches start at no' pa-emit -b app in
	refuses '21.0% of the branches start at no' pa-emit -b app -f preagg in
	pa-emit -b app --max-mismatch 21 in | grep -x '1 scan 0 1 mix/1 0 0 21'
}

@test "a cut or broken profile leaves the output file as it was" {
	echo before >out
	head -n -1 app.pa >cut.pa
	refuses '#end' pa-emit -b app -o out cut.pa
	sed '9s/0x/0y/' app.pa >broken.pa
	refuses 'broken.pa:9' pa-emit -b app -o out broken.pa
	same_as out <<<before
}

@test "an output file that is replaced keeps its mode" {
	umask 022
	for mode in 600 664; do
		echo before >out
		chmod $mode out
		pa-emit -b app -o out app.pa
		gives app/trace.fdata <out
		[ "$(stat -c %a out)" = $mode ]
	done
}

@test "a full disk is an error" {
	refuses 'No space left' pa-emit -b app -o /dev/full app.pa
}

@test "counts that would wrap are refused" {
	refuses 'limit of 18446744073709551615' pa-emit -b app <<-END
		T 1084 10c0 10cf 18446744073709551615
		T 1084 10c0 10d9 1
	END
}

@test "a rewritten binary's branches and runs are translated to the original" {
	pa-emit -b moved "$FIXTURES/moved/trace.preagg" | gives moved/trace.fdata
}

@test "a rewritten binary's plain samples are placed within their part, under llvm-bolt's headers" {
	printf 'E cycles\nS 1014 2\nS 1025 3\n' | pa-emit -b moved >out
	same_as out <<-END
		no_lbr cycles:
		boltedcollection
		1 work/work.c/1 9 3
		1 work/work.c/1 b 2
	END
	refuses 'samples lie at no live instruction' pa-emit -b moved <<<'S 1022 1'
}

@test "a translation note that is cut at any byte is refused" {
	"$(binutil moved objcopy)" --dump-section .note.bolt_bat=note moved
	for ((size = 0; size < 20 + $(od -An -j4 -N4 -tu4 note); size++)); do
		head -c $size note >part
		"$(binutil moved objcopy)" --update-section .note.bolt_bat=part moved damaged
		refuses 'translation note is damaged' pa-emit -b damaged "$FIXTURES/moved/trace.preagg"
	done
}

@test "the kernel's branches are placed in vmlinux, wherever it was loaded" {
	BASE=0xffffffff81000000 build_program app vmlinux --defsym _text=0xffffffff81001000
	sed -e 's/0x55005fa51/0xffffffffa3c01/g' -e '/MMAP/c\
 0 PERF_RECORD_MMAP -1/0: [0xffffffffa3c01000(0x1000) @ 0xffffffffa3c01000]: x [kernel.kallsyms]_text' \
		trace.txt | pa-brstack --kernel | pa-emit -b vmlinux | gives app/trace.fdata
}

@test "--all writes each module that it finds, and lists the others with the reason" {
	mkdir -p root/opt/demo && cp app arm root/opt/demo
	pa-brstack "$FIXTURES/arm/trace.txt" >arm.pa
	sed s/demo.app/demo\\/gone/ trace.txt | pa-brstack >gone.pa
	pa-emit --all -d new/out --symfs root app.pa arm.pa gone.pa >list
	gives app/trace.fdata <new/out/app@*.fdata
	gives arm/trace.fdata <new/out/arm@*.fdata
	[ "$(find new -type f | wc -l)" = 2 ]
	grep -x 'wrote app@[0-9a-f]* new/out/app@[0-9a-f]*\.fdata' list
	grep '^skipped gone@.* no such file' list
}

@test "--all skips a binary that cannot be used, and fails if that leaves none" {
	mkdir -p root/opt/demo && "$(binutil app strip)" -o root/opt/demo/app app
	refuses 'no module could be written' pa-emit --all -d out --symfs root app.pa
	[[ $output == 'skipped app@'*'is stripped'* ]]
}

@test "no key or path leads --all out of its directory" {
	mkdir -p root/opt/demo && cp app root/opt/demo
	sed 's|app@|../../up@|g' app.pa | pa-emit --all -d a/b/out --symfs root
	[ "$(find . -name '*.fdata' -printf '%h\n')" = ./a/b/out ]
}

@test "--all and -d need each other, and exclude -b" {
	ends_with 2 'name it with -d' pa-emit --all app.pa
	ends_with 2 '-d needs --all' pa-emit -d out -b app app.pa
	ends_with 2 'takes no -b' pa-emit --all -d out -b app app.pa
}

@test "counts stay within the 63 bits that BOLT reads" {
	most=9223372036854775807
	for format in fdata preagg preagg-legacy; do
		pa-emit -q -b app -f $format <<<"B 1084 10c0 $most 0" | has_line -w $most
		for more in 'T 1084 10c0 10c4 1' 'B 1084 10c0 0 9223372036854775808'; do
			refuses "limit of $most" pa-emit -b app -f $format <<<"B 1084 10c0 $most 0"$'\n'"$more"
			[ -z "$output" ]
		done
	done
	for format in fdata preagg; do
		refuses "limit of $most" pa-emit -b app -f $format <<<'S 1084 9223372036854775808'
	done
	refuses "limit of $most" pa-emit -b app app.pa <(awk '$1 == "load" { $2 = "9223372036854775808" }
		$1 != "load" || !loads++' mem.pa)
}
