# Files of format version 1, as a release wrote them. They are never regenerated.
load common

FROZEN=$TESTS/fixtures/format-1

@test "a version 1 profile with every kind of record opens whole" {
	pa-merge -q "$FROZEN/every-record.pa" | cmp "$FROZEN/every-record.pa"
}

@test "and so does one with call stacks and symbols" {
	pa-merge "$FROZEN/stacks.pa" | cmp "$FROZEN/stacks.pa"
	pa-export -q "$FROZEN/stacks.pa" | has_line -xF 'app;[app];[app];asm_exc_page_fault 3'
}

@test "its lines stand alone, in any order and with annotations" {
	sort -r "$FROZEN/every-record.pa" | sed '/^trace/s/$/ # main+0x10/' | pa-merge -q |
		cmp "$FROZEN/every-record.pa"
}

@test "version 1 streams open whole" {
	pa-split "$FROZEN/split.txt" | cmp "$FROZEN/split.txt"
	pa-split "$FROZEN/placed.txt" | cmp "$FROZEN/placed.txt"
	pa-split --maps "$FROZEN/split-maps.txt" "$FROZEN/split-samples.txt" | cmp "$FROZEN/split.txt"
}

@test "a module keeps its version 1 key, so that old and new profiles add up" {
	pa-brstack "$TESTS"/fixtures/dialects/0[23]-*.txt | grep '^module' >modules.txt
	[ "$(grep -cxFf modules.txt "$FROZEN/every-record.pa")" -eq 4 ]
}
