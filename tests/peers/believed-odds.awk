# Reads the output of programs/odds, and then GCC's -fdump-ipa-afdo for its sources. For each case,
# prints the percentage of runs that took the branch, and the percentage that GCC believes.
NR == FNR {
	order[++cases] = $1
	truth[$1] = 100 * $2 / ($2 + $3)
	next
}

/^  <bb [0-9]+>/ {
	block = $2 + 0
	count = $3 == "[count:" ? $4 + 0 : 0
}

# goto <bb 3>; [90.42%]
$1 == "goto" && $4 ~ /%/ {
	entries[$3 + 0] += count * substr($4, 2)
}

$1 ~ /_(yes|no)$/ && $2 == "={v}" {
	arm[$1, block] = 1
}

# A function can be dumped twice; an earlier copy has no counts.
/^}/ {
	for (key in arm) {
		split(key, part, SUBSEP)
		believed[part[1]] += entries[part[2]]
	}
	split("", arm)
	split("", entries)
}

END {
	for (i = 1; i <= cases; i++) {
		yes = believed[order[i] "_yes"]
		all = yes + believed[order[i] "_no"]
		printf "%s %.1f %s\n", order[i], truth[order[i]], all ? sprintf("%.1f", 100 * yes / all) : "none"
	}
}
