# Promises of the library that no one tool shows.
load common

@test "records of every type that the sort key has room for come out in order" {
	# Each line is a type, a module and an offset.
	for type in 15 4 0 9 3 4; do printf '%s\n' "$type 2 5" "$type 1 7"; done | sort-records >out
	for type in 0 3 4 9 15; do printf '%s\n' "$type 1 7" "$type 2 5"; done | same_as out
}

@test "a symbol's name splits into its stem and its suffixes" {
	# The name, its stem, the parent of a fragment, LLVM's name for it, and the name in any build.
	cat >want <<-'END'
		main main main main main
		foo.cold foo foo foo.cold foo
		foo.cold.1 foo foo foo.cold.1 foo
		foo.warm.0 foo foo foo.warm.0 foo
		foo.isra.0.cold foo foo.isra.0 foo.isra.0.cold foo
		foo.part.0.llvm.8127 foo foo.part.0.llvm.8127 foo foo
		foo.llvm.9C3F foo foo.llvm.9C3F foo foo
		foo.__uniq.77.llvm.1 foo foo.__uniq.77.llvm.1 foo.__uniq.77 foo.__uniq.77
		foo.resume foo foo.resume foo.resume foo.resume
		cache.warmup cache cache.warmup cache.warmup cache.warmup
		core..cold..path core core..cold..path core..cold..path core..cold..path
		runtime.part runtime runtime.part runtime.part runtime.part
		.cold .cold .cold .cold .cold
	END
	cut -d' ' -f1 want | split-names | same_as want
}
