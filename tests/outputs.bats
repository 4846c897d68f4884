# Outputs, descriptors and signals: nothing is lost, and nothing is left behind.
# shellcheck disable=SC2154,SC2094 # bats sets status; reading and writing one file is the point
load common
load programs

setup() {
	set -o pipefail
	cd "$BATS_TEST_TMPDIR" && make_app && pa-brstack trace.txt >app.pa
}

# spares FILE COMMAND...: it is a usage error, and FILE stays as it was.
spares() {
	cp "$1" saved
	ends_with 2 'the output would destroy it' "${@:2}" && cmp saved "$1"
}

# wait_for TEST...: until the command succeeds.
wait_for() {
	for _ in {1..400}; do
		"$@" && return
		sleep 0.05
	done
	return 1
}

has_open() {
	[[ $(readlink /proc/"$1"/fd/*) == *"$2"* ]]
}

@test "no input is replaced by an output of another kind, under any name" {
	ln -s trace.txt link && ln trace.txt hard && mkdir folder && cp trace.txt folder
	for name in trace.txt link hard; do
		spares trace.txt pa-brstack trace.txt -o $name
	done
	spares trace.txt pa-split -o trace.txt <trace.txt
	spares folder/trace.txt pa-ip folder -o folder/trace.txt
	spares trace.txt pa-split --mmap trace.txt trace.txt
	spares buildids.txt pa-buildid --list buildids.txt app.pa -o buildids.txt
	cp app app.old
	spares app.old pa-rebase --from app.old -b app app.pa -o app.old
	spares app pa-rebase --from app.old -b app app.pa -o app
	for tool in pa-emit pa-profgen pa-report pa-heatmap; do
		spares app $tool -b app app.pa -o app
		spares app.pa $tool -b app app.pa -o app.pa
	done
}

@test "a sum may replace one of its terms" {
	pa-merge app.pa app.pa >want.pa
	cp app.pa total.pa
	pa-merge -o total.pa total.pa app.pa
	cmp want.pa total.pa
}

@test "two outputs cannot share a file" {
	ends_with 2 'two outputs go to' pa-split --mmap both -o ./both trace.txt
	[ ! -e both ]
}

@test "-o appends to a descriptor that appends" {
	for name in /dev/fd/1 /dev/stdout /proc/self/fd/1; do
		echo before >log
		pa-brstack trace.txt -o $name >>log
		{ echo before && cat app.pa; } | same_as log
	done
}

@test "-o makes the file that a dangling link names" {
	mkdir store && ln -s store/new.pa latest
	pa-brstack trace.txt -o latest
	[ -L latest ] && cmp app.pa store/new.pa
}

@test "with stderr closed, no warning lands in the output; with stdout closed, the tool fails" {
	echo 'a stray line' >>trace.txt
	pa-brstack trace.txt -o out.pa 2>&-
	pa-brstack -q trace.txt | cmp - out.pa
	ends_with 1 stdout bash -c 'pa-brstack -q trace.txt >&-'
}

@test "pipes that do not block are waited for" {
	awk 'BEGIN { for (i = 0; i < 100000; i++) printf "ip 1 app@000000000001 0x%08x\n", i }' >many.pa
	# dd changes the flags of the pipe's end, which the tool then shares.
	{ sleep 0.3 && cat many.pa; } |
		{ dd iflag=nonblock oflag=nonblock count=0 status=none && pa-merge; } |
		{ sleep 0.6 && grep '^ip'; } | cmp - many.pa
}

@test "a signal leaves no temporary file" {
	mkdir out && mkfifo input
	ulimit -c 0
	for signal in QUIT XCPU USR1 ALRM TERM; do
		env --default-signal pa-merge -o out/sum.pa <>input 3>&- &
		wait_for has_open $! .tmp
		kill -s $signal $!
		status=0 && wait $! || status=$?
		[ "$(kill -l $status) $(ls -A out)" = "$signal " ]
	done
}

@test "a binary that is truncated while the profile is awaited is an error" {
	mkfifo input
	pa-emit -q -b app input >out 2>log 3>&- &
	wait_for grep -q "$PWD/app" /proc/$!/maps
	: >app
	cat app.pa >input || :
	status=0 && wait $! || status=$?
	[ "$status" -eq 1 ]
	grep -q 'changed while' log
}

@test "a recording that is truncated while it is read is an error" {
	for _ in {1..200}; do cat trace.txt; done >long.txt
	write-perf-data -o long.data long.txt
	for file in long.txt long.data; do
		# The tool cannot get far while nobody takes its output.
		run --separate-stderr bash -o pipefail -c \
			"pa-split -j1 $file | { head -c 5000 && truncate -s 100000 $file && cat; } | tail -n 1"
		[[ $status -eq 1 && $output != '#end' && $stderr == *'while it was being read'* ]]
	done
}
