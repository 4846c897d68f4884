#!/usr/bin/env bats
# The README and the manual are true: their examples work, and their options are the tools'.
load common
load examples

ROOT=$TESTS/..

tools() {
	ls "$PA_BUILD/bin"
}

# The long options that a tool's --help lists.
offered() {
	"$1" --help | sed -nE 's/^ {2,6}(-([^ ]| [^ ])*).*/\1/p' |
		grep -oE -- '--[a-z][a-z0-9-]*' | cut -c3- | sort -u
}

# mentioned PAGE [MACROS]: the long options on the lines that start with one of MACROS.
mentioned() {
	{ grep -E "^\.(${2:-.*}) " "$1" | grep -oE 'Fl -[a-z][a-z0-9-]*' || true; } | cut -c5- | sort -u
}

# with_awk NAME COMMAND...
with_awk() {
	mkdir "$1"
	ln -s "$(command -v "$1")" "$1/awk"
	PATH=$PWD/$1:$PATH "${@:2}"
}

@test "every page passes mandoc's lint" {
	# Pages that are not installed yet cannot be found; the next test follows those links.
	run --separate-stderr mandoc -Tlint -Wstyle "$ROOT"/man/*.[1-8]
	[ "$status" -le 1 ]
	run -1 grep -v -e 'referenced manual not found' -e '^$' <<<"$output"
}

@test "every tool has a page, and every page that is referred to exists" {
	for page in $(tools | sed 's/$/.1/') \
		$(sed -nE 's/^\.(.* )?Xr (pa(-[a-z0-9-]+)?) ([1-8]).*/\2.\4/p' "$ROOT"/man/*.[1-8]); do
		[ -f "$ROOT/man/$page" ] || echo "no $page"
	done | sort -u >faults
	same_as faults </dev/null
}

@test "each option of --help is in the tool's page, or among the shared ones in pa(7)" {
	mentioned "$ROOT/man/pa.7" It >shared
	for tool in $(tools); do
		offered "$tool" >offers
		[ -s offers ]
		mentioned "$ROOT/man/$tool.1" | sort -u - shared | comm -23 offers - | sed "s/^/$tool --/"
	done >undocumented
	same_as undocumented </dev/null
}

@test "each option that a page describes is in --help" {
	for tool in $(tools); do
		offered "$tool" | tee -a all | comm -13 - <(mentioned "$ROOT/man/$tool.1" 'It|Op') |
			sed "s/^/$tool --/"
	done >unknown
	sort -u all | comm -13 - <(mentioned "$ROOT/man/pa.7" It) | sed 's/^/pa(7) --/' >>unknown
	same_as unknown </dev/null
}

@test "the examples of every page work, and print what they show" {
	PATH=$TESTS/stand-ins:$PATH # tests/peers/readme.bats has the real ones
	for page in "$ROOT"/README.md "$ROOT"/man/*.[1-8]; do
		[[ $page != */pa-recipes.7 ]] || continue # tests/peers/recipes.bats has its compilers
		with_awk gawk run_examples "$page" || echo failed
		rm -r gawk
	done >faults
	same_as faults </dev/null
}

@test "the recipes show their results, and give them in mawk too" {
	sed -n '/^\.Sh RECIPES/,/^\.Sh [^R]/p' "$ROOT/man/pa.7" >recipes.7
	split_examples recipes.7 recipes
	[ "$(find recipes -name '*.shown' | wc -l)" -ge 10 ]
	with_awk mawk run_examples "$PWD/recipes.7"
}

@test "an example that fails, or prints something else than it shows, is caught" {
	printf '.Bd -literal\n$ pa-sym no-such.pa |\n  sort\n.Ed\n' >fails.1
	run -1 run_examples "$PWD/fails.1"
	printf '.Bd -literal\n$ echo 1\n2\n.Ed\n' >differs.1
	run -1 run_examples "$PWD/differs.1"
	printf '.Bd -literal\npa-sym app.pa\npa-sym no-such.pa\n.Ed\n' >no-prompts.1
	run -1 run_examples "$PWD/no-prompts.1"
}
