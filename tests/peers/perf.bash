# For the tests that run perf itself. $PERF names another perf than the one on PATH.
PERF=${PERF:-perf}

need_perf_events() {
	if ! "$PERF" stat -e cpu-clock:u true 2>probe.log &&
		grep -qiE 'permission|paranoid|not permitted|not implemented' probe.log; then
		skip 'the kernel forbids perf_event_open'
	fi
}
