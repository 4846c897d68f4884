#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets stderr
load ../common
load ../view

overlap() {
	pa-diff "$@" | sed -n 's/^overlap //p'
}

@test "a profile overlaps a longer recording of the same shape wholly" {
	binary app main:64 work:64
	ran app 1:1000-1009 7:1040-1046 >old.pa
	ran app 3:1000-1009 21:1040-1046 >new.pa
	pa-diff --min-overlap 100 -o got old.pa new.pa
	same_as got <<-E
		overlap 100.00% by address
		total 59 to 177 bytes executed (+200.0%)
	E
}

@test "the overlap is the sum of the lesser shares, and the largest moves come first" {
	binary app main:64 work:64 rare:64 steady:64
	ran app 60:1000-1000 30:1040-1040 10:10c0-10c0 >old.pa
	ran app 20:1000-1000 45:1040-1040 25:1080-1080 10:10c0-10c0 >new.pa
	pa-diff -o got old.pa new.pa
	same_as got <<-E
		overlap 60.00% by address
		total 100 to 100 bytes executed (+0.0%)
		     old      new   change  function  old count  new count   growth
		  60.00%   20.00%   -40.00  main             60         20   -66.7%  noise
		   0.00%   25.00%   +25.00  rare              0         25      new  noise
		  30.00%   45.00%   +15.00  work             30         45   +50.0%  noise
	E
	pa-diff -n 1 new.pa old.pa | tail -n 1 | grep -x '  20.00%   60.00%   +40.00  main             20         60  +200.0%  noise'
}

# Plain samples in main, work and rest.
sampled() {
	printf 'ip %s @@ 0x0000%s\n' "$1" 1000 "$2" 1040 "$3" 1080 | profile app
}

@test "a share that fell shows the count that rose" {
	binary app main:64 work:64 rest:64
	sampled 50000 40000 10000 >old.pa
	sampled 62000 73000 15000 >new.pa
	pa-diff -o got old.pa new.pa
	same_as got <<-E
		overlap 91.33% by address
		total 100,000 to 150,000 samples (+50.0%)
		     old      new   change  function  old count  new count   growth
		  50.00%   41.33%    -8.67  main         50,000     62,000   +24.0%
		  40.00%   48.67%    +8.67  work         40,000     73,000   +82.5%
	E
}

@test "a long name is shortened until its row fits a terminal, and stays whole in a file" {
	local name
	name=$(printf 'long%.0s' {1..16})
	binary app "$name:64" work:64 rest:64
	sampled 5 4 1 >old.pa
	sampled 6 3 1 >new.pa
	export COLUMNS=100 NO_COLOR=1
	[ "$(on_terminal 'pa-diff old.pa new.pa' | wc -L)" = 100 ]
	pa-diff old.pa new.pa | has_line " $name "
}

# For 10,000 samples a side, three standard errors are 2.12 points at 50% and 1.23 at 9%.
@test "a change is noise up to three standard errors" {
	binary app main:64 work:64 rest:64
	sampled 5000 4000 1000 >old.pa
	sampled 5200 3950 850 >new.pa
	[ "$(pa-diff old.pa new.pa | awk '$NF == "noise" { print $4 }' | xargs)" = 'main work' ]
	sampled 5220 3880 900 >new.pa
	[ "$(pa-diff old.pa new.pa | awk '$NF == "noise" { print $4 }' | xargs)" = 'work rest' ]
}

@test "the noise of branch stacks follows the number of samples, not of runs" {
	binary app main:64 work:64
	for samples in 100 10000; do
		{ ran app 50000:1000-1000 50000:1040-1040 && echo "tally $samples brstack.used"; } >old.pa
		{ ran app 55000:1000-1000 45000:1040-1040 && echo "tally $samples brstack.used"; } >new.pa
		pa-diff old.pa new.pa >$samples
	done
	grep 'in 100 and 100 samples$' 100
	[ "$(grep -c noise 100) $(grep -c noise 10000)" = '2 0' ]
}

@test "--json has the totals and every function" {
	binary app main:64 _Z4worki:64 rest:64
	sampled 600 300 100 >old.pa
	sampled 400 1400 200 >new.pa
	pa-diff --json -o got old.pa new.pa
	same_as got <<-E
		{
		  "overlap": 60.00, "by": "address", "overlap_by_function": 60.00,
		  "old": {"measure": "samples", "total": 1000, "samples": 1000},
		  "new": {"measure": "samples", "total": 2000, "samples": 2000},
		  "functions": [
		    {"function": "_Z4worki", "demangled": "work(int)", "old": {"percent": 30.0000, "count": 300}, "new": {"percent": 70.0000, "count": 1400}, "change": 40.0000, "noise": false},
		    {"function": "main", "demangled": "main", "old": {"percent": 60.0000, "count": 600}, "new": {"percent": 20.0000, "count": 400}, "change": -40.0000, "noise": false},
		    {"function": "rest", "demangled": "rest", "old": {"percent": 10.0000, "count": 100}, "new": {"percent": 10.0000, "count": 200}, "change": 0.0000, "noise": true}
		  ]
		}
	E
	[ "$(pa-diff --json -n 1 old.pa new.pa | grep -c demangled)" = 1 ]
}

