# Runs the examples of the README and the manual: each line of a display that starts with "$ ", and
# every line of one that starts with a command but has no prompts.
load "${BASH_SOURCE[0]%/*}/programs"

COMMAND_START='^(pa-[a-z0-9]+|perf|llvm-bolt|clang|gcc|parallel) '

# The files that examples may count on. As after perf record, `app` is in perf's build-id cache.
make_example_folder() {
	local id
	make_app
	cp "$FIXTURES/app/mem.txt" "$FIXTURES/app/ip.txt" "$FIXTURES/app/chains.txt" .
	echo 'int main(void) { return 0; }' >app.c
	write-perf-data --build-ids buildids.txt -o perf.data trace.txt
	write-perf-data --build-ids buildids.txt -o calls.data chains.txt
	pa-brstack -o app.pa perf.data
	head -n 90 trace.txt | pa-brstack | pa-buildid --list buildids.txt -o old.pa
	sed 3,90d trace.txt | pa-brstack | pa-buildid --list buildids.txt -o new.pa
	read -r id _ <buildids.txt
	install -D app ".debug/.build-id/${id:0:2}/${id:2}/elf"
}

# literal_blocks PAGE: the text of its displays, each followed by a form feed.
literal_blocks() {
	if [[ $1 == *.md ]]; then
		awk '/^```/ { if (inside) print "\f"; inside = !inside; next } inside' "$1"
	else
		sed -n '/^\.Bd -literal/,/^\.Ed/ { /^\.Bd/d; s/^\.Ed/\f/; p }' "$1" |
			sed "s/\\\\&//g; s/\\\\(aq/'/g; s/\\\\(dq/\"/g; s/\\\\-/-/g; s/\\\\e/\\\\/g"
	fi
}

is_whole_command() {
	[[ $1 != *\\ ]] && [ -z "$(bash -n -c "$1" 2>&1)" ]
}

# split_examples PAGE FOLDER: writes N.sh for each command, and N.shown for the output under it.
split_examples() {
	local line command='' number=100 shown=/dev/null is_script=
	mkdir -p "$2"
	while IFS= read -r line; do
		if [[ -n $command ]]; then
			command+=$'\n'$line
		elif [[ $line == '$ '* ]]; then
			command=${line#'$ '}
		elif [[ $line == $'\f' ]]; then
			shown=/dev/null is_script=
		elif [[ $is_script || ($shown == /dev/null && $line =~ $COMMAND_START) ]]; then
			command=$line is_script=1
		else
			printf '%s\n' "$line" >>"$shown"
		fi
		if [[ -n $command ]] && is_whole_command "$command"; then
			number=$((number + 1))
			printf '%s\n' "$command" >"$2/$number.sh"
			command='' shown=$2/$number.shown
		fi
	done < <(literal_blocks "$1")
	[[ -z $command ]] || { echo "$1: an example never ends: $command" && return 1; }
}

# A line of three dots stands for output that was left out.
shows() {
	if grep -qx ' *\.\.\.' "$1"; then
		! grep -vx ' *\.\.\.' "$1" | grep -vxFf "$2"
	else
		diff -u -B "$1" "$2"
	fi
}

# run_examples PAGE: in order, in a fresh folder, each must succeed and print what the page shows.
run_examples() (
	local work script status
	work=$(mktemp -d -p "$BATS_TEST_TMPDIR")
	mkdir "$work/folder" && cd "$work/folder" && make_example_folder || exit
	split_examples "$1" "$work/examples" || exit
	export PERF_BUILDID_DIR=$PWD/.debug
	shopt -s nullglob
	for script in "$work"/examples/*.sh; do
		status=0
		bash -e -o pipefail "$script" </dev/null >"$work/printed" 2>"$work/errors" || status=$?
		# 141 is a tool that head had heard enough of.
		if [[ $status != 0 && $status != 141 ]] ||
			{ [[ -s ${script%.sh}.shown ]] && ! shows "${script%.sh}.shown" "$work/printed"; }; then
			echo "${1##*/}: this example fails, with status $status:"
			cat "$script" "$work/errors"
			exit 1
		fi
	done
)
