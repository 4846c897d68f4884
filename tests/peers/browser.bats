#!/usr/bin/env bats
# pa-heatmap's page and image, used with a pointer and keys in headless Chromium.
load ../common
load ../view

browse() {
	timeout 120 "$TESTS/peers/browse.py" "$@"
}

# cell PANEL OFFSET: an expression for where that byte of .text is on the screen.
cell() {
	echo "(p => { const [[x, y]] = p.strips(p.areas[0], $2, $2 + 1)," \
		'box = p.canvas.getBoundingClientRect(); return [box.x + x + 1, box.y + y + 1]; })' \
		"(panels[$1])"
}

# centre SELECTOR
centre() {
	echo "(box => [box.x + box.width / 2, box.y + box.height / 2])" \
		"(document.querySelector('$1').getBoundingClientRect())"
}

# lightness OFFSET: an expression for the red, green and blue of that byte's cell, summed.
lightness() {
	echo "(p => { const [[x, y]] = p.strips(p.areas[0], $1, $1 + 1);" \
		'return p.pen.getImageData(x + 1, y + 1, 1, 1).data; })(panels[0])' \
		'.reduce((sum, part, i, all) => (i < 3 ? sum + part * all[3] : sum), 0)'
}

TIP="print byId('tip').hidden ? 'hidden' : [...byId('tip').children].map(line => line.textContent).join('|')"

sample() {
	binary app main:256 parse_file:256 parse_line:256 idle:0x400000 tail:64
	ran app 1000:1000-1009 300:1100-1109 200:1200-1209 500:401300-401309 >app.pa
}

@test "the pointer shows the function and count, at every zoom" {
	sample
	pa-heatmap -f html -o page.html app.pa
	browse page.html >got <<-E
		move $(cell 0 0)
		$TIP
		click $(centre 'li:nth-child(3) button')
		move $(cell 0 0x100)
		$TIP
		move $(cell 0 0x400)
		$TIP
		move [1, 1]
		$TIP
	E
	same_as got <<-E
		main|1,000 runs in the hottest block|0x401000 in .text|function: 256 B, 50.0% of the execution
		parse_file|300 runs|0x401100 in .text|function: 256 B, 15.0% of the execution
		idle|never seen to run|0x401400 in .text|function: 4 MiB, 0.0% of the execution
		hidden
	E
}

@test "keys and buttons zoom" {
	sample
	pa-heatmap -f html -o page.html app.pa
	browse page.html >got <<-E
		print byId('cell-size').textContent
		key +
		print byId('cell-size').textContent
		click $(centre '#zoom-in')
		print byId('cell-size').textContent
		click $(centre '#zoom-fit')
		print byId('cell-size').textContent
	E
	printf '%s B a cell\n' 512 256 128 512 | same_as got
}

@test "search lists and sums the functions, dims the rest, and goes to the first" {
	sample
	pa-heatmap -f html -o page.html app.pa
	browse page.html >got <<-E
		click $(centre 'li button')
		print (before = $(lightness 0), match = $(lightness 0x100), before > match)
		key /
		type PARSE
		print byId('found').textContent
		print [...document.querySelectorAll('.name')].map(name => name.textContent).join()
		print $(lightness 0) < before / 2 && $(lightness 0x100) === match
		print byId('search').select()
		type 0x801304
		key Enter
		move $(cell 0 0x400300)
		$TIP
	E
	same_as got <<-E
		True
		2 functions, 25.0% of the execution
		parse_file,parse_line
		True
		None
		tail|500 runs|0x801300 in .text|function: 64 B, 25.0% of the execution
	E
}

@test "two profiles stand side by side, and one search serves both" {
	sample
	binary packed tail:64 main:256
	ran packed 1:1000-1009 9:1040-1049 >packed.pa
	pa-heatmap -f html --before app.pa -o page.html packed.pa
	browse page.html >got <<-E
		print $(cell 0 0)[0] < innerWidth / 3 && $(cell 1 0)[0] > innerWidth / 3
		key /
		type tail
		print byId('found').textContent
		key Enter
		move $(cell 1 0)
		$TIP
	E
	same_as got <<-E
		True
		1 function, 25.0% then 10.0% of the execution
		tail|1 run|0x401000 in .text|function: 64 B, 10.0% of the execution
	E
}

