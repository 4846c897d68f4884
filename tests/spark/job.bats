# The Spark job, on a cluster of two executors that listens only on loopback.
load ../common
load ../fleet

export SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=localhost

# pa_spark ARGUMENT...: runs the job. Spark's log is kept in spark.log, and shown if a test fails.
pa_spark() {
	local status=0
	SPARK_LOCAL_DIRS=$BATS_TEST_TMPDIR spark-submit --master 'local-cluster[2,1,1024]' \
		--conf spark.ui.enabled=false --conf spark.master.rest.enabled=false \
		--conf spark.driver.host=127.0.0.1 --conf spark.driver.bindAddress=127.0.0.1 \
		--conf spark.scheduler.minRegisteredResourcesRatio=1 \
		--driver-java-options -XX:TieredStopAtLevel=1 \
		--conf spark.executor.extraJavaOptions=-XX:TieredStopAtLevel=1 \
		"$TESTS/../tools/pa-spark.py" "$@" </dev/null >spark.log 2>&1 3>&- || status=$?
	grep -v ' INFO ' spark.log | tail -n 40
	return $status
}

# make_recordings: hosts/ and all.txt, from the corpus's 100 processes if there is one.
make_recordings() {
	if [[ -n ${PA_CORPUS-} ]]; then
		ln -s "$PA_CORPUS/shared/trace.txt" all.txt
		cut_by_process all.txt hosts
	else
		make_hosts 100
	fi
}

# sabotage TOOL CALL ACTION: fills bin/ with the tools. TOOL runs the function ACTION of
# tests/spark/saboteur at its CALL-th start.
sabotage() {
	mkdir -p bin "calls-$1"
	cp -sn "$PA_BUILD"/bin/* bin
	rm "bin/$1"
	printf '#!/bin/bash\nexec %s"$@"\n' \
		"$(printf '%q ' "$TESTS/spark/saboteur" "$PWD/calls-$1" "$2" "$3" "$PA_BUILD/bin/$1")" >"bin/$1"
	chmod +x "bin/$1"
}

@test "a tree of merges on two executors gives the bytes of one pass, whatever the paths" {
	make_recordings
	paths=(hosts/*)
	# shellcheck disable=SC2016 # a shell must never see this
	mv "${paths[0]}" 'hosts/a b;$(touch hacked) "é'\'
	mv "${paths[1]}" hosts/$'\xff'--kernel
	printf '%s\r\n' hosts/* >list.txt
	pa_spark --bin "$PA_BUILD/bin" --batch 7 --fan-in 3 --input-files list.txt -o sum.pa
	pa-brstack all.txt | cmp sum.pa
	grep -q 'Finished task .*(executor 0)' spark.log
	grep -q 'Finished task .*(executor 1)' spark.log
}

@test "an executor that is killed, and a merge that dies half way, change nothing" {
	make_recordings
	sabotage pa-brstack 9 kill_executor
	sabotage pa-merge 2 die_half_way
	pa_spark --bin bin --batch 7 --fan-in 4 hosts/* -o sum.pa
	grep -q 'Lost executor' spark.log
	grep -q 'ToolFailed: .*pa-merge (status -9)' spark.log
	pa-brstack all.txt | cmp sum.pa
}

@test "a bad recording fails the job by name, and the old sum stays" {
	make_hosts 6
	: >hosts/4005.txt
	echo old >sum.pa
	run -1 pa_spark --bin "$PA_BUILD/bin" --batch 2 hosts/* -o sum.pa
	grep -qxF "pa-spark.py: pa-brstack: $PWD/hosts/4005.txt is empty (status 1)" spark.log
	[ "$(cat sum.pa)" = old ]
}

@test "options reach the fold, and a batch may have no samples but the sum may not" {
	make_hosts 4
	pa_spark --bin "$PA_BUILD/bin" --batch 1 --fold-option=--pid=4003 hosts/* -o sum.pa
	pa-brstack --pid 4003 all.txt | cmp sum.pa
	run -1 pa_spark --bin "$PA_BUILD/bin" --fold-option=--pid=1 hosts/* -o none.pa
	grep -q '^pa-spark.py: pa-merge: the inputs have no counted records' spark.log
	[ ! -e none.pa ]
}
