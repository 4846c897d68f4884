#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets stderr
load ../common
load ../view
load ../compiler

MACHINES=(x86_64 aarch64)

# release FILE [CHANGE...]: builds programs/releases.s for $machine, and lists its labels in
# FILE.labels. Offsets in the file are also addresses.
release() {
	local file=$1 tools=${machine:-x86_64}-linux-gnu changes=("${@:2}")
	[[ $tools != aarch64* ]] || changes+=(ARM)
	printf -- '--defsym %s=1\n' RELEASE "${changes[@]}" >options
	"$tools-as" @options --keep-locals -o release.o "$PROGRAMS/releases.s"
	"$tools-ld" -T "$PROGRAMS/layout.ld" --defsym base=0 -pie --no-dynamic-linker -e main --discard-none \
		-z max-page-size=4096 -z noexecstack --build-id -o "$file" release.o
	"$tools-readelf" -sW "$file" | awk '$8 ~ /^\.L/ { print substr($8, 3), "0x" substr($2, 9) }' >"$file.labels"
	"$tools-objcopy" --wildcard --strip-symbol='.L*' "$file"
}

# placed FILE: a profile of the records on stdin, where :NAME is the offset of a label.
placed() {
	awk 'NR == FNR { offset[":" $1] = $2; next }
		{ for (i = 1; i <= NF; i++) if ($i in offset) $i = offset[$i]; print }' "$1.labels" - | profile "$1"
}