@test "a symbol or path with markup, quotes and terminal escapes stays text" {
	mkdir '<' && file=$'</script><img src=x onerror=alert(2)>"\'\e[2J'
	binary app "$HOSTILE:64"
	ran app 1:1000-1000 >app.pa
	mv app "$file"
	pa-heatmap -f html -b "$file" -o page.html app.pa
	browse page.html >got <<-E
		move $(cell 0 0)
		print document.querySelector('#tip .function').textContent
		key /
		type <script>
		print document.querySelector('.name').textContent
		print document.querySelector('h1').title
		print document.title
		print document.querySelectorAll('script, img').length
	E
	name=${HOSTILE/$'\e'/\\x1b} path=${file/$'\e'/\\x1b}
	printf '%s\n' "$name" "$name" "$path" "${path#*/} - code heatmap" 2 | same_as got

	pa-heatmap -f svg -b "$file" -o image.svg app.pa
	browse image.svg >got <<-E
		print document.querySelector('rect > title').textContent
		print document.querySelectorAll('script, img, parsererror').length
	E
	printf '%s\n' "$name" '1 run at 0x401000' 1 | same_as got
}

@test "the image can be searched and zoomed" {
	sample
	pa-heatmap -f svg -o image.svg app.pa
	browse image.svg >got <<-E
		answer tail
		click $(centre .control)
		print [...document.querySelectorAll('rect:not(.dim) > title')].map(title => title.textContent)
		click [100, 100]
		print Math.round(svg.width.baseVal.value / svg.viewBox.baseVal.width)
	E
	printf '%s\n' "['tail\\n500 runs at 0x801200']" 3 | same_as got
}

# 0x401100 is a block of 64 bytes in which hot ends, small lies whole and idle starts.
shared_block() {
	binary app hot:0x110 small:16 idle:0xe0 tiny:16 rest:0x400000
	ran app 9000:1000-1009 30:1110-1119 5:1200-1209 40:1210-1219 >app.pa
}

@test "a shared block is headed by a function that ran in it, with or without a search" {
	shared_block
	pa-heatmap -f html -o page.html app.pa
	browse page.html >got <<-E
		click $(centre 'li button')
		move $(cell 0 0x100)
		$TIP
		move $(cell 0 0x200)
		$TIP
		print (lit = $(lightness 0x100), 'searching')
		key /
		type idle
		move $(cell 0 0x100)
		$TIP
		print $(lightness 0x100) < lit / 2
		print (byId('search').select(), 'again')
		type tiny
		move $(cell 0 0x200)
		$TIP
	E
	same_as got <<-E
		small|30 runs|0x401100 in .text|function: 16 B, 0.3% of the execution|did not run here: hot, idle
		rest|45 runs, 40 of them its own|0x401200 in .text|function: 4 MiB, 0.4% of the execution|also ran here: tiny
		searching
		small|30 runs|0x401100 in .text|function: 16 B, 0.3% of the execution|did not run here: idle, hot
		True
		again
		tiny|45 runs, 5 of them its own|0x401200 in .text|function: 16 B, 0.1% of the execution|also ran here: rest
	E
}

# stays OFFSET: an expression for whether that byte's cell is under the point `spot`.
stays() {
	echo "(p => { const box = p.canvas.getBoundingClientRect()," \
		'under = p.cellAt(spot[0] - box.x, spot[1] - box.y);' \
		"return under.offset <= $1 && $1 < under.end; })(panels[0])"
}

@test "zooming keeps the chosen function, or the cell under the pointer, where it is" {
	binary app before:0x234540 target:64 after:0x200000
	ran app 7:235540-235549 >app.pa
	pa-heatmap -f html -o page.html app.pa
	for way in 'double spot' 'wheel spot'; do
		{
			echo "print (spot = $(cell 0 0x234540), first = zoom, 'start')"
			for _ in 1 2 3 4 5; do printf '%s\n' "$way" "print $(stays 0x234540)"; done
			echo 'print first - zoom'
		} | browse page.html >got
		printf '%s\n' start True True True True True 5 | same_as got
	done
	browse page.html >got <<-E
		click $(centre 'li button')
		print (spot = $(centre canvas), { x, y } = panels[0].pointOf(panels[0].cursor), first = zoom, 'start')
		print (box = panels[0].canvas.getBoundingClientRect(), spot = [box.x + x, box.y + y], $(stays 0x234540))
		key +
		print $(stays 0x234540)
		click $(centre '#zoom-in')
		print $(stays 0x234540)
		print first - zoom
	E
	printf '%s\n' start True True True 2 | same_as got
}

@test "keys alone, or a tap, read any block" {
	sample
	pa-heatmap -f html -o page.html app.pa
	browse page.html >got <<-E
		key Tab
		print getComputedStyle(document.activeElement).outlineStyle
		key +
		key +
		key +
		$TIP
		key ArrowRight
		$TIP
		key n
		$TIP
		key ArrowDown
		$TIP
		key End
		$TIP
		key p
		$TIP
		key Home
		tap $(cell 0 0x100)
		$TIP
	E
	cut -d'|' -f1-3 got >heads
	same_as heads <<-E
		solid
		main|1,000 runs|0x401000 in .text
		main|never seen to run|0x401040 in .text
		parse_file|300 runs|0x401100 in .text
		idle|never seen to run|0x403100 in .text
		tail|500 runs|0x801300 in .text
		parse_line|200 runs|0x401200 in .text
		parse_file|300 runs|0x401100 in .text
	E
}

