load ../common
load ../traces

@test "pa-split writes one compact record a line, in order" {
	pa-split "$(dialect 12)" >got.txt
	same_as got.txt <<-END
		#pa/1
		exec 4242/4242 app
		map 4242/4242 0x55d0c0a01000 0x2000 0x1000 code 131074 - /opt/demo/app
		map 4242/4242 0x7f3a5c212000 0x3000 0x2000 code 131090 - /opt/demo/lib/libwork.so
		fork 4242/4243 4242/4242
		s 4242 @8100.00125 7f3a5c212430/-20 55d0c0a01240/7f3a5c212400 55d0c0a01210/+20/M 55d0c0a01120/+e0
		s 4242 @8100.0015 55d0c0a01250/-12c 7f3a5c212440/55d0c0a01244 7f3a5c212430/-20/M 7f3a5c212430/-20
		s 4242 @8100.002 55d0c0a01210/+20 55d0c0a01120/+e0 55d0c0a01140/-40 55d0c0a01250/-12c
		s 4242 @8100.00225 7f3a5c212430/-20 55d0c0a01240/7f3a5c212400 55d0c0a01120/+e0 55d0c0a01140/-40/M
		exit 4242/4243 4200/4200
		exit 4242/4242 4200/4200
		tally 17 records.lost
		#end
	END
}

@test "samples take at most 60% of perf's bytes" {
	for number in 01 02 03 04 14 18 27; do
		ours=$(pa-split "$(dialect $number)" | grep '^s ' | wc -c)
		perfs=$(grep -v PERF_RECORD "$(dialect $number)" | wc -c)
		((ours * 100 <= perfs * 60))
	done
}

@test "a stream is read back exactly" {
	for number in 07 09 10 11 14 20 21 25 28; do
		for stage in pa-split pa-mmap; do
			$stage "$(dialect $number)" >once.txt
			$stage once.txt | cmp once.txt
		done
	done
}

@test "--mmap and --maps keep the order of mappings and samples" {
	pa-split --mmap maps.txt "$(dialect 22)" >samples.txt
	[ "$(grep -c '^map ' maps.txt) $(grep -c '^map ' samples.txt)" = '3 0' ]
	[ "$(grep -c '^s ' maps.txt) $(grep -c '^s ' samples.txt)" = '0 5' ]
	pa-brstack "$(dialect 22)" >want.pa
	pa-mmap --maps maps.txt samples.txt | pa-brstack | cmp want.pa
	pa-brstack --maps maps.txt <samples.txt | cmp want.pa
}

@test "a maps file that is missing, stale or unfinished is an error" {
	pa-split --mmap maps.txt "$(dialect 22)" >samples.txt
	pa-split --mmap other.txt "$(dialect 02)" >other-samples.txt
	refuses 'give their file with --maps' pa-mmap samples.txt
	refuses 'not the mappings of the samples' pa-mmap --maps other.txt samples.txt
	refuses 'not the mappings of the samples' pa-mmap --maps maps.txt other-samples.txt
	refuses 'not the mappings of the samples' pa-mmap --maps <(sed s/0x4000/0x5000/ maps.txt) samples.txt
	refuses 'is not whole' pa-mmap --maps <(head -n -1 maps.txt) samples.txt
	refuses 'is not whole' pa-mmap --maps <(head -n 3 maps.txt) samples.txt
}

@test "a failed pa-split leaves no maps file" {
	refuses brstacksym pa-split --mmap maps.txt "$(dialect 30)"
	[ -z "$(find . -name maps.txt -o -name '.pa-*')" ]
}

@test "samples can be filtered with grep on the way" {
	pa-split "$(dialect 22)" | grep -v '^s 4250' | pa-brstack >out.pa
	[ "$(tally brstack.samples out.pa)" -eq 3 ]
}

@test "a broken record in a stream is an error with its line" {
	refuses "stdin:3: bad field '55d0/+x'" pa-mmap <<<$'#pa/1\nexec 1/1 app\ns 1 55d0/+x\n#end'
	refuses "stdin:2: unknown record 'sample'" pa-mmap <<<$'#pa/1\nsample 1\n#end'
}

@test "input with nothing of perf's in it is refused" {
	refuses 'has no samples and no mappings' pa-split <<<'# ========'
	refuses 'a counted profile, not a recording' pa-split <(pa-brstack "$(dialect 02)")
}
