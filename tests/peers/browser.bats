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
