# Inputs that are large in one way each. tests/bench/growth times them.
load common
load growth

# peak_mib TOOL ARGUMENT...: its peak memory. The output goes to `out`.
peak_mib() {
	"$@" -q -j1 --timings 2>&1 >out | awk '$2 == "total" && $(NF - 2) > 0 { printf "%.0f\n", $(NF - 2) }'
}

# traces_of FILE: how many traces have each count.
traces_of() {
	awk '$1 == "trace" { n[$2]++ } END { for (count in n) print n[count], "of", count }' "$1" | sort
}

@test "forks share their parent's mappings, and see no sibling's" {
	forks 3000 >trace.txt
	peak=$(peak_mib pa-brstack trace.txt)
	[ "$(traces_of out | xargs)" = '1 of 3000 3000 of 1' ]
	skip_if_sanitized
	# A copy for each would be 3,000 times 3,000 mappings.
	[ "$peak" -lt 40 ]
}

@test "samples with no pid follow each of many mappings" {
	mappings 50000 | pa-brstack >out
	[ "$(traces_of out)" = '50000 of 1' ]
}

@test "joined recordings are the sum of their parts, on any threads and by either pipe" {
	joined 1 >one.pa
	pa-brstack one.pa | pa-merge --weighted-input=30,- >want.pa
	joined 30 >all.pa
	for jobs in 1 4; do
		PA_BATCH_SIZE=20000 pa-brstack -j$jobs all.pa | cmp want.pa
		PA_BATCH_SIZE=20000 pa-mmap -j$jobs all.pa | pa-brstack -j$jobs | cmp want.pa
	done
}

@test "each of many joined recordings keeps the build id that ends it" {
	joined 1 | sed '$d' >body
	for number in $(seq 10 29); do
		cat body && printf '%s\n' "id 00000000000000$number /l/7.so" '#end'
	done | PA_BATCH_SIZE=20000 pa-brstack -j3 >out
	[ "$(traces_of out | xargs)" = '20 of 1 999 of 20' ]
	[ "$(grep -c '^module 7.so@.* 00000000000000.. ' out)" -eq 20 ]
}

@test "joined recordings take no more memory as they go on" {
	skip_if_sanitized
	few=$(peak_mib pa-brstack <(joined 100))
	[ "$(peak_mib pa-brstack <(joined 400))" -lt $((few + 5)) ]
}

@test "traces that overflow the table are summed" {
	traces 1600 >half.pa
	cat half.pa half.pa | pa-brstack -j1 >out
	[ "$(traces_of out)" = '1600000 of 2' ]
}

@test "each of many functions, and of one call's many targets, keeps its count" {
	targets 5000 >calls
	pa-profgen -q -b many calls calls >out
	seq 5000 | awk '{ print "f" $1 - 1 ":" 2 * $1 }' | sort >want
	awk -F: '/^f/ { print $1 ":" $3 }' out | sort | same_as want
	grep '^ .* f' out | tr ' ' '\n' | grep '^f' | sort | same_as want
}

@test "a symbol that would demangle to gigabytes stays mangled" {
	# f<P<P<...>, the same>>: each level names the one below it twice.
	nested() { awk -v n="$1" 'BEGIN {
		digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
		printf "_Z1fI1PI"
		for (i = 1; i < n; i++) printf "S0_I"
		printf "iiE"
		for (i = 1; i < n; i++) printf "S%s_E", substr(digits, i + 1, 1)
		print "Evv"
	}'; }
	[ "$(nested 2 | c++filt)" = 'void f<P<P<int, int>, P<int, int> > >()' ]
	name=$(nested 32)
	printf '.type %s, @function\n%s: ret\n.size %s, 1\n' "$name" "$name" "$name" | x86_64-linux-gnu-as -o long.o
	x86_64-linux-gnu-ld -Ttext=0x401000 -e 0x401000 -o long long.o
	timeout 20 pa-sym -q --demangle -b long <<<'S 401000 1' | has_line -F "$name+0x0"
}
