#!/bin/bash
# perf2bolt's command line, turned into a pipeline of the pa tools.
set -eu -o pipefail
PATH=$(dirname "$(realpath "$0")"):$PATH

usage() {
	cat <<-'END'
		Usage: pa-perf2bolt [OPTION]... -p RECORDING -o FILE BINARY
		Do what perf2bolt does, with its options: one dash or two, and = or a space.

		  -p, --perfdata FILE          the recording (repeatable)
		  -o FILE                      where the profile goes
		  --ba, --basic-events, --nl   use plain samples, not branch stacks
		  --pa                         the recording is pre-aggregated text
		  --perfscript, --ps [FILE]    the recording is saved perf script text
		  --itrace ARG                 decode a hardware trace with perf script --itrace=ARG
		  --spe                        decode Arm SPE; the same as --itrace=bl
		  --pid PID                    use only this process
		  --max-samples N              stop after N samples
		  --ignore-build-id            accept a recording of another build
		  --ignore-interrupt-lbr       drop the kernel's branches (on)
		  --allow-stripped             accept a binary without symbols
		  --impute-trace-fall-through  guess the run after a branch that has none
		  --parse-mem-profile          add memory loads (on, but for hardware traces)
		  --filter-mem-profile         leave out loads from the heap and stack (always on)
		  --profile-format FORMAT      fdata, or yaml, which needs llvm-bolt
		  -w FILE                      also write YAML, which needs llvm-bolt
		  --time-aggr                  print each tool's time and memory
		  --dry-run                    print the pipeline instead of running it
		  -q, --quiet                  no warnings or summary
		  --help, --version
		Ignored: --strict, --lite, --aggregate-only, --show-density, --profile-density-threshold, -v

		Example:
		  pa-perf2bolt -p perf.data -o app.fdata app
	END
}

say() { printf 'pa-perf2bolt: %s\n' "$*" >&2; }
die() { say "$@" && exit 1; }
die_usage() { say "$*; see --help" && exit 2; }

# Words as a shell would have to be given them.
quoted() {
	local text
	printf -v text '%q ' "$@"
	printf %s "${text% }"
}

# A path that no tool can take for an option.
operand() {
	if [[ $1 == -?* ]]; then echo "./$1"; else echo "$1"; fi
}

declare -A flag=([ignore-interrupt-lbr]=1 [filter-mem-profile]=1) value=([profile-format]=fdata)
inputs=() binaries=() steps=()

