# shellcheck disable=SC2154,SC2016 # bats sets stderr; a file name holds a $
load ../common
load ../programs

setup() {
	set -o pipefail
	cd "$BATS_TEST_TMPDIR" && make_app && write-perf-data -o perf.data trace.txt
}

# holds FILE FIXTURE...: FILE has the lines of what perf2bolt wrote.
holds() {
	local file=$1
	shift
	(cd "$FIXTURES" && sort "$@") | diff - <(sort "$file")
}

# fake NAME SCRIPT: a program on PATH that logs its arguments to NAME.log and runs SCRIPT.
fake() {
	mkdir -p fakes
	printf '#!/bin/sh\necho "$*" >>%s.log\n%s\n' "$1" "$2" >"fakes/$1"
	chmod +x "fakes/$1"
	PATH=$PWD/fakes:$PATH
}

@test "the usual command gives perf2bolt's profile and a summary, without perf" {
	fake perf 'exit 1'
	ends_with 0 'read 167 samples and used 167' pa-perf2bolt -p perf.data -o out app
	[[ $stderr == *'wrote 28 records and 0 memory records to out'* ]]
	holds out app/trace.fdata
	[ ! -e perf.log ]
}

@test "options take one dash or two, = or a space, and the binary stands anywhere" {
	pa-perf2bolt app -perfdata=perf.data --o out --strict=0 -lite -v 1 --aggregate-only -nl=false
	holds out app/trace.fdata
	pa-perf2bolt --p=perf.data app -o=- >piped
	holds piped app/trace.fdata
}

@test "paths stay text" {
	cp perf.data './-a b;$(touch x)'
	pa-perf2bolt -p '-a b;$(touch x)' -o "o'ut *" app
	holds "o'ut *" app/trace.fdata
	[ ! -e x ]
}

@test "-p can be repeated" {
	pa-perf2bolt -p perf.data -p perf.data -o out app
	awk '{ $7 *= 2; $8 *= 2; print }' "$FIXTURES/app/trace.fdata" | diff - <(sort out)
}

@test "saved text is taken in each spelling" {
	for options in '--perfscript trace.txt' '--perfscript=trace.txt' '-ps -p trace.txt' '-p trace.txt -ps'; do
		# shellcheck disable=SC2086
		pa-perf2bolt -o out $options app
		holds out app/trace.fdata
		rm out
	done
}

@test "-nl and --ba use plain samples" {
	for option in -nl --ba --basic-events; do
		pa-perf2bolt $option -p "$FIXTURES/app/ip.txt" -o out$option app
		holds out$option app/ip.fdata
	done
}

@test "--pa reads pre-aggregated text, and --ba chooses its samples" {
	pa-brstack trace.txt | pa-emit -b app -f preagg >both
	pa-ip "$FIXTURES/app/ip.txt" | pa-emit -b app -f preagg >>both
	pa-perf2bolt --pa -p both -o out app
	holds out app/trace.fdata
	pa-perf2bolt --pa --ba -p both -o out app
	holds out app/ip.fdata
}

@test "memory loads are added unless turned off" {
	write-perf-data -o mem.data "$FIXTURES/app/mem.txt"
	pa-perf2bolt -p perf.data -p mem.data -o out app
	holds out app/trace.fdata app/mem.fdata
	pa-perf2bolt -p trace.txt -p "$FIXTURES/app/mem.txt" -o out app
	holds out app/trace.fdata app/mem.fdata
	pa-perf2bolt -p trace.txt -p "$FIXTURES/app/mem.txt" -o out --parse-mem-profile=0 app
	holds out app/trace.fdata
}

@test "--dry-run prints a pipeline that does the same, and does nothing" {
	pa-perf2bolt --dry-run -p perf.data -o out app --pid 4000 --max-samples=999 \
		--ignore-build-id --allow-stripped --impute-trace-fall-through >pipeline
	same_as pipeline <<-END
		pa-brstack --pid 4000 --max-samples 999 perf.data | pa-emit -b app --ignore-build-id --allow-stripped --impute -o out
	END
	[ ! -e out ]
	bash pipeline
	holds out app/trace-imputed.fdata
}

@test "the Skylake workaround is on just for x86 binaries that BOLT has rewritten" {
	build_program moved
	[[ $(pa-perf2bolt --dry-run -p perf.data -o out moved) == 'pa-brstack --skylake '* ]]
	run -0 pa-perf2bolt --dry-run -p perf.data -o out app
	[[ $output != *skylake* ]]
}

@test "the kernel's samples are kept for a kernel, or when asked for" {
	BASE=0xffffffff81000000 build_program app vmlinux -no-pie
	[[ $(pa-perf2bolt --dry-run -p perf.data -o out -nl vmlinux) == 'pa-ip --kernel '* ]]
	[[ $(pa-perf2bolt --dry-run -p perf.data -o out --ignore-interrupt-lbr=0 app) == 'pa-brstack --kernel '* ]]
}

