# Laws of pa-merge, on random profiles of both kinds. PA_SEEDS="7 8" tries others.
# shellcheck disable=SC2317 # holds calls each law
load common

# Keys have several labels, some have two identities for one module, and some have no module line.
random_counted() {
	awk -v seed="$1" 'function pick(count) { return int(rand() * count) }
		function key(number) { return sprintf("%c@%012x", 97 + pick(26), number) }
		function offset() { return sprintf("0x%08x", pick(4)) }
		BEGIN {
			srand(seed)
			for (number = 0; number < 6; number++)
				if (number >= 4 || pick(2))
					printf "module %s aa0%d file /opt/%c\n", key(number), number == 5 ? 4 : number, 97 + pick(26)
			for (lines = 100 + pick(400); lines--;) {
				count = 1 + pick(1000)
				place = key(pick(6)) " " offset()
				type = pick(8)
				if (type < 3)
					print "trace", count, pick(count), pick(2) ? "cond" : "-", place, key(pick(6)), offset(), "-"
				else if (type == 3)
					print "ip", count, place
				else if (type == 4)
					print "load", count, place, offset()
				else if (type == 5)
					print "context", count, "branch", place, "0x00000001", offset() "," offset()
				else if (type == 6)
					print "tally", count, "reason" pick(5)
				else
					print "event", count, "ip", pick(2) ? "cycles" : "cycles:u"
			}
		}'
}

random_fdata() {
	awk -v seed="$1" 'function pick(count) { return int(rand() * count) }
		function place(kind) { return sprintf("%d f%d %x", kind + pick(2), pick(4), 6 * pick(4)) }
		BEGIN {
			srand(seed)
			for (lines = 100 + pick(400); lines--;)
				if (pick(5))
					print place(0), place(0), pick(10), 10 + pick(1000)
				else
					print place(3), place(3), 1 + pick(1000)
		}'
}

# holds LAW: the function succeeds for random profiles a, b and c, whose sum is in `abc`.
holds() {
	for kind in counted fdata; do
		for seed in ${PA_SEEDS:-1 2 3 4 5 6}; do
			echo "$kind, seed $seed"
			"random_$kind" "${seed}1" >a
			"random_$kind" "${seed}2" >b
			"random_$kind" "${seed}3" >c
			pa-merge a b c >abc
			"$1"
		done
	done
}

# awk_sum FILE...: the sum, worked out apart from pa-merge, with each key as its module's number.
awk_sum() {
	sed -E '/^(#|module)/d; s/[a-z]@0{11}5/4/g; s/[a-z]@0{11}//g' "$@" | awk '{
		column = $1 ~ /^[0-9]/ ? NF : 2
		missed = $1 == "trace" ? 3 : $1 ~ /^[01]$/ ? NF - 1 : 0
		count = $column; $column = ""
		misses = missed ? $missed : 0
		if (missed)
			$missed = ""
		counts[$0] += count; all_misses[$0] += misses
	}
	END { for (line in counts) print line, counts[line], all_misses[line] }' | sort
}

@test "the sum is what awk adds up, with each record once" {
	law() {
		awk_sum a b c >want
		awk_sum abc | same_as want
		[ "$(grep -cv '^#\|^module' abc)" -eq "$(wc -l <want)" ]
	}
	holds law
}

@test "the order of inputs, and of lines, does not matter" {
	law() {
		pa-merge -j1 c a b | cmp abc
		pa-merge -j3 b c a | cmp abc
		sort -r a b c | pa-merge | cmp abc
	}
	holds law
}

@test "grouping does not matter, and a sum is its own sum" {
	law() {
		pa-merge <(pa-merge a b) c | cmp abc
		pa-merge a <(pa-merge b c) | cmp abc
		pa-merge abc | cmp abc
	}
	holds law
}

@test "a weight is repetition, and distributes over a sum" {
	law() {
		pa-merge --weighted-input=3,a b | cmp <(pa-merge a a a b)
		pa-merge --weighted-input=7,{a,b,c} | cmp <(pa-merge --weighted-input=7,abc)
		pa-merge --weighted-input=2,abc | pa-merge --weighted-input=3,- |
			cmp <(pa-merge --weighted-input=6,abc)
	}
	holds law
}

@test "spilling changes nothing, with weights and --min-count too" {
	law() {
		pa-merge -q --weighted-input=3,abc --min-count 2000 >frequent
		for size in 1 10K 100K; do
			pa-merge --max-memory $size a b c | cmp abc
			pa-merge -q --max-memory $size --weighted-input=3,{a,b,c} --min-count 2000 | cmp frequent
		done
	}
	holds law
}