is_on() { [[ ${flag[$1]-0} == 1 ]]; }
has_bat() { [[ $headers == *' .note.bolt_bat '* ]]; }
is_kernel() { [[ $headers =~ \ \.text\ +PROGBITS\ +ffff ]]; }
has_magic() { [[ -f $1 ]] && cmp -s -n ${#2} -- "$1" - <<<"$2"; }
is_saved_text() { [[ -r $1 && ! -d $1 ]] && ! has_magic "$1" $'\177ELF'; }

parse_options() {
	local word name
	while (($#)); do
		word=$1 && shift
		[[ $word == -- ]] && binaries+=("$@") && break
		[[ $word != -?* ]] && binaries+=("$word") && continue
		name=${word#-} && name=${name#-} && name=${name%%=*}
		case $name in
		nl | basic-events) name=ba ;;
		perfdata) name=p ;;
		q) name=quiet ;;
		perfscript | ps) # Both "--ps -p FILE" and "--ps FILE" are in use.
			name='ps'
			[[ $word == *=* ]] && is_saved_text "${word#*=}" && flag[ps]=1 name=p
			[[ $word != *=* ]] && is_saved_text "${1-}" && flag[ps]=1 name=p
			;;
		esac
		case $name in
		h | help) usage && exit ;;
		version) echo 'pa-perf2bolt (pa-tools) @VERSION@' && exit ;;
		p | o | w | pid | max-samples | itrace | profile-format | profile-density-threshold | v)
			[[ $word == *=* ]] && set -- "${word#*=}" "$@"
			[[ ${1-} ]] || die_usage "$(quoted "${word%=}") needs a value"
			if [[ $name == p ]]; then inputs+=("$(operand "$1")"); else value[$name]=$1; fi
			shift
			;;
		ba | pa | ps | spe | ignore-build-id | ignore-interrupt-lbr | allow-stripped | \
			impute-trace-fall-through | parse-mem-profile | filter-mem-profile | time-aggr | \
			dry-run | quiet | strict | lite | aggregate-only | show-density)
			case ${word,,} in
			*=0 | *=false) flag[$name]=0 ;;
			*=1 | *=true) flag[$name]=1 ;;
			*=*) die_usage "bad value in $(quoted "$word")" ;;
			*) flag[$name]=1 ;;
			esac
			;;
		*) die_usage "unknown option $(quoted "$word")" ;;
		esac
	done
	((${#binaries[@]} == 1)) || die_usage 'name one binary'
	((${#inputs[@]})) || die_usage 'name the recording with -p'
	[[ ${value[o]-} ]] || die_usage 'name the output with -o'
	[[ ${value[profile-format]} =~ ^(fdata|yaml)$ ]] || die_usage '--profile-format is fdata or yaml'
}

# Our options for perf2bolt's: `every` tool's, those that `select` samples, the `fold` and `emit`.
translate_options() {
	every=() select=() fold=(pa-brstack) emit=(pa-emit -b "$binary")
	is_on quiet && every+=(-q)
	is_on time-aggr && every+=(--timings)
	[[ ${value[pid]-0} != 0 ]] && select+=(--pid "${value[pid]}")
	[[ ${value[max-samples]-} ]] && select+=(--max-samples "${value[max-samples]}")
	is_on ignore-build-id && emit+=(--ignore-build-id)
	is_on allow-stripped && emit+=(--allow-stripped)
	is_on impute-trace-fall-through && emit+=(--impute)
	is_on pa && is_on ba && emit+=(--records ip)
	is_on pa && ! is_on ba && emit+=(--records trace)
	has_bat && [[ $headers == *X86-64* ]] && fold+=(--skylake)
	is_on ba && fold=(pa-ip)
	is_on ignore-interrupt-lbr && ! is_kernel || fold+=(--kernel)
	is_on spe && value[itrace]=${value[itrace]-bl}
	is_on ps || is_on pa && unset 'value[itrace]'
	[[ ${value[itrace]-} ]] || flag[parse-mem-profile]=${flag[parse-mem-profile]-1}
	is_on filter-mem-profile || is_on quiet || say 'warning: loads from the heap and stack are always left out'
	emit+=("${every[@]}")
}

# A perf.data names its events before or after the samples, so its middle need not be searched.
names_loads() {
	if has_magic "$1" PERFILE; then
		grep -qzF mem-loads < <(head -c 4M "$1" && tail -c 32M "$1")
	else
		grep -rqzF mem-loads "$1"
	fi
}

# Memory loads take a second reading, which only a recording that names the event deserves.
wants_loads() {
	local input
	is_on parse-mem-profile && ! is_on ba || return
	[[ ${value[itrace]-} ]] && return
	for input in "${inputs[@]}"; do
		[[ -f $input || -d $input ]] || return
	done
	for input in "${inputs[@]}"; do
		LC_ALL=C names_loads "$input" && return
	done
}

# Only perf can decode a hardware trace. Its samples are saved, so that it runs once.
plan_decoding() {
	local i perf fields=pid,brstack
	is_on ba && fields=pid,event,ip
	wants_loads && fields=pid,event,addr,ip,brstack
	for i in "${!inputs[@]}"; do
		perf=$(quoted perf script -f -i "${inputs[i]}" "--itrace=${value[itrace]}")
		inputs[i]=$scratch/samples$i.pa
		steps+=("$perf --show-mmap-events --show-task-events -F $fields | $(quoted pa-split -o "${inputs[i]}")")
	done
}

# Sets `counter` to the command that prints the counted profile.
plan_counting() {
	local arguments=("${every[@]}" "${select[@]}" "${inputs[@]}")
	counter=$(quoted "${fold[@]}" "${arguments[@]}")
	if is_on pa; then
		counter=$(quoted pa-merge "${every[@]}" "${inputs[@]}")
	elif wants_loads; then
		counter="pa-merge -q <($counter) <($(quoted pa-mem --allow-empty "${arguments[@]}"))"
	fi
}

# The summary needs the tallies, which come first, so the head of the stream is copied for it.
plan_fdata() {
	local copy='| tee -p /dev/fd/3 '
	is_on dry-run && copy=
	steps+=("$counter $copy| $(quoted "${emit[@]}" -o "$fdata")")
}

find_bolt() {
	type -P "${LLVM_BOLT:-llvm-bolt}" ||
		{ [[ ! ${LLVM_BOLT-} ]] && compgen -c llvm-bolt- | grep -Ex 'llvm-bolt-[0-9]+' | sort -V | tail -n 1; }
}

# YAML holds hashes of LLVM's own view of each instruction, so BOLT has to write it. For a binary
# that it has rewritten, it must be given the addresses from before their translation.
plan_yaml() {
	local bolt yaml source=(-data "$fdata")
	bolt=$(find_bolt) || die 'YAML needs llvm-bolt; install BOLT, or name the program in LLVM_BOLT'
	if has_bat; then
		steps+=("$counter >$(quoted "$scratch/profile.pa")")
		counter=$(quoted cat "$scratch/profile.pa")
		steps+=("$counter | $(quoted "${emit[@]}" -f preagg -o "$scratch/profile.preagg")")
		source=(--aggregate-only --pa -p "$scratch/profile.preagg")
		is_on ba && source+=(--ba)
	fi
	plan_fdata
	for yaml; do
		steps+=("$(quoted "$bolt" "$binary" "${source[@]}" -o /dev/null -w "$yaml") >/dev/null")
	done
}

run_steps() {
	local step tallies
	exec 4>&1
	tallies=$(for step in "${steps[@]}"; do eval "$step" 3>&1 >&4 || exit; done |
		sed -n '/^tally /p; /^\(trace\|ip\|load\) /q') || exit 1
	is_on quiet && return
	[[ $tallies =~ ([0-9]+)\ ${fold[0]#pa-}\.samples.*\ ([0-9]+)\ ${fold[0]#pa-}\.used ]] &&
		say "read ${BASH_REMATCH[1]} samples and used ${BASH_REMATCH[2]}"
	if [[ -f $fdata ]]; then
		say "wrote $(grep -c '^[01] ' "$fdata") records and $(grep -c '^4 ' "$fdata") memory records" \
			"to $(quoted "${value[o]}")"
	fi
}

parse_options "$@"
binary=$(operand "${binaries[0]}") fdata=$(operand "${value[o]}") yamls=(${value[w]+"${value[w]}"})
[[ -f $binary && -r $binary ]] || die "cannot read $(quoted "$binary")"
headers=$(LC_ALL=C readelf --file-header --sections --wide "$binary" 2>&1) ||
	die "$(quoted "$binary") is not an ELF file: ${headers%%$'\n'*}"
scratch=.
if ! is_on dry-run; then
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
fi
[[ ${value[profile-format]} == yaml ]] && yamls+=("$fdata") fdata=$scratch/profile.fdata

translate_options
[[ ${value[itrace]-} ]] && plan_decoding
plan_counting
if ((${#yamls[@]})); then plan_yaml "${yamls[@]}"; else plan_fdata; fi
if is_on dry-run; then printf '%s\n' "${steps[@]}"; else run_steps; fi