@test "--itrace starts perf script once" {
	build_program arm
	fake perf "cat '$FIXTURES/arm/spe.txt'"
	pa-perf2bolt --spe --itrace=bl -p perf.data -o out arm
	holds out arm/spe.fdata
	pa-perf2bolt --itrace=i100usle --parse-mem-profile -p perf.data -o out arm
	same_as perf.log <<-END
		script -f -i perf.data --itrace=bl --show-mmap-events --show-task-events -F pid,brstack
		script -f -i perf.data --itrace=i100usle --show-mmap-events --show-task-events -F pid,event,addr,ip,brstack
	END
}

@test "advice about another tool's option says where that option belongs" {
	strip -o stripped app
	ends_with 1 '--debug-binary' pa-perf2bolt -p perf.data -o out stripped
	[[ $stderr == *'; such options belong to the commands that --dry-run prints' ]]
	ends_with 1 'not an ELF file' pa-perf2bolt -p perf.data -o out trace.txt
	[[ $stderr != *--dry-run* ]]
}

@test "when any stage fails, so does the whole, and there is no output" {
	fake perf 'cat trace.txt; exit 3'
	ends_with 1 'perf failed with status 3' pa-perf2bolt --itrace=il -p perf.data -o out app
	ends_with 1 'missing.data' pa-perf2bolt -p missing.data -o out app
	ends_with 1 'pid' pa-perf2bolt -p perf.data --pid 1 -o out app
	ends_with 1 'not an ELF file' pa-perf2bolt -p perf.data -o out trace.txt
	[ ! -e out ]
}

@test "YAML is handed to llvm-bolt" {
	fake llvm-bolt 'sed "s/^/# /" "$3" >"$7"'
	pa-perf2bolt -p perf.data -o out -w out.yaml app
	holds out app/trace.fdata
	sed 's/^/# /' out | cmp - out.yaml
	[[ $(<llvm-bolt.log) == 'app -data '*' -o /dev/null -w '* ]]
	pa-perf2bolt -p perf.data -o only.yaml --profile-format=yaml app
	cmp only.yaml out.yaml
	LLVM_BOLT=/nowhere/llvm-bolt ends_with 1 'YAML needs llvm-bolt' \
		pa-perf2bolt -p perf.data -o yaml --profile-format=yaml app
}

@test "when llvm-bolt fails, no output is made or changed" {
	fake llvm-bolt 'echo partial >"$7"; exit 4'
	ends_with 1 'llvm-bolt failed with status 4' pa-perf2bolt -p perf.data -o out -w out.yaml app
	[[ ! -e out && ! -e out.yaml ]]
	echo old >out.yaml
	ends_with 1 'failed' pa-perf2bolt -p perf.data --profile-format=yaml -o out.yaml app
	same_as out.yaml <<<old
}

@test "a signal ends the programs that it runs, and leaves nothing" {
	mkfifo started
	fake perf 'echo $$ >started; exec sleep 600'
	for signal in TERM KILL; do
		pa-perf2bolt --itrace=il -p perf.data -o /dev/stdout app >out &
		read -r child <started
		kill -$signal $!
		wait $! || true
		timeout 60 sh -c "while grep -qs '^State:.[^Z]' /proc/$child/status; do sleep 0.05; done"
		[ ! -s out ]
	done
}

@test "-o takes /dev/stdout, and a path that ends in a newline" {
	pa-perf2bolt -p perf.data -o /dev/stdout app >piped
	holds piped app/trace.fdata
	echo precious >out
	pa-perf2bolt -p perf.data -o $'out\n' app
	holds $'out\n' app/trace.fdata
	same_as out <<<precious
	rm $'out\n'
	pa-perf2bolt --dry-run -p perf.data -o $'o"u\'t *\\\n' app | bash
	holds $'o"u\'t *\\\n' app/trace.fdata
}

@test "no output may be an input, or the other output" {
	fake llvm-bolt 'exit 0'
	cksum app perf.data >before
	ends_with 2 'app is an input' pa-perf2bolt -p perf.data -o app app
	ends_with 2 'perf.data is an input' pa-perf2bolt -p perf.data -o out -w perf.data app
	ends_with 2 'two outputs' pa-perf2bolt -p perf.data -o out -w ./out app
	cksum app perf.data | same_as before
}

@test "its advice names its own options" {
	refuses 'use plain samples with -ba' pa-perf2bolt -p "$FIXTURES/app/ip.txt" -o out app
}

@test "a wrong command line is a usage error" {
	ends_with 2 "unknown option '--bogus'" pa-perf2bolt --bogus -p perf.data -o out app
	ends_with 2 'name the output with -o' pa-perf2bolt -p perf.data app
	ends_with 2 'name one binary' pa-perf2bolt -p perf.data -o out
	ends_with 2 '-p needs a value' pa-perf2bolt -o out app -p
	ends_with 2 'bad value in --spe=maybe' pa-perf2bolt --spe=maybe -p perf.data -o out app
}
