#!/usr/bin/env bats
# pa-heatmap's tables beside llvm-bolt-heatmap's, and pa-report's figures beside perf2bolt's log.
load ../common

# same_tables BINARY INPUT OPTION...: both tools give the same tables for pre-aggregated INPUT.
same_tables() {
	local binary=$1 input=$2 basic=()
	shift 2
	! grep -q '^S' "$input" || basic=(--ba)
	/usr/lib/llvm-22/bin/llvm-bolt-heatmap "$binary" --pa -p "$input" "${basic[@]}" -o peer "$@" \
		>peer.log 2>&1
	pa-heatmap -f csv -b "$binary" "$@" "$input" | cmp - peer.csv
	pa-heatmap -f sections -b "$binary" "$@" "$input" | diff - peer-section-hotness.csv
}

corpus_case() {
	need_corpus
	folder=$PA_CORPUS/$1
	"${2:-pa-brstack}" -o case.pa "$folder/perf.data"
}

corpus_tables() {
	corpus_case "$@"
	pa-emit -f preagg -b "$folder/binary" -o case.txt case.pa
	same_tables "$folder/binary" case.txt
	pa-heatmap -f csv -b "$folder/binary" case.pa | cmp - peer.csv
	pa-heatmap -f sections -b "$folder/binary" case.pa | diff - peer-section-hotness.csv
	same_tables "$folder/binary" case.txt --block-size=4096
}

corpus_density() {
	corpus_case "$1"
	pa-report --json -b "$folder/binary" -o report.json case.pa
	python3 - "$folder/want.log" <<-'E'
		import json, re, sys
		log = open(sys.argv[1]).read()
		ours = json.load(open("report.json"))["binaries"][0]
		density = float(re.search(r"density >= (\S+)", log)[1])
		misfits = int(re.search(r"mismatching disassembled function contents: (\d+)", log)[1])
		print(ours, density, misfits)
		assert abs(ours["density"] - density) <= 0.05 * density
		assert ours["mismatching_runs"] == misfits
	E
}

@test "the tables agree at section edges, outside the binary and at the limits" {
	gcc -x c - -no-pie -o app <<<'int main(void) { __asm__(".skip 0x20000, 0x90"); }'
	while read -r start; do
		printf 'F %x %x 3\nT 0 %x %x 5\n' $((0x$start - 4)) $((0x$start - 1)) "0x$start" $((0x$start + 8))
	done < <(objdump -h app | grep -B 1 CODE | awk '$2 ~ /^\./ { print $4 }') >input
	printf '%s\n' 'F 402000 412000 7' 'F 402000 412001 9' 'F 10 20 2' 'T 402000 0 0 4' \
		'B 402000 403000 6 1' 'F 403000 402000 8' >>input
	same_tables app input
	same_tables app input --block-size=4
	same_tables app input --block-size=3000
	same_tables app input --min-address=0x401020 --max-address=0x402000
}

@test "sqlite: the tables are equal" { corpus_tables sqlite; }
@test "python: the tables are equal" { corpus_tables python; }
@test "bolted: the tables are equal" { corpus_tables bolted; }
@test "basic: the tables are equal" { corpus_tables basic pa-ip; }

@test "sqlite: the density is within 5%, and the misfits are equal" { corpus_density sqlite; }
@test "python: the density is within 5%, and the misfits are equal" { corpus_density python; }
@test "arm: the density is within 5%, and the misfits are equal" { corpus_density arm; }
