#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets stderr
load ../common
load ../view

# Blocks of 64 bytes: main has 0 to 3 and work 4 to 63. Their counts are 64, 65, 1, 0 and 4.
sample() {
	binary app main:256 work:3840 '.section .cold, "ax"\n.skip 1024'
	ran app 64:1030-1040 1:1040-1080 4:1100-1100 >app.pa
}

@test "text has a legend, sections, a glyph for each block and each row's hottest function" {
	sample
	pa-heatmap --line-size 4 -o got app.pa
	same_as got <<-E
		app  99% of its execution is in 128 B, on 1 page of 4 KiB
		runs per block of 64 B, up to:
		  . 0  - 2  + 4  o 8  * 16  # 32  @ 65

		.text  4 KiB, 100.0% of the execution
		0x00401000 @@-. main
		0x00401100 +... work
		         : (14 empty rows)

		.cold  1 KiB, never seen to run
	E
}

@test "colour is for terminals, and NO_COLOR turns it off" {
	sample
	pa-heatmap app.pa >plain
	on_terminal 'pa-heatmap app.pa' >coloured
	grep -qF $'\e[38;5;' coloured
	sed $'s/\e\\[[0-9;]*m//g' coloured | same_as plain
	NO_COLOR=1 on_terminal 'pa-heatmap app.pa' | same_as plain
}

@test "text fits the width, and its blocks grow until it fits a screen" {
	binary app main:0x100000
	for ((offset = 0x1000; offset < 0x101000; offset += 0x1000)); do
		printf 'ip 1 @@ 0x%08x\n' $offset
	done | profile app >app.pa
	COLUMNS=80 pa-heatmap app.pa >got
	grep -q 'samples per block of 1 KiB' got
	[ "$(wc -L <got)" -le 80 ]
	[ "$(wc -l <got)" -le 48 ]
}

@test "csv accumulates the blocks, hottest first" {
	sample
	pa-heatmap -f csv -o got app.pa
	same_as got <<-E
		Bucket counts, Size (KB), CDF (%)
		1, 0.0625, 48.5075
		2, 0.1250, 96.2687
		3, 0.1875, 99.2537
		4, 0.2500, 100.0000
	E
	pa-heatmap -f csv --block-size 4K app.pa | tail -n +2 >got
	same_as got <<<'1, 4.0000, 100.0000'
}

@test "sections gives hotness, use and score, and counts a run that left the binary" {
	sample
	profile app <<<'trace 66 0 call @@ 0x00001000 - - !' >>app.pa
	pa-heatmap -f sections -o got app.pa
	same_as got <<-E
		Section Name, Begin Address, End Address, Percentage Hotness, Utilization Pct, Partition Score
		.text, 0x401000, 0x402000, 67.0000, 6.2500, 0.0625
		.cold, 0x402000, 0x402400, 0.0000, 0.0000, 0.0000
		[unmapped], 0x0, 0x0, 33.0000, 0, 0
	E
}

@test "branches, runs past 64 KiB and addresses outside the binary stay out of the grid" {
	binary app main:0x20000
	pa-heatmap -b app <<<'F 401000 401000 1' >want
	printf 'F 401000 401000 1\nB 401000 402000 9 0\nF 401040 411041 9\nF 10 20 9\nT 401000 0 0 9\n' |
		pa-heatmap -b app | same_as want
}

@test "--min-address and --max-address go by where a run starts" {
	sample
	pa-heatmap -f csv --min-address 0x401040 --max-address 0x40107f app.pa | tail -n +2 >got
	printf '1, 0.0625, 50.0000\n2, 0.1250, 100.0000\n' | same_as got
	refuses 'nothing ran in the code of app between' pa-heatmap --min-address 0x401200 app.pa
}

@test "the busiest module is drawn, unless -b or --module names another" {
	sample
	binary lib helper:64
	ran lib 1:1000-1000 >lib.pa
	pa-heatmap app.pa lib.pa | grep ' main$'
	pa-heatmap -b lib app.pa lib.pa | grep ' helper$'
	pa-heatmap --module lib app.pa lib.pa | grep ' helper$'
	refuses "no records in a module 'other'" pa-heatmap --module other app.pa
}

@test "a module with no file is drawn by offset" {
	sample
	rm app
	ends_with 0 'drawing app by offset' pa-heatmap app.pa
	[[ $output == *$'\n0x00001000 @@-.+' ]]
	refuses 'name it with -b' pa-heatmap -f sections app.pa
}

@test "--before draws two maps, on which equal shares look alike" {
	sample
	binary packed work:256 main:256
	ran packed 6400:1130-1140 100:1140-1180 400:1000-1000 >packed.pa
	pa-heatmap -f svg --before app.pa -o both.svg packed.pa
	grep -q '>before: app<' both.svg
	grep -q '>after: packed<' both.svg
	fills=$(grep -o 'fill="[^"]*"><title>[a-z]*' both.svg | sort | uniq -c | awk '$1 % 2')
	[ -z "$fills" ]
	[ "$(grep -c '<title>' both.svg)" -eq 8 ]
	ends_with 2 'needs a picture' pa-heatmap -f csv --before app.pa packed.pa
}

@test "svg names each block's function and count" {
	sample
	pa-heatmap -f svg app.pa | grep -A 1 '<title>work' | grep '^4 runs at 0x401100<'
}

@test "symbols and section names stay text in every format" {
	binary app "$HOSTILE:64" '.section "=1+1,<b>", "ax"\n.skip 64'
	ran app 1:1000-1000 1:1040-1040 >app.pa
	for format in text svg html sections; do
		COLUMNS=200 pa-heatmap -f $format -o $format app.pa
	done
	run -1 grep -F $'\e' text svg html sections
	run -1 grep -e '<img' -e '<b>' -e '<script>document' svg html
	grep -F ']]>\x1b[31m' text
	grep -F '\x3d1+1\x2c<b>, 0x401040' sections
}

@test "a module with no file is drawn with the names that the profile carries" {
	binary app main:64
	profile app /gone/app >app.pa <<-E
		symbol @@ 0x00001000 64 carried
		ip 3 @@ 0x00001000
	E
	for format in text svg html; do
		pa-heatmap -q -f $format -o $format app.pa
	done
	grep ' carried$' text
	grep '<title>carried$' svg
	# Offset in the area, size, percentage, name, and counts in the first and last block.
	grep -F '[0,64,100,"carried",3,3]' html
}

@test "sizes out of range are usage errors" {
	ends_with 2 'from 1 to 1G' pa-heatmap --block-size 0
	ends_with 2 'from 1 to 4096' pa-heatmap --line-size 5000
	ends_with 2 'is above' pa-heatmap --min-address 2 --max-address 1
}

@test "a list of inputs belongs to the new profile, not to that of --before" {
	binary app first:64 second:64
	ran app 3:1000-1009 >old.pa
	ran app 5:1040-1049 >new.pa
	echo new.pa >list
	pa-heatmap -f svg --before old.pa --input-files list | grep -o '^[0-9]* runs at 0x[0-9a-f]*' >got
	printf '%s\n' '3 runs at 0x401000' '5 runs at 0x401040' | same_as got
}
