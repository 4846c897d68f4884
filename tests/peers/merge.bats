# pa-merge beside the real merge-fdata and llvm-bolt.
load ../common
load ../fleet
load ../programs

PATH=/usr/lib/llvm-22/bin:$PATH

# agrees FILE...: the same lines as merge-fdata's.
agrees() {
	merge-fdata "$@" 2>/dev/null | sort >want
	pa-merge "$@" | sort | same_as want
}

@test "branches, memory lines, escaped names and folders are added up as merge-fdata does" {
	make_app
	mkdir -p in/deeper
	cp "$FIXTURES/app/trace.fdata" in/a
	{ awk 'NR % 2' in/a && printf '%s\n' '1 sp\ ace\\ 0 1 main 0 1 2' '4 main 0 4 table 8 3'; } >in/b
	cp in/b in/deeper
	agrees in "$FIXTURES/arm/trace.fdata"
	sed -i '1i boltedcollection' in/a in/b
	agrees in/a in/b
}

@test "plain samples are added up as merge-fdata does, but keep their event" {
	samples=$FIXTURES/app/ip.fdata
	merge-fdata "$samples" "$samples" | tail -n +2 | sort >want
	pa-merge "$samples" "$samples" >got
	tail -n +2 got | sort | same_as want
	[ "$(head -n 1 got)" = "$(head -n 1 "$samples")" ]
}

@test "both refuse mixed kinds" {
	sed '1i boltedcollection' "$FIXTURES/app/trace.fdata" >bolted
	for other in bolted "$FIXTURES/app/ip.fdata"; do
		ends_with 1 'cannot mix' merge-fdata "$FIXTURES/app/trace.fdata" "$other"
		ends_with 1 'cannot mix' pa-merge "$FIXTURES/app/trace.fdata" "$other"
	done
}

@test "llvm-bolt reads our sums, also with both headers" {
	make_app
	{ echo boltedcollection && cat "$FIXTURES/app/ip.fdata"; } >both
	for profile in "$FIXTURES/app/trace.fdata" both; do
		pa-merge "$profile" "$profile" >sum.fdata
		llvm-bolt app -data sum.fdata -o app.bolt >log 2>&1
		grep 'have non-empty execution profile' log | grep -v ' 0 out of'
	done
}

@test "the corpus's profiles are added up as merge-fdata does" {
	need_corpus
	agrees "$PA_CORPUS"/{sqlite,shared,json,python,arm,mem,sqlite,mem}/want.fdata
	agrees "$PA_CORPUS"/{bolted,bolted}/want.fdata
}

@test "the corpus's 100 processes, folded apart and merged, give perf2bolt's profile of them all" {
	need_corpus
	cut_by_process "$PA_CORPUS/shared/trace.txt" hosts
	fold_apart hosts profiles
	[ "$(find profiles -type f | wc -l)" -eq 100 ]
	pa-brstack "$PA_CORPUS/shared/trace.txt" >want.pa
	for size in 1 3 10 100; do
		find profiles -type f | shuf --random-source=want.pa | xargs -n $size pa-merge |
			pa-merge --max-memory ${size}K | cmp want.pa
	done
	pa-emit -q -b "$PA_CORPUS/shared/binary" want.pa | sort | diff - <(sort "$PA_CORPUS/shared/want.fdata")
}
