#!/usr/bin/env bats
# A program behaves under pa-record as it does alone, however the recording ends.
# shellcheck disable=SC2016 # inner shells expand
load ../common
load ../programs

setup_file() {
	need_x86_64
	cd "$BATS_FILE_TMPDIR" || return
	gcc -O1 -pthread -o bystander "$PROGRAMS/bystander.c"
	gcc -O1 -o collatz "$PROGRAMS/collatz.c"
	export PATH=$PWD:$PATH
}

teardown() {
	local job
	for job in $(jobs -p); do
		kill -KILL "$job" 2>/dev/null || true
	done
}

# As many pauses as can be.
record_hard() {
	pa-record --overhead 1000 --depth 16 -o perf.data -- "$@"
}

# eventually COMMAND...
eventually() {
	for _ in {1..1500}; do
		"$@" && return
		sleep 0.02
	done
	echo "never: $*" && return 1
}

# has_state LETTERS PID: Z also stands for a process that is gone.
has_state() {
	local state
	state=$(awk '$1 == "State:" { print $2 }' "/proc/$2/status" 2>/dev/null) || true
	[[ ${state:-Z} == [$1] ]]
}

is_traced() {
	grep -q '^TracerPid:.[1-9]' "/proc/$1"/task/*/status
}

has_samples() {
	(($(cat .pa-*.tmp 2>/dev/null | wc -c) > 20000))
}

each_worker_has_samples() {
	for worker in 1 2 3; do
		pa-brstack --comm "worker $worker" perf.data | grep -c '^trace .* bystander@'
	done
}

# ends_as STATUS PID
ends_as() {
	local status=0
	wait "$2" || status=$?
	[ "$status" -eq "$1" ]
}

# record_script SCRIPT: starts it as a job of its own, and sets `recorder` and `command`.
record_script() {
	set -m
	env --default-signal \
		pa-record -o perf.data -- bash -c "$1; echo \$\$ >pid; until [ -e finish ]; do :; done" 3>&- &
	recorder=$!
	set +m
	eventually test -s pid
	command=$(<pid)
}

start_service() {
	bystander service >ready 3>&- &
	service=$!
	eventually test -s ready
}

# It is on its own again, and has noticed nothing.
service_is_well() {
	eventually eval '! is_traced $service'
	kill -USR1 "$service"
	wait "$service"
}

@test "threads in epoll_wait see no EINTR, and each has samples under its name" {
	record_hard bystander epoll
	each_worker_has_samples
}

@test "an ignored signal neither breaks a wait nor prolongs it, and a handled one breaks it" {
	bystander waits
	record_hard bystander waits
}

@test "no signal is lost" {
	record_hard bystander signals
}

@test "long reads and writes are not cut short" {
	bystander transfers
	record_hard bystander transfers
}

@test "a thread may start another program" {
	record_hard bystander thread-exec
	each_worker_has_samples
}

@test "the command has its parent's input, descriptors and signal settings" {
	# The masks' high bits hold signals that glibc keeps to itself.
	show='cat - /proc/self/timerslack_ns; ls /proc/self/fd
		grep -E "^Sig(Blk|Ign)" /proc/self/status | cut -c 18-'
	launch=(env '--ignore-signal=PIPE,CHLD,INT' --block-signal=USR2)
	"${launch[@]}" bash -c "$show" <<<input >alone
	"${launch[@]}" pa-record -o perf.data -- bash -c "$show" <<<input >recorded
	same_as recorded <alone
}

@test "what the command leaves behind goes on, and is not waited for" {
	pa-record -o perf.data -- bash -c '(until [ -e finish ]; do sleep 0.02; done; touch ended) &' 3>&-
	touch finish
	eventually test -e ended
}

@test "job control stops and continues the command, and the recorder with it" {
	record_script :
	for target in "-$recorder" "$recorder"; do
		kill -TSTP -- "$target"
		eventually has_state T "$recorder"
		has_state tT "$command"
		kill -CONT -- "$target"
		eventually has_state R "$command"
		sleep 0.25 # or the next signals would pass for echoes of these
	done
	touch finish
	wait "$recorder"
}

@test "a command that is stopped stays so until it is continued" {
	record_script :
	kill -STOP "$command"
	sleep 0.2
	touch finish
	sleep 0.2
	has_state tT "$command"
	kill -CONT "$command"
	wait "$recorder"
}

@test "a signal for the recorder reaches the command, and the recording is kept" {
	record_script 'trap "exit 9" TERM'
	eventually has_samples
	kill -TERM "$recorder"
	ends_as 9 "$recorder"
	pa-brstack perf.data | grep -c '^trace .* bash@'
}

@test "a signal for the whole job reaches the command once" {
	record_script 'trap "echo >>signals" INT'
	kill -INT -- "-$recorder"
	eventually test -s signals
	sleep 0.3
	touch finish
	wait "$recorder"
	[ "$(wc -l <signals)" -eq 1 ]
}

@test "a recorder that is killed takes its command along" {
	record_script :
	kill -KILL "$recorder"
	eventually has_state Z "$command"
}

@test "a full disk or a closed pipe ends the recorder and the command" {
	endless=(bash -c 'echo $$ >pid; exec collatz 1000000')
	ends_with 1 'No space left' pa-record -o /dev/full -- "${endless[@]}"
	[ ! -s pid ] || eventually has_state Z "$(<pid)"
	run bash -c 'pa-record -- "$@" | head -c 3000000 >start; echo ${PIPESTATUS[0]}' bash "${endless[@]}"
	[ "$output" = 141 ]
	eventually has_state Z "$(<pid)"
}

@test "a reader that is slow does not hold the command up" {
	pa-record -- bash -c 'collatz; collatz; touch ended' |
		{ eventually test -e ended && pa-brstack -o app.pa; }
	grep -q '^trace .* collatz@' app.pa
}

@test "-p records every thread for --duration, and leaves the process running" {
	start_service
	pa-record -p "$service" --duration 1 --overhead 300 -o perf.data
	each_worker_has_samples
	service_is_well
}

@test "-p ends well at Ctrl-C" {
	start_service
	pa-record -p "$service" --overhead 300 -o perf.data 3>&- &
	eventually has_samples
	kill -INT $!
	wait $!
	pa-brstack perf.data | grep -c '^trace .* bystander@'
	service_is_well
}

@test "-p leaves the process running when the recorder is killed" {
	start_service
	pa-record -p "$service" -o perf.data 3>&- &
	eventually has_samples
	kill -KILL $!
	service_is_well
}

@test "-p ends with the process, whose parent still gets its status" {
	start_service
	pa-record -p "$service" --overhead 300 -o perf.data 3>&- &
	eventually has_samples
	ends_with 1 'is tracing it already' pa-record -p "$service" -o second.data
	kill -TERM "$service"
	ends_as 143 "$service"
	wait $!
}

@test "the program keeps the cores that it was given" {
	script='for ((i = 0; i < 100000; i++)); do :; done; grep Cpus_allowed_list /proc/$$/status'
	first=$(awk '/Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
	for limit in env "taskset -c $first"; do
		$limit bash -c "$script" >want
		# shellcheck disable=SC2086 # a command with its options
		pa-record -q -o perf.data -- $limit bash -c "$script" | same_as want
		$limit pa-record -q -o perf.data -- bash -c "$script" | same_as want
	done
}
