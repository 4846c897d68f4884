# Folders, lists, -j and --skip-bad, for the fold tools and pa-merge.
load common
load fleet

# inputs_for TOOL: twelve good inputs as in/1 to in/12, and their sum as want.pa.
inputs_for() {
	local number
	rm -rf in
	mkdir in
	case $1 in
	pa-brstack) cp "$TESTS/fixtures/app/trace.txt" one ;;
	pa-ip) cp "$TESTS/fixtures/app/ip.txt" one ;;
	pa-mem) cp "$TESTS/fixtures/app/mem.txt" one ;;
	pa-merge) pa-brstack "$TESTS/fixtures/app/trace.txt" >one ;;
	esac
	for number in {1..12}; do
		cp one "in/$number"
	done
	"$1" one | awk '$1 != "module" && !/^#/ { $2 *= 12 } $1 == "trace" { $3 *= 12 } 1' >want.pa
}

TOOLS=(pa-brstack pa-ip pa-mem pa-merge)

@test "files, folders and lists give one sum, at any -j" {
	for tool in "${TOOLS[@]}"; do
		inputs_for "$tool"
		for jobs in 1 2 3 16; do
			$tool -j$jobs in/* | same_as want.pa
		done
		$tool in | same_as want.pa
		find in -type f | $tool --input-files - | same_as want.pa
		$tool --input-files <(echo in/1) --input-files <(ls in/1?) in/[3-9] - <in/2 | same_as want.pa
	done
}

@test "a folder is read to any depth, without hidden files or links to folders" {
	for tool in pa-brstack pa-merge; do
		inputs_for $tool
		mkdir -p in/a/b in/empty in/.cache
		mv in/1? in/a/b
		ln -sf ../one in/2
		ln -s .. in/a/loop
		echo junk | tee in/.partial >in/.cache/junk
		$tool in/ | same_as want.pa
		rm -f link
		ln -s in link
		$tool link | same_as want.pa
	done
}

@test "a list may have CRLF, blank lines, folders and any name" {
	inputs_for pa-merge
	mv in/1 ' a b#'
	mv in/2 ./--help
	printf '\xef\xbb\xbf%s\r\n\r\n%s\r\n  \r\n%s' ' a b#' --help in >list
	pa-merge --input-files list | same_as want.pa
	refuses 'stdin:1: expected one path a line' pa-merge --input-files - < <(find in -print0)
}

@test "an empty folder or list is an error, and does not mean stdin" {
	inputs_for pa-merge
	mkdir empty
	for tool in pa-brstack pa-merge; do
		refuses 'no input files in empty' $tool empty <one
		refuses 'no input files in /dev/null' $tool --input-files /dev/null <one
		refuses 'cannot open missing' $tool --input-files missing <one
	done
}

@test "stdin can be named only once" {
	ends_with 2 'stdin is named more than once' pa-merge - - </dev/null
	ends_with 2 'stdin is named more than once' pa-brstack --input-files - <<<-
}

@test "the first bad input is named with its line, at any -j" {
	for tool in "${TOOLS[@]}"; do
		inputs_for "$tool"
		sed -i '5i what is this' in/3 in/4
		for jobs in 1 2 16; do
			refuses 'in/3:5' "$tool" --strict -j$jobs in
		done
	done
}

@test "--skip-bad leaves out whole inputs, names them and tallies them" {
	for tool in "${TOOLS[@]}"; do
		inputs_for "$tool"
		sed '$i what is this' one >in/broken
		gzip <one >in/zipped
		: >in/empty
		for jobs in 1 4; do
			"$tool" --strict --skip-bad -j$jobs in missing >got.pa 2>log
			grep -vx 'tally 4 inputs.skipped' got.pa | same_as want.pa
			[ "$(tally inputs.skipped got.pa)" -eq 4 ]
			[ "$(grep -c 'leaving out a bad input: .*\(in/broken:[0-9]\|in/zipped\|in/empty\|missing\)' log)" -eq 4 ]
		done
		refuses 'none of the inputs could be read' "$tool" --skip-bad in/empty missing
	done
}

@test "each operand is a recording of its own" {
	make_hosts 1
	grep -v PERF_RECORD all.txt >unmapped.txt
	pa-brstack -q all.txt unmapped.txt | grep '^trace' | diff - <(pa-brstack all.txt | grep '^trace')
}

@test "processes folded apart and merged in any order or grouping give the bytes of one pass" {
	make_hosts 24
	pa-brstack all.txt >want.pa
	pa-brstack hosts | cmp want.pa
	fold_apart hosts profiles
	pa-merge profiles | cmp want.pa
	find profiles -type f | sort -r | xargs -n 5 pa-merge | pa-merge | cmp want.pa
	pa-merge <(pa-brstack hosts/*[0-4].txt) profiles/*[5-9].txt.pa | cmp want.pa
}

@test "many inputs and many threads fit a low limit on open files" {
	awk 'BEGIN { for (i = 1; i <= 40; i++) printf "ip 1 app@3f9a1c22d04e 0x%08x\n", i }' >one.pa
	awk 'BEGIN { for (i = 0; i < 2000; i++) print "one.pa" }' >list
	(ulimit -n 32 && pa-merge -j 300 --max-memory 1K --input-files list) | grep '^ip' |
		diff - <(sed 's/^ip 1/ip 2000/' one.pa)
}
