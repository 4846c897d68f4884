# summarise LABEL FORMAT: the median of the numbers on stdin, their quartiles and their extremes.
summarise() {
	sort -g | awk -v label="$1" -v f="$2" '
		function at(share) { return value[int(share * (NR - 1) + 1.5)] }
		{ value[NR] = $1 }
		END {
			printf "%-40s " f "  (middle half " f " to " f ", all " f " to " f ")\n",
				label, at(0.5), at(0.25), at(0.75), at(0), at(1)
		}'
}
