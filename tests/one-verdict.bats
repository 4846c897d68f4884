# Every tool judges a profile's fit alike. The addresses are those of programs/squares.s.
# shellcheck disable=SC2154 # bats sets status and stderr
load common
load compiler

M=squares@0123456789ab
KERNEL=kernel.kallsyms@0123456789ff

setup() {
	set -o pipefail
	cd "$BATS_TEST_TMPDIR" && build_squares
}

# Each takes a count. The misfits are at 0x1066, a multiplication, and at 0x1067, inside it.
call() { echo "trace $1 0 - $M 0x102b $M 0x1060 0x1076"; }
no_branch() { echo "trace $1 0 - $M 0x1066 $M 0x1060 0x1076"; }
sample() { echo "ip $1 $M 0x1066"; }
no_instruction() { echo "ip $1 $M 0x1067"; }
context() { printf '%s\n' "context $1 branch $M 0x102b 0x1060 0x1002" "context $1 range $M 0x1060 0x1076 0x102b"; }
no_branch_in_context() { echo "context $1 branch $M 0x1066 0x1060 0x1002"; }

# all_say STATUS TEXT [OPTION...]: of the records on stdin, each tool has TEXT for its only word on
# the fit. Those that write a profile exit with STATUS, and those that only look with 0.
all_say() {
	local tool want said
	cat >in.pa
	for tool in pa-emit 'pa-emit -f preagg' pa-profgen pa-report pa-sym pa-heatmap; do
		[[ $tool == pa-emit* || $tool == pa-profgen ]] && want=$1 || want=0
		# shellcheck disable=SC2086 # a tool with its options
		run --separate-stderr $tool -b squares "${@:3}" in.pa
		said=$(sed -nE 's/^pa-[a-z]+: (warning: )?([0-9.]+% of the (branches|samples) [^;]*).*/\2/p' <<<"$stderr")
		if [[ $status -ne $want || $said != "$2" ]]; then
			printf '%s: want status %s and "%s"\ngot status %s and: %s\n' "$tool" "$want" "$2" "$status" "$stderr"
			return 1
		fi
	done
}

BRANCHES='of the branches start at no branch instruction of squares'
SAMPLES='of the samples fall inside an instruction of squares'
OTHER='so the profile is of another build or another BOLT rewrite of it'

@test "branches: silence up to 5%, a warning up to 20%, and then a refusal" {
	{ call 95 && no_branch 5; } | all_say 0 ''
	{ call 80 && no_branch 20; } | all_say 0 "20.0% $BRANCHES"
	{ call 79 && no_branch 21; } | all_say 1 "21.0% $BRANCHES, $OTHER"
}

@test "plain samples are held to the same shares" {
	{ sample 95 && no_instruction 5; } | all_say 0 ''
	{ sample 80 && no_instruction 20; } | all_say 0 "20.0% $SAMPLES"
	{ sample 60 && no_instruction 40; } | all_say 1 "40.0% $SAMPLES, $OTHER"
	pa-report -q -b squares in.pa | grep -x '  misfits   40 (40.0%) fell at no instruction'
	pa-report -q -b squares --json in.pa | grep '"misplaced_samples": 40'
}

@test "an interrupt can strike at any instruction, whether or not its type was recorded" {
	{ call 10 && echo "trace 90 0 irq $M 0x1066 $M 0x1060 -"; } | all_say 0 ''
	{ call 10 && echo "trace 90 0 - $M 0x1066 - - -"; } | all_say 0 ''
	{
		echo "module $KERNEL - _text [kernel.kallsyms]"
		call 10 && echo "trace 90 0 - $M 0x1066 $KERNEL 0x100 -"
	} | all_say 0 ''
}

@test "a branch into a library is no interrupt, and interrupts do not dilute a misfit" {
	{ call 50 && echo "trace 50 0 - $M 0x1066 libc@0123456789cc 0x100 -"; } |
		all_say 1 "50.0% $BRANCHES, $OTHER"
	{ call 5 && no_branch 5 && echo "trace 990 0 irq $M 0x1066 - - -"; } |
		all_say 1 "50.0% $BRANCHES, $OTHER"
}

@test "of traces with contexts, both must fit, unless --records chooses" {
	{ call 10 && context 10; } | all_say 0 ''
	{ no_branch 10 && context 10; } | all_say 1 "100.0% $BRANCHES, $OTHER"
	{ call 10 && context 10 && no_branch_in_context 10; } >mixed.pa
	all_say 1 "50.0% $BRANCHES, $OTHER" <mixed.pa
	all_say 0 '' --records trace <mixed.pa
}

@test "traces and contexts of the same samples count once" {
	{ call 10 && context 10; } >in.pa
	pa-emit -q -b squares in.pa | grep -x '1 main/1 b 1 leaf/1 0 0 10'
	pa-profgen -q -b squares --flat -f counters in.pa | xargs | grep -x '1 60-76:10 1 2b->60:10'
	pa-report -q -b squares --json in.pa | grep -x '  "branches": 10,'
	for records in '' trace context; do
		pa-sym -q -b squares ${records:+--records $records} --ranges in.pa >out
		same_as out <<<'10 23 leaf+0x0 leaf+0x16'
	done
	refuses 'the profile has no ip records' pa-report -q -b squares --records ip in.pa
}

@test "the views take a recording as its fold" {
	without_chains <"$SQUARES/chains.txt" >trace.txt
	write-perf-data -o perf.data trace.txt
	pa-brstack -q -o folded.pa perf.data
	for tool in pa-report pa-sym pa-heatmap 'pa-diff folded.pa'; do
		$tool -q -b squares folded.pa >want
		$tool -q -b squares perf.data | same_as want
	done
}
