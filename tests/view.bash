# Binaries and profiles small enough to work out by hand, for the tools that show a profile.

# binary FILE NAME:SIZE...: functions of those sizes from 0x401000, which is file offset 0x1000.
# NAME may be local:NAME. An item that starts with a dot is a line of assembly.
binary() {
	local file=$1 item name sources=() number=0
	shift
	for item; do
		# A file of its own for each lets local names repeat.
		sources+=("$file.$((number += 1)).s")
		if [[ $item == .* ]]; then
			echo -e "$item"
			continue
		fi >"${sources[-1]}"
		name=${item%:*}
		name=${name#local:}
		name=\"${name//\"/\\\"}\"
		{
			[[ $item == local:* ]] || echo ".globl $name"
			printf '.text\n.type %s, %%function\n%s:\n.skip %s\n.size %s, %s\n' \
				"$name" "$name" "${item##*:}" "$name" "${item##*:}"
		} >"${sources[-1]}"
	done
	gcc -nostdlib -static -o "$file" "${sources[@]}" -Wl,--build-id,-e,0x401000 \
		-Wl,-z,separate-code,-z,max-page-size=4096,-z,noexecstack,-Ttext-segment=0x400000
	rm "${sources[@]}"
}

# module_line FILE [PATH]: the record for FILE, as if it had been recorded at PATH.
module_line() {
	echo "$(build_id "$1") ${2:-$PWD/$1}" | pa-buildid | grep '^module'
}

# profile FILE [PATH]: the records on stdin, with FILE's module record, and its key for each @@.
profile() {
	local line key
	line=$(module_line "$@")
	read -r _ key _ <<<"$line"
	echo "$line"
	sed "s/@@/$key/g"
}

# ran FILE COUNT:START-END...: a profile of those runs, in hex file offsets.
ran() {
	local file=$1 item range
	shift
	for item; do
		range=${item#*:}
		printf 'trace %s 0 none - - @@ 0x%08x 0x%08x\n' "${item%:*}" "0x${range%-*}" "0x${range#*-}"
	done | profile "$file"
}

# A name that would act in a page, in a terminal or in a field, were it not kept as text.
# shellcheck disable=SC2034 # for the tests
HOSTILE=$'</script><script>document.title=\'owned\'</script><img src=x onerror=alert(1)> "q" &amp; ]]>\e[31m'

# on_terminal COMMAND: what the shell command prints to a terminal.
on_terminal() {
	TERM=xterm script -qec "$1" /dev/null </dev/null | tr -d '\r'
}