# path FILE COUNT LABEL...: the traces of COUNT trips. The labels are each branch and its target in
# turn, and last the first branch again.
path() {
	local file=$1 count=$2
	for ((i = 3; i + 2 <= $#; i += 2)); do
		printf 'trace %s 0 - @@ :%s @@ :%s :%s\n' "$count" "${@:i:3}"
	done | placed "$file"
}

# ran_as FILE 'RARE' 'USUAL' ['AFTER']: 30 and 70 trips round main's loop, with those branches
# within pick, and after it.
ran_as() {
	local before='again loop call_pick pick' after=${4:-'pick_ret picked call_leaf leaf leaf_ret left'}
	# shellcheck disable=SC2086 # lists of labels
	{ path "$1" 30 $before $2 $after again && path "$1" 70 $before $3 $after again; } | pa-merge
}

# flow FILE: what the back ends read of the traces on stdin: BOLT's branches, and the runs.
flow() {
	cat >flow.pa
	pa-emit --strict --max-mismatch 0 -b "$1" flow.pa
	awk '$1 == "trace" && $9 ~ /^0x/ { n[$8 " " $9] += $2 } END { for (run in n) print run, n[run] }' flow.pa | sort
}

old_release() {
	release old
	ran_as old 'test rare' 'skip join' >old.pa
}

# carried_as 'CHANGE...' 'RARE' 'USUAL': the old profile becomes what that release would have given.
carried_as() {
	for machine in "${MACHINES[@]}"; do
		old_release
		# shellcheck disable=SC2086 # a list
		release new $1
		pa-rebase --from old -b new -o got.pa old.pa 2>"$machine.said"
		flow new <got.pa >got
		ran_as new "$2" "$3" | flow new | same_as got
	done
}

said() {
	for machine in "${MACHINES[@]}"; do
		same_as "$machine.said" <<<"pa-rebase: from old to new: $1"
	done
}

@test "onto the same build, the records stay as they are" {
	make_app
	pa-brstack trace.txt | pa-buildid --list buildids.txt >app.pa
	pa-rebase --from app -b app app.pa | pa-emit -b app | cmp - <(pa-emit -b app app.pa)
	ends_with 0 'the profile is of app already' pa-rebase -b app app.pa
	[ "$output" = "$(cat app.pa)" ]
}

@test "functions that only moved are carried exactly" {
	carried_as MOVED 'test rare' 'skip join'
	said '100.0% carried exactly, 0.0% matched, 0.0% dropped'
	ran_as new 'test rare' 'skip join' | diff - <(grep -v '^tally' got.pa)
	[ "$(tally rebase.exact got.pa)" = 600 ]
}

@test "a function is found under a new suffix, and by its code under a new name" {
	for change in CLONED RENAMED 'RENAMED LONGER'; do
		carried_as "MOVED $change" 'test rare' 'skip join'
	done
}

# Of each trip's six traces, two lead into pick.
@test "a block that grew keeps its count" {
	carried_as LONGER 'test rare' 'skip join'
	said '66.7% carried exactly, 33.3% matched, 0.0% dropped'
}

@test "a condition that was turned round gets the other count" {
	carried_as INVERTED 'skip join' 'test usual'
}

@test "counts follow a block into a cold part, and back out of it" {
	carried_as SPLIT 'test rare back join' ''
	flow old <old.pa >want
	pa-rebase --from new -b old got.pa | flow old | same_as want
}

@test "the flow passes a new check, and nothing takes its branch" {
	carried_as GUARDED 'test rare' 'skip join'
}

@test "when one way is removed, all trips take the other" {
	carried_as NO_RARE '' ''
}

@test "what ended in a return goes on through a new check before it" {
	carried_as PROTECTED 'test rare' 'skip join'
}

@test "nothing flows into a call that never returns, though a branch like the old one leads there" {
	carried_as 'NO_RARE FATAL' 'test usual' 'test usual'
}

@test "a function that is gone is dropped, and the flow closes over its call" {
	for machine in "${MACHINES[@]}"; do
		old_release
		release new NO_LEAF
		pa-rebase --from old -b new -o got.pa old.pa
		[ "$(tally rebase.dropped.no-function got.pa)" = 100 ]
		pa-emit -b new got.pa | diff - <(ran_as new 'test rare' 'skip join' 'pick_ret picked' | pa-emit -b new)
	done
}

@test "a function that has only its name left is dropped" {
	old_release
	release new REWRITTEN
	pa-rebase --from old -b new -o got.pa old.pa
	[ "$(tally rebase.dropped.no-function got.pa)" = 100 ]
	pa-emit -b new -o got.fdata got.pa
	run -1 grep '^1 leaf' got.fdata
}

@test "mispredicts and the kinds of branches are carried" {
	release old
	release new LONGER
	ran_as old 'test rare' 'skip join' |
		awk -v test="$(awk '$1 == "test" { print $2 }' old.labels)" '$6 == test { $3 = 12; $4 = "cond" } 1' >old.pa
	pa-rebase --from old -b new old.pa | has_line -xF "$(placed new <<<'trace 30 12 cond @@ :test @@ :rare :pick_ret' | tail -n 1)"
}

# same_records OLD NEW: the records on stdin are carried to the same labels.
same_records() {
	cat >records
	placed "$1" <records | pa-rebase --from "$1" -b "$2" | grep -v '^tally' >got.pa
	placed "$2" <records | pa-merge | same_as got.pa
}

@test "plain samples and loads follow their instructions and variables" {
	for machine in "${MACHINES[@]}"; do
		release old
		release new MOVED INVERTED LONGER
		same_records old new <<-E
			ip 5 @@ :leaf
			ip 7 @@ :rare
			ip 9 @@ :late
			load 3 @@ :load :counter
		E
	done
}

@test "a sample of code that is gone is dropped" {
	release old
	release new NO_RARE
	printf 'ip %s @@ :%s\n' 9 pick 1 rare | placed old | pa-rebase --from old -b new -o got.pa
	[ "$(tally rebase.matched got.pa) $(tally rebase.dropped.no-code got.pa)" = '9 1' ]
}

@test "a context is carried where its function is intact and its callers still call" {
	for machine in "${MACHINES[@]}"; do
		release old
		release new MOVED LONGER
		same_records old new <<-E
			context 4 range @@ :leaf :leaf_ret :call_leaf
			context 4 branch @@ :leaf_ret :left :call_leaf
			context 6 branch @@ :call_pick :pick -
		E
		printf 'context %s range @@ %s\n' 8 ':loop :call_pick -' 3 ':rare :pick_ret :call_pick' | placed old |
			pa-rebase --from old -b new -o got.pa
		[ "$(tally rebase.exact got.pa) $(tally rebase.dropped.no-code got.pa)" = '8 3' ]
	done
}

@test "a call stack follows its calls and its sample, and keeps its count where code is gone" {
	for machine in "${MACHINES[@]}"; do
		release old
		release new MOVED NO_RARE
		# A caller is the byte before the label that its call returns to.
		for build in old new; do
			picked=$(awk '$1 == "picked" { print $2 }' $build.labels)
			printf 'calls 0x%08x\n' $((picked - 1)) >>$build.labels
		done
		same_records old new <<<'stack 4 sh - - @@ :calls @@ :leaf other@0123456789ab 0x10'
		printf 'stack %s - @@ :calls @@ :%s\n' 3 rare 9 leaf | placed old | pa-rebase --from old -b new -o got.pa
		has_line -xF "$(placed new <<<'stack 3 - @@ :calls - -' | tail -n 1)" <got.pa
		[ "$(tally rebase.dropped.no-code got.pa)" = 3 ]
	done
}

@test "other modules pass through, and branches to and from them follow" {
	release old
	release new MOVED
	same_records old new <<-E
		event 7 trace cycles:u
		trace 2 1 cond lib@000000000001 0x00000010 lib@000000000001 0x00000020 0x00000030
		trace 3 0 call lib@000000000001 0x00000030 @@ :leaf :leaf_ret
		trace 3 0 ret @@ :leaf_ret lib@000000000001 0x00000035 0x00000040
		ip 4 lib@000000000001 0x00000010
	E
}

# Three releases that all ran as ./app, of which the first two are kept in builds/.
fleet() {
	mkdir builds
	release app
	ran_as app 'test rare' 'skip join' >1.pa
	cp app builds/1
	release app INVERTED
	ran_as app 'skip join' 'test usual' >2.pa
	cp app builds/2
	release app MOVED SPLIT
	ran_as app 'test rare back join' '' >3.pa
	pa-merge --weighted-input=3,3.pa | flow app >want
}

@test "all old builds are found by their ids, and add up with the new one" {
	fleet
	for build in builds/*; do
		id=$(build_id "$build")
		install -D "$build" "cache/.build-id/${id:0:2}/${id:2}/elf"
	done
	ends_with 0 'from 2 builds to app' pa-rebase --buildid-dir cache -b app -o got.pa 1.pa 2.pa 3.pa
	flow app <got.pa | same_as want
	[ "$(grep -c '^module' got.pa)" = 1 ]
	pa-rebase --from builds/2 --from builds/1 -b app 3.pa 2.pa 1.pa | cmp - got.pa
}

@test "an old build that is missing stays as it is, with a warning" {
	fleet
	refuses 'no old build of app was found' pa-rebase -b app 1.pa 3.pa
	id=$(build_id builds/1)
	install -D builds/1 "cache/.build-id/${id:0:2}/${id:2}/elf"
	ends_with 0 "(build id $(build_id builds/2))" pa-rebase --buildid-dir cache -b app 1.pa 2.pa
	grep '^trace' 2.pa >kept
	grep -xFf kept <<<"$output" | same_as kept
	refuses 'cannot carry' pa-rebase --strict --buildid-dir cache -b app 1.pa 2.pa
}

@test "a stripped old build takes its symbols from another file" {
	old_release
	release new MOVED INVERTED
	pa-rebase --from old -b new -o want.pa old.pa
	objcopy --only-keep-debug old symbols
	strip old
	pa-rebase --from old --from-debug-binary symbols -b new old.pa | cmp - want.pa
}

@test "the wrong old build, another machine and another program are refused" {
	old_release
	release new MOVED
	refuses 'new was never mapped' pa-rebase --from new -b old old.pa
	refuses 'name each build once' pa-rebase --from old --from old -b new old.pa
	machine=aarch64 release arm
	refuses 'are for different machines' pa-rebase --from old -b arm old.pa
	refuses 'no module has the name of new' pa-rebase -b new old.pa
	build_calculator gcc
	refuses 'seems to be another program' pa-rebase --from old -b calculator old.pa
	pa-rebase --min-carried 0 --from old -b calculator old.pa | has_line '^#end'
	ends_with 2 'belongs after its --from' pa-rebase --from-debug-binary old -b new old.pa
}

# The program takes the same branches in both, so each sample falls on the same one.
@test "onto the same objects linked in another order, the fdata is that of a fresh recording" {
	need_x86_64
	gcc -O2 -c "$PROGRAMS"/calculator/*.c
	gcc -o old main.o parser.o -Wl,--build-id,-z,now
	gcc -o new parser.o main.o -Wl,--build-id,-z,now
	for build in old new; do
		cp $build app
		step-trace 7 ./app | without_chains | pa-brstack |
			pa-buildid --list <(echo "$(build_id app) $PWD/app") >$build.pa
	done
	ends_with 0 '100.0% carried exactly' pa-rebase --from old -b new -o got.pa old.pa
	pa-emit -b new -o got.fdata got.pa
	pa-emit -b new new.pa | same_as got.fdata
}

@test "between optimisation levels, every record fits the new code, on any number of threads" {
	need_x86_64
	build_calculator gcc -O1 -fno-inline
	mv calculator old
	step-trace 7 ./old | without_chains | pa-brstack >old.pa
	for level in -O0 -O2 -Os; do
		build_calculator gcc $level -fno-inline
		pa-rebase -j1 --from old -b calculator -o got.pa old.pa
		pa-emit --strict --max-mismatch 0 -b calculator got.pa >/dev/null
		pa-rebase -j4 --from old -b calculator old.pa | cmp - got.pa
	done
}