@test "--min-overlap sets the exit status, and the comparison is still written" {
	binary app main:64 work:64
	ran app 1:1000-1000 >old.pa
	ran app 3:1000-1000 1:1040-1040 >new.pa
	pa-diff --min-overlap 75 old.pa new.pa
	ends_with 1 'overlap of 75.00% is below' pa-diff --min-overlap 75.01 -o got old.pa new.pa
	grep 'overlap 75.00%' got
}

@test "within one build, another path through a function is a change, unless --by function" {
	binary app main:64
	ran app 5:1000-1009 >old.pa
	ran app 5:1020-1029 >new.pa
	[ "$(overlap old.pa new.pa)" = '0.00% by address' ]
	[ "$(overlap --by function old.pa new.pa)" = '100.00% by function' ]
	pa-diff old.pa new.pa | has_line 'total 50 to 50 bytes executed (+0.0%); functions agree 100.00%'
}

@test "two builds are matched by name, with a function's parts as one" {
	binary one main:64 work:64
	binary two added:64 work.isra.0:32 work.cold:32 main:64
	ran one 50:1000-1000 50:1040-1040 >old.pa
	ran two 10:1000-1000 40:1040-1040 10:1060-1060 40:1080-1080 >new.pa
	[ "$(overlap old.pa new.pa)" = '90.00% by function' ]
	mv one first
	mv two second
	[ "$(overlap -b second -b first old.pa new.pa)" = '90.00% by function' ]
	refuses 'different builds' pa-diff --by address -b first -b second old.pa new.pa
}

@test "two binaries with one id go with the profiles in order" {
	binary one main:64 work:64
	objcopy --redefine-sym main=work --redefine-sym work=main one two
	ran one 1:1000-1000 >old.pa
	ran two 1:1040-1040 >new.pa
	[ "$(overlap -b one -b two old.pa new.pa)" = '100.00% by function' ]
	pa-diff -b one -b two old.pa old.pa |
		grep -x ' 100.00%    0.00%  -100.00  main              1          0  -100.0%  noise'
}

@test "one build needs no file, and two builds do" {
	binary app main:64
	ran app 1:1000-1000 1:1010-1010 >old.pa
	ran app 1:1000-1000 >same-build.pa
	binary app main:128
	ran app 1:1000-1000 >new.pa
	[ "$(overlap old.pa same-build.pa)" = '50.00% by address' ]
	[ "$(overlap --by function old.pa same-build.pa)" = '50.00% by address' ]
	refuses 'in the old profile' pa-diff -b app old.pa new.pa
}

@test "two stripped builds are refused, not taken for equal" {
	for size in 64 128; do
		binary app main:$size
		ran app 1:1000-1000 >$size.pa
		strip -o stripped-$size app
	done
	refuses 'it has no symbols; use --debug-binary' pa-diff -b stripped-64 -b stripped-128 64.pa 128.pa
}

@test "a changed library with no file counts as changed, with a warning" {
	binary app main:64
	binary lib helper:64
	{ ran app 9:1000-1000 && ran lib 1:1000-1000; } >old.pa
	binary lib helper:128
	{ ran app 9:1000-1000 && ran lib 1:1000-1000; } >new.pa
	ends_with 0 '10.0% of the old profile, as changed' pa-diff old.pa new.pa
	[[ $output == 'overlap 90.00%'* ]]
}

@test "runs and plain samples are compared by function" {
	binary app main:64
	ran app 1:1000-1009 >old.pa
	profile app <<<'ip 1 @@ 0x00001004' >new.pa
	ends_with 0 'comparing bytes executed with samples' pa-diff old.pa new.pa
	[ "$output" = $'overlap 100.00% by function\ntotal 10 bytes executed to 1 samples' ]
}

@test "it takes exactly two profiles, and neither may be empty" {
	binary app main:64
	ran app 1:1000-1009 >old.pa
	ends_with 2 'two profiles' pa-diff old.pa
	echo 'tally 1 ip.samples' >new.pa
	refuses 'nothing ran in the new profile' pa-diff old.pa new.pa
}

@test "the list of inputs belongs to the new profile alone" {
	echo 'ip 1 app@000000000001 0x00001000' >a.pa
	echo 'ip 1 app@000000000001 0x00002000' >b.pa
	echo b.pa >list
	pa-diff -q --input-files list a.pa a.pa | grep '^overlap 50.00%'
}
