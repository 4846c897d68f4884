# Whatever columns the installed perf is asked for, its text gives the profile of its perf.data.
load ../common
load ../traces

# agrees FOLD PERF-SCRIPT-OPTION...
agrees() {
	echo "perf script ${*:2}"
	perf script -i perf.data --show-mmap-events --show-task-events "${@:2}" >printed.txt
	"$1" --strict printed.txt | summary | same_as want.txt
}

@test "branch stacks are read under any columns, with call chains or without" {
	random-trace 5 200 pid,tid,time,event,ip,chain | grep -v SPEC_WRONG_PATH >trace.txt
	write-perf-data -o perf.data trace.txt
	pa-brstack perf.data | summary >want.txt
	for fields in pid tid pid,tid comm,pid pid,period pid,ip pid,ip,dso tid,time,ip,sym,symoff,dso \
		comm,pid,tid,misc,time,period,event,ip,sym pid,flags; do
		agrees pa-brstack -F "$fields,brstack"
		agrees pa-brstack -G -F "$fields,brstack"
	done
	agrees pa-brstack --header --ns -F +brstack
	agrees pa-brstack -L -F +brstack
}
