# Loaded by every test file: puts the tools on PATH and runs each test in an empty folder.
# shellcheck disable=SC2154 # bats sets status, output and stderr
bats_require_minimum_version 1.5.0

TESTS=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
PA_BUILD=${PA_BUILD:-$TESTS/../build}
export PATH=$PA_BUILD/bin:$PA_BUILD/test-bin:$PATH LC_ALL=C
unset MAKEFLAGS MFLAGS # make and rustc would look for a job server that bats has closed

setup() {
	set -o pipefail
	cd "$BATS_TEST_TMPDIR" || return
}

# ends_with STATUS TEXT COMMAND...: the command exits with STATUS and has TEXT on stderr.
ends_with() {
	local want=$1 text=$2
	shift 2
	run --separate-stderr "$@"
	if [[ $status -ne $want || $stderr != *"$text"* ]]; then
		printf 'want status %s and "%s"\ngot status %s and: %s\n' "$want" "$text" "$status" "$stderr"
		return 1
	fi
}

# refuses TEXT COMMAND...: the command fails on its data, says TEXT and leaves no whole profile.
refuses() {
	ends_with 1 "$@"
	[[ $output != *'#end'* ]]
}

# same_as FILE: FILE holds exactly the text on stdin.
same_as() {
	diff -u - "$1" | sed -n 1,40p
}

# has_line [GREP-OPTION...] PATTERN: a line of stdin matches. grep -q would leave early, and the
# writer's SIGPIPE would fail the test.
has_line() {
	(($(grep -c "$@") > 0))
}

# tally NAME FILE: the count of one tally in a profile, or 0.
tally() {
	awk -v name="$1" '$1 == "tally" && $3 == name { sum += $2 } END { print sum + 0 }' "$2"
}

build_id() {
	readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

need_x86_64() {
	[ "$(uname -m)" = x86_64 ] || skip 'needs x86-64'
}

need_corpus() {
	[ -n "${PA_CORPUS-}" ] || skip 'needs CORPUS'
}

skip_if_sanitized() {
	! grep -qa '__[at]san_init' "$PA_BUILD/bin/pa-merge" || skip 'a sanitizer uses memory of its own'
}
