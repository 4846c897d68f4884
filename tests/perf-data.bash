# For the tests of perf.data.

# reloading_trace LIBRARIES SAMPLES: perf's text for a program that loads one library after another
# at the same address and takes SAMPLES samples in each, so that any record out of order shows.
reloading_trace() {
	awk -v libraries="$1" -v samples="$2" '
		function prefix() { return sprintf("%5d/%-5d %5d.%06d: ", 42, 43, 10 + int(++now / 1e6), now % 1e6) }
		BEGIN {
			print prefix() "PERF_RECORD_COMM exec: app:42/42"
			for (library = 1; library <= libraries; library++) {
				print prefix() "PERF_RECORD_MMAP2 42/43: [0x7f0000001000(0x1000) @ 0x1000 08:00 " \
					library " 0]: r-xp /opt/lib" library ".so"
				for (i = 0; i < samples; i++)
					printf "%s%14s:  %16s %s  %s \n", prefix(), i % 5 ? "cycles:u" : "instructions:u",
						"7f0000001234", "0x7f0000001040/0x7f0000001200/M/-/-/3/CALL",
						sprintf("0x7f0000001%03x/0x7f0000001020/P/-/-/3/COND", 16 * (i % 7))
			}
		}'
}

# counts TOOL ARGUMENT...: what a fold counts, without the tallies that only one format has.
counts() {
	"$@" | grep -v '^tally [0-9]* \(lines\|records\)'
}

# Each is a shape that perf record can give to one and the same recording.
# shellcheck disable=SC2034 # the test files use it
SHAPES=(
	''
	'--pipe'
	'--cpus 4'
	'--cpus 3 --round 7 --pipe'
	'--cpus 5 --no-rounds'
	'--cpus 5 --no-rounds --pipe'
	'--cpus 2 --round 100000 --no-rounds'
	'--cpus 4 --compress 81'
	'--cpus 4 --compress 81 --pipe'
	'--cpus 4 --compress 81 --no-rounds'
	'--cpus 4 --threads'
	'--cpus 4 --threads --compress 81'
	'--cpus 2 --all-fields'
	'--cpus 2 --all-fields --no-identifier'
	'--no-identifier --attr-size 80'
	'--branch-type 0x20009'
	'--no-identifier --group'
)
