#!/bin/bash
# perf2bolt's command line, turned into a pipeline of the pa tools.
set -eu -o pipefail
PATH=$(dirname "$(realpath "$0")"):$PATH

usage() {
	cat <<-'END'
		usage: pa-perf2bolt [OPTION...] -p RECORDING -o FILE BINARY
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

		example: pa-perf2bolt -p perf.data -o app.fdata app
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
operand() { if [[ $1 == -?* ]]; then echo "./$1"; else echo "$1"; fi; }
is_text_file() { [[ -r $1 && ! -d $1 ]] && ! { [[ -f $1 ]] && cmp -s -n 4 -- "$1" <(printf '\177ELF'); }; }

declare -A flag=([ignore-interrupt-lbr]=1 [filter-mem-profile]=1) value=([profile-format]=fdata)
inputs=() binaries=()
is_on() { [[ ${flag[$1]-0} == 1 ]]; }

while (($#)); do
	word=$1 && shift
	[[ $word == -- ]] && binaries+=("$@") && break
	[[ $word != -?* ]] && binaries+=("$word") && continue
	name=${word#-} && name=${name#-} && name=${name%%=*}
	case $name in
	nl | basic-events) name=ba ;;
	perfdata) name=p ;;
	perfscript) name='ps' ;;
	q) name=quiet ;;
	esac
	# Both "--ps -p FILE" and "--ps FILE" are in use.
	if [[ $name == ps ]] && { [[ $word == *=* ]] && is_text_file "${word#*=}" ||
		{ [[ $word != *=* ]] && is_text_file "${1-}"; }; }; then
		flag[ps]=1 name=p
	fi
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
binary=$(operand "${binaries[0]}") fdata=$(operand "${value[o]}") yamls=(${value[w]+"${value[w]}"})
[[ -f $binary && -r $binary ]] || die "cannot read $(quoted "$binary")"
headers=$(LC_ALL=C readelf --file-header --sections --wide "$binary" 2>&1) ||
	die "$(quoted "$binary") is not an ELF file: ${headers%%$'\n'*}"
has_bat() { [[ $headers == *' .note.bolt_bat '* ]]; }

is_on spe && value[itrace]=${value[itrace]-bl}
[[ ${value[itrace]-} ]] || flag[parse-mem-profile]=${flag[parse-mem-profile]-1}
is_on ps || is_on pa && unset 'value[itrace]'
is_on filter-mem-profile || is_on quiet || say 'warning: loads from the heap and stack are always left out'

every=() select=() fold=(pa-brstack) emit=(pa-emit -b "$binary") steps=()
is_on quiet && every+=(-q)
is_on time-aggr && every+=(--timings)
[[ ${value[pid]-0} != 0 ]] && select+=(--pid "${value[pid]}")
[[ ${value[max-samples]-} ]] && select+=(--max-samples "${value[max-samples]}")
is_on ignore-build-id && emit+=(--ignore-build-id)
is_on allow-stripped && emit+=(--allow-stripped)
is_on impute-trace-fall-through && emit+=(--impute)
has_bat && [[ $headers == *X86-64* ]] && fold+=(--skylake)
is_on ba && fold=(pa-ip)
if [[ $headers =~ Entry\ point\ address:\ +0xffff.{12} || $headers == *' __ksymtab '* ]] ||
	{ ! is_on ignore-interrupt-lbr && ! is_on ba; }; then
	fold+=(--kernel)
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
is_on dry-run && scratch_shown=. || scratch_shown=$scratch

# Memory loads take a second reading, which only a recording that names the event deserves.
wants_loads() {
	local input
	is_on parse-mem-profile && ! is_on ba || return
	[[ ${value[itrace]-} ]] && return
	for input in "${inputs[@]}"; do
		[[ -f $input || -d $input ]] || return
	done
	LC_ALL=C grep -rqzF mem-loads "${inputs[@]}"
}

# Only perf can decode a hardware trace. Its samples are saved, so that it runs once.
if [[ ${value[itrace]-} ]]; then
	fields=pid,brstack
	is_on ba && fields=pid,event,ip
	wants_loads && fields=pid,event,addr,ip,brstack
	for i in "${!inputs[@]}"; do
		steps+=("$(quoted perf script -f -i "${inputs[i]}" "--itrace=${value[itrace]}" \
			--show-mmap-events --show-task-events) -F $fields | $(quoted pa-split "${every[@]}" \
			-o "$scratch_shown/samples$i.pa")")
		inputs[i]=$scratch_shown/samples$i.pa
	done
fi

if is_on pa; then
	counter=$(quoted pa-merge "${every[@]}" "${inputs[@]}")
	is_on ba && emit+=(--records ip) || emit+=(--records trace)
else
	counter=$(quoted "${fold[@]}" "${every[@]}" "${select[@]}" "${inputs[@]}")
	wants_loads && counter="pa-merge -q <($counter) <($(quoted pa-mem --allow-empty "${every[@]}" \
		"${select[@]}" "${inputs[@]}"))"
fi
emit+=("${every[@]}")

# YAML holds hashes of LLVM's own view of each instruction, so BOLT has to write it.
if [[ ${value[profile-format]} == yaml ]]; then
	yamls+=("$fdata") fdata=$scratch_shown/profile.fdata
fi
if ((${#yamls[@]})); then
	bolt=$(type -P "${LLVM_BOLT:-llvm-bolt}" || { [[ ! ${LLVM_BOLT-} ]] && compgen -c llvm-bolt- |
		grep -Ex 'llvm-bolt-[0-9]+' | sort -V | tail -n 1; }) ||
		die 'YAML needs llvm-bolt; install BOLT, or name the program in LLVM_BOLT'
	steps+=("$counter >$(quoted "$scratch_shown/profile.pa")")
	counter=$(quoted cat "$scratch_shown/profile.pa")
	source=(-data "$fdata" -o /dev/null)
	if has_bat; then
		steps+=("$counter | $(quoted "${emit[@]}" -f preagg -o "$scratch_shown/profile.preagg")")
		source=(--aggregate-only --pa -p "$scratch_shown/profile.preagg" -o /dev/null)
		is_on ba && source+=(--ba)
	fi
fi

# The summary needs the tallies, which come first, so a copy of the stream's head goes to it.
is_on dry-run && copy= || copy='| tee -p /dev/fd/3 '
steps+=("$counter $copy| $(quoted "${emit[@]}" -o "$fdata")")
for yaml in "${yamls[@]}"; do
	steps+=("$(quoted "$bolt" "$binary" "${source[@]}" -w "$yaml") >/dev/null")
done
if is_on dry-run; then
	printf '%s\n' "${steps[@]}"
	exit
fi

exec 4>&1
tallies=$(for step in "${steps[@]}"; do eval "$step" 3>&1 >&4 || exit; done |
	sed -n '/^tally /p; /^\(trace\|ip\|load\) /q') || exit 1
is_on quiet && exit
count() { sed -n "s/^tally \([0-9]*\) ${fold[0]#pa-}\.$1\$/\1/p" <<<"$tallies"; }
[[ $(count samples) ]] && say "read $(count samples) samples and used $(count used)"
if [[ -f $fdata ]]; then
	say "wrote $(grep -c '^[01] ' "$fdata") records and $(grep -c '^4 ' "$fdata") memory records to $(quoted "${value[o]}")"
fi
