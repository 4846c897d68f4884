#!/usr/bin/env bats
# What the other tools make of stack records.
# shellcheck disable=SC2154 # bats sets stderr
load common
load view
load programs
load traces

# main is at 0x1000, parse at 0x1040, eval at 0x1080 and alloc at 0x10c0.
make_profile() {
	binary app main:64 parse:64 eval:64 alloc:64
	profile app >app.pa <<-'END'
		stack 50 - @@ 0x1011,0x1051,0x10c0
		stack 20 - @@ 0x1021,0x1091,0x1091,0x10a1,0x10c0
		stack 10 - @@ 0x1021,0x1091,0x1051,0x1091,0x1080
		stack 15 - @@ 0x1011,0x1040
		stack 5 - @@ 0x1021 - -
	END
}

@test "pa-report gives inclusive time and chief callers, and counts recursion once" {
	make_profile
	pa-report app.pa | sed -n '/^Modules/,/^app$/p' | sed "s|$PWD/||" | same_as <(
		cat <<-'END'
			Modules (share of the samples)
			   95.0%  app  app
			    5.0%  in no known module

			Hottest functions (3 of 3 that ran)
			   share     sum  module  function
			   70.0%   70.0%  app     alloc
			                            71.4% from parse
			                            28.6% from eval
			   15.0%   85.0%  app     parse
			                            86.7% from main
			                            13.3% from eval
			   10.0%   95.0%  app     eval
			                           100.0% from main
			                            33.3% from parse

			Inclusive time (in a function or in what it calls)
			   share    self  module  function
			  100.0%    0.0%  app     main
			   75.0%   15.0%  app     parse
			   70.0%   70.0%  app     alloc
			   30.0%   10.0%  app     eval
			    5.0%    5.0%  -       [unknown]

			app
		END
	)
	pa-report --json app.pa | sed 's/"module": "[^"]*", //g; s/"demangled": "[^"]*", //g' |
		has_line -F '"function": "parse", "count": 75, "self": 15, "callers": [{"function": "main", "count": 65}, {"function": "eval", "count": 10}]}'
}

@test "pa-report says what mends unknown callers" {
	make_profile
	echo 'stack 25 - - - @@ 0x10c0' | profile app | pa-report - app.pa |
		has_line 'For 20.0% the caller is unknown: build with -fno-omit-frame-pointer'
}

@test "pa-sym names the frames in one field, and its output is the same profile" {
	make_profile
	pa-sym --vaddr app.pa >named.pa
	has_line '^stack 50 .* # main+0x11;parse+0x11;alloc+0x0 0x00401011;0x00401051;0x004010c0$' <named.pa
	has_line '^stack 5 .* # main+0x21;- 0x00401021;-$' <named.pa
	pa-merge named.pa | cmp <(pa-merge app.pa)
}

@test "a return to a function's first byte is from the one before only if that ends in a call" {
	binary app '.text\n.globl dies\ndies: call dies\n.size dies, 5' handler:16 restorer:16
	need_x86_64
	printf 'stack 1 - @@ 0x%x,0x1007\n' 0x1004 0x1014 | profile app >app.pa
	pa-export app.pa | diff - <(printf '%s\n' 'dies;handler 1' 'restorer;handler 1')
	pa-sym app.pa | has_line '# restorer+0x0;handler+0x2$'
}

@test "pa-diff compares stacks, by name, and shows inclusive changes" {
	make_profile
	pa-diff app.pa app.pa | head -n 1 | diff - <(echo 'overlap 100.00% by stack')
	# In another layout, 30 of parse's calls of alloc have gone to eval.
	binary new alloc:64 eval:64 parse:64 main:64
	profile new >new.pa <<-'END'
		stack 20 - @@ 0x10d1,0x1091,0x1000
		stack 50 - @@ 0x10e1,0x1051,0x1051,0x1061,0x1000
		stack 10 - @@ 0x10e1,0x1051,0x1091,0x1051,0x1040
		stack 15 - @@ 0x10d1,0x1080
		stack 5 - @@ 0x10e1 - -
	END
	pa-diff app.pa new.pa | tr -s ' ' | diff - <(
		cat <<-'END'
			overlap 70.00% by stack
			total 100 to 100 samples (+0.0%); functions agree 100.00%

			inclusive, with what each function calls
			 old new change function old count new count growth
			 30.00% 60.00% +30.00 eval 30 60 +100.0%
			 75.00% 45.00% -30.00 parse 75 45 -40.0%
		END
	)
	pa-diff --by function --min-overlap 100 app.pa new.pa
	pa-diff --json app.pa new.pa | has_line '"inclusive": \['
	refuses 'needs two profiles of call stacks' pa-diff --by stack app.pa <(echo 'ip 1 @@ 0x1000' | profile app)
}

@test "a binary that only calls is still the profile's, and pa-buildid keeps its stacks whole" {
	binary app main:64
	profile app >app.pa <<-'END'
		symbol lib.so@0123456789ab 0x500 16 kept
		symbol other@ba9876543210 0x500 16 dropped
		stack 3 - @@ 0x1011 lib.so@0123456789ab 0x500
		stack 4 - other@ba9876543210 0x500
	END
	pa-buildid -b app app.pa >kept.pa
	pa-export -b app kept.pa | diff - <(echo 'main;kept 3')
	run -1 grep dropped kept.pa
}

@test "the tools for optimisers say that stacks are not for them" {
	make_profile
	refuses 'fold with pa-brstack, pa-ip or pa-mem' pa-emit -b app app.pa
	ends_with 2 'cannot hold stacks' pa-profgen --records stack -b app app.pa
}

# strip_as_fedora FILE: its own functions' symbols go into .gnu_debugdata.
strip_as_fedora() {
	objcopy --only-keep-debug "$1" mini
	objcopy --strip-all --keep-symbol hidden --remove-section .comment mini
	xz mini
	strip "$1"
	objcopy --add-section .gnu_debugdata=mini.xz "$1"
}

@test "a stripped file has the names of its .gnu_debugdata beside those that it exports" {
	echo 'static int hidden(int n) { return n + 1; } int shown(int n) { return hidden(n); }' |
		gcc -shared -fPIC -Wl,--build-id -o lib.so -x c -
	nm lib.so | awk '$3 ~ /^(hidden|shown)$/ { print "ip", length($3), "@@ 0x" $1 }' | profile lib.so >lib.pa
	strip_as_fedora lib.so
	pa-export lib.pa | diff - <(printf '%s\n' 'hidden 6' 'shown 5')
	head -c 100 mini.xz >cut.xz
	objcopy --update-section .gnu_debugdata=cut.xz lib.so
	ends_with 0 'is not a whole xz stream; going without its names' pa-export lib.pa
	[[ $output == '[lib.so]+0x'*' 6'$'\n''shown 5' ]]
	head -c 300M /dev/zero | xz -0 >huge.xz
	objcopy --update-section .gnu_debugdata=huge.xz lib.so
	ends_with 0 'more than the limit of 256 MiB' pa-export lib.pa
}
