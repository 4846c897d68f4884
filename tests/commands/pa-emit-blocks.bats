# How pa-emit names functions and draws blocks, on the functions of programs/shapes.s.
load ../common
load ../programs

setup_file() {
	cd "$BATS_FILE_TMPDIR" && build_program shapes && build_program arm &&
		build_program shapes plain -pie && BASE=0x400000 build_program shapes fixed --emit-relocs &&
		BASE=0x400000 build_program shapes fixed-plain -no-pie
}

setup() {
	set -o pipefail
	cd "$BATS_TEST_TMPDIR" && cp "$BATS_FILE_TMPDIR"/* .
}

# lines BINARY RECORD...: the fdata for pre-aggregated records whose addresses read NAME+HEX, with
# "; " between the lines and without their symbol kinds and counts.
lines() {
	local binary=$1 record word address
	shift
	for record; do
		for word in $record; do
			if [[ $word == *+* ]]; then
				address=$(nm "$binary" | awk -v name="${word%+*}" '$3 == name { print $1 }')
				printf -v word %x $((0x$address + 0x${word#*+}))
			fi
			printf '%s ' "$word"
		done
		echo
	done | pa-emit -q -b "$binary" --max-mismatch 100 |
		awk '{ printf "%s%s+%s %s+%s", (NR > 1 ? "; " : ""), $2, $3, $5, $6 }'
}

@test "every boundary is perf2bolt's, with and without relocations, PIE or not" {
	for binary in shapes plain fixed fixed-plain arm; do
		"$TESTS/exhaustive" "$(binutil $binary objdump)" $binary | pa-emit -b $binary | sort |
			same_as "$FIXTURES/exhaustive/$binary.fdata"
	done
}

@test "a fall-through leaves a block's last instruction, even a nop" {
	[ "$(lines shapes 'F pairs+6 pairs+9 1')" = 'pairs+8 pairs+9' ]
}

@test "a conditional jump shares its block with the jump after it, unless it is a tail call" {
	[ "$(lines shapes 'F pairs+0 pairs+4 1' 'F pairs+9 pairs+d 1')" = 'pairs+b pairs+d' ]
}

@test "a run through a return or a jump counts for nothing, but its branch stays" {
	[ "$(lines shapes 'T entered+0 split+0 split.cold+0 1')" = 'entered+0 split+0' ]
	[ "$(lines shapes 'T split+2 split.cold+0 split.cold+2 1' 'F split+9 split+c 1')" = 'split+2 split.cold/1+0' ]
}

@test "a return is dropped, and gives the edge from its call to the next block" {
	[ "$(lines shapes 'T leaf+0 calls+7 calls+7 1')" = 'calls+2 calls+7' ]
	[ "$(lines shapes 'T 0 calls+7 calls+7 1')" = '[unknown]+0 calls+7; calls+2 calls+7' ]
	[ "$(lines shapes 'r pairs+d pairs+d 1')" = 'pairs+b pairs+d' ]
	[ "$(lines shapes 'T calls+0 calls+7 calls+e 1')" = 'calls+0 calls+7' ]
}

@test "only a known return continues a call into an entry or a landing pad" {
	[ "$(lines shapes 'T split.cold+2 split+9 split+b 1')" = 'split.cold/1+2 split+9' ]
	[ "$(lines shapes 'T 0 throws+5 throws+7 1')" = '[unknown]+0 throws+5' ]
	[ "$(lines shapes 'r throws+5 throws+7 1')" = 'throws+0 throws+5' ]
}

@test "one R makes its source a return for every record" {
	[ "$(lines shapes 'R pairs+4 calls+7 calls+7 1' 'B pairs+4 pairs+9 1 0')" = 'calls+2 calls+7' ]
}

@test "a lock prefix is an instruction of its own" {
	[ "$(lines shapes 'F locked+2 locked+5 1')" = 'locked/1+2 locked/1+3' ]
}

@test "jump tables start blocks" {
	for binary in shapes plain; do
		[ "$(lines $binary 'F switch+10 switch+14 1')" = 'switch+10 switch+12' ]
	done
	[ "$(lines fixed-plain 'F absolute+7 absolute+b 1')" = 'absolute/1+7 absolute/1+9' ]
}

@test "a jump table goes on after a case that lies just past its function's end" {
	[ "$(lines shapes 'F sparse+10 sparse+14 1')" = 'sparse/1+10 sparse/1+12' ]
}

@test "a jump from a cold part starts a block, but without relocations the function has none" {
	[ "$(lines shapes 'F split+4 split+b 1')" = 'split+4 split+9' ]
	[ "$(lines plain 'T split.cold+2 split+0 split+b 1')" = 'split.cold/1+2 split+0' ]
}

@test "labels, taken addresses and stored addresses start blocks" {
	[ "$(lines shapes 'F entered+0 entered+d 1')" = 'entered+0 entered+2; entered+2 entered+4; entered+4 entered+6' ]
}

@test "a local alias is written before a global name, and a space is escaped" {
	[ "$(lines shapes 'B aliased+0 leaf+0 1 0')" = 'alias/1+0 leaf/1+0' ]
	pa-emit -b shapes <<<"B 0 $(nm shapes | awk '/two words/ { print $1 }') 1 0" >out
	same_as out <<<'0 [unknown] 0 1 two\ words/1 0 0 1'
}

@test "local functions of one name are numbered by address, and PLT slots are named" {
	for file in one two; do
		printf 'int puts(const char *);
			static __attribute__((noipa)) int twin(void) { return puts("%s"); }
			int %s(void) { return twin() + 1; }' $file $file >$file.c
	done
	for machine in x86_64 aarch64; do
		$machine-linux-gnu-gcc -O2 -shared -fPIC -o lib one.c two.c
		"$TESTS/exhaustive" $machine-linux-gnu-objdump lib | pa-emit -b lib >out
		awk '$6 == 0 && $2 ~ /^(one|two|twin)/ { print $2, $5 }' out | sort >calls
		same_as calls <<-END
			one twin/1
			twin/1 puts@PLT
			twin/2 puts@PLT
			two twin/2
		END
	done
}

@test "the table of x86 shapes decodes as Zydis does" {
	gawk 'BEGIN { srand(1); for (i = 0; i < 300000; i++) printf "%c", int(rand() * 256) }' >noise
	[ "$(x86-shapes noise "$(type -P pa-emit)")" -gt 300000 ]
	[ "$(PA_PORTABLE=1 x86-shapes noise)" -gt 200000 ]
}
