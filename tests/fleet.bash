# For tests of many recordings.

# make_hosts COUNT: recordings of the sample program, each of one process with some of its samples,
# as hosts/PID.txt. all.txt is the one recording that holds them all.
make_hosts() {
	awk -v count="$1" '{ lines[NR] = $0 }
		END {
			for (host = 1; host <= count; host++)
				for (i = 1; i <= NR; i++) {
					line = lines[i]
					if (line ~ /PERF_RECORD/)
						gsub(/4000/, 4000 + host, line)
					else if (i * host % 11 < 3)
						sub(/4000/, 4000 + host, line)
					else
						continue
					print line
				}
		}' "$TESTS/fixtures/app/trace.txt" >all.txt
	cut_by_process all.txt hosts
}

# cut_by_process TRACE FOLDER: one file for each pid in the first column.
cut_by_process() {
	mkdir "$2"
	awk -v folder="$2" '$1 != pid { close(file); pid = $1; file = folder "/" pid ".txt" }
		{ print >>file }' "$1"
}

# fold_apart FOLDER PROFILES: a profile for each recording.
fold_apart() {
	local path
	mkdir "$2"
	for path in "$1"/*; do
		pa-brstack --allow-empty "$path" >"$2/${path##*/}.pa" || return
	done
}