@test "a narrow window cuts no figure off, keeps the ticks apart, and states the change" {
	binary app first:0x1000 second:0x1000 third:0x1000 fourth:0x1000
	ran app 90000000:1000-103f 90000000:2000-203f 90000000:3000-303f 90000000:4000-403f 1:1100-1100 >app.pa
	ran app 90000000:1000-103f 90000000:1040-107f 90000000:1080-10bf 1:1100-1100 >packed.pa
	pa-heatmap -f html --before app.pa -o page.html packed.pa
	for width in 1400 1000 700 360; do
		cat <<-E
			size $width 800
			print [document.documentElement, ...document.querySelectorAll('h1, p, header')].some(each => each.scrollWidth > each.clientWidth)
			print [...document.querySelectorAll('.ramp span + span')].map(tick => tick.getBoundingClientRect().left > tick.previousSibling.getBoundingClientRect().right).reduce((a, b) => a && b)
			print panels[1].canvas.getBoundingClientRect().y > panels[0].canvas.getBoundingClientRect().y + 100
		E
	done | cat - <(echo "print byId('change').innerText") | browse page.html >got
	printf '%s\n' False True False False True True False True True False True True \
		'99% of the execution went from 256 B to 192 B (25% less), and from 4 to 1 page (75% fewer)' |
		same_as got
}

@test "an address, with or without 0x, marks its block" {
	binary app main:512 idle:0x400000 face:64
	ran app 1000:1000-1009 70:1080-1089 900:1140-1149 >app.pa
	pa-heatmap -f html -o page.html app.pa
	for address in 0x401085 401085; do
		browse page.html >got <<-E
			click $(centre 'li button')
			print (other = $(lightness 0x140), 'searching')
			key /
			type $address
			print $(lightness 0x140) < other / 2 && panels[0].mark.offset === 0x80
			print byId('found').textContent
			key Enter
			$TIP
		E
		same_as got <<-E
			searching
			True
			The block of 0x401085: 70 runs
			main|70 runs|0x401080 in .text|function: 512 B, 100.0% of the execution
		E
	done
	for query in face 0x12; do
		printf '%s\n' 'key /' "type $query" "print byId('found').textContent" 'key Escape' \
			"print byId('search').select()"
	done | browse page.html | grep -v None >got
	printf '%s\n' '1 function, 0.0% of the execution' 'No code is drawn at that address' | same_as got
}

@test "Enter goes to the exact name, says its count, and gives the keys to the map" {
	binary app parse_file:256 parse:256 idle:0x400000
	ran app 900:1000-1009 100:1180-1189 >app.pa
	pa-heatmap -f html -o page.html app.pa
	browse page.html >got <<-E
		key /
		type parse
		key Enter
		print byId('found').textContent
		$TIP
		print (first = zoom, document.activeElement.className)
		key +
		print first - zoom
	E
	same_as got <<-E
		parse: 10.0% of the execution; 100 runs in its hottest block
		parse|100 runs|0x401180 in .text|function: 256 B, 10.0% of the execution
		scroller
		1
	E
}

@test "the image's search finds a function that leads no block, and none that did not run" {
	shared_block
	pa-heatmap -f svg -o image.svg app.pa
	for name in small tiny idle; do
		printf '%s\n' "answer $name" "click $(centre .control)" 'print control.textContent'
	done | browse image.svg >got
	printf 'Search: %s\n' '1 block' '1 block' '0 blocks' | same_as got
}

@test "the legend explains grey, and the list its end and its copies" {
	functions=(_Z4twini:16 _Z4twinl:16 _Z4twinc:16) runs=(50:1000-1001)
	for number in $(seq 205); do
		functions+=("f$number:16")
		runs+=("$(printf '1:%x-%x' $((0x1020 + 16 * number)) $((0x1020 + 16 * number)))")
	done
	binary app "${functions[@]}"
	ran app "${runs[@]}" >app.pa
	pa-heatmap -f html -o page.html app.pa
	browse page.html >got <<-E
		print document.querySelector('.idle').innerText
		print byId('more').innerText
		print document.querySelector('.copies').innerText
	E
	printf '%s\n' 'never seen to run' '200 of 206 listed; search for others' '3 copies' | same_as got
	pa-heatmap -f svg app.pa | grep -A1 'class="ground"' | has_line '>never seen to run<'
}
