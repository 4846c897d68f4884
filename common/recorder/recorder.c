#include "recorder/recorder.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io/output.h"
#include "recorder/clock.h"
#include "recorder/core_loan.h"
#include "recorder/pace.h"
#include "recorder/relay.h"
#include "recorder/sampler.h"
#include "recorder/seize.h"

enum {
	SYSTEM_CALL_STOP = SIGTRAP | 0x80,
	/* Tracees of any kind, but not the children that this process may have been born with. */
	OUR_TRACEES = __WALL | __WNOTHREAD,
	EVENTS_PER_ROUND = 64,
};

#define LONGEST_SLEEP (100 * MILLISECOND)
#define LONGEST_IDLE_GAP (10 * MILLISECOND)
#define LONGEST_FAREWELL SECOND
/* A thread that takes longer to stop was waiting for a core, which is not the recorder's doing. */
#define LONGEST_WAKE_UP (50 * MICROSECOND)

struct recorder {
	const struct record_settings *settings;
	struct record_totals totals;
	struct perf_writer writer;
	struct sampler sampler;
	struct roster roster;
	struct pace pace;
	struct relay relay;
	sigset_t awaited;
	pid_t target;
	bool has_begun; /* the command is past its exec */
	bool is_behind; /* there are events that no further SIGCHLD will announce */
	bool is_leaving;
	uint64_t last_busy; /* when a thread was last found running */
	uint64_t next_sample, next_deadline, end;
	bool has_failed;
	struct failure failure;
};

static void interrupt(struct traced_thread *thread)
{
	if (!ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL))
		thread->interrupted_at = clock_now();
}

static void resume(struct recorder *recorder, struct traced_thread *thread, int signal)
{
	enum mending mending = thread->call.mending;

	if (mending == MENDING_WAIT)
		recorder->next_deadline = MIN(recorder->next_deadline, thread->call.deadline);
	/* Without its tracer, a thread that is making our call would go on with our registers. */
	if (thread->dies_with_tracer != (mending == MENDING_TRANSFER)) {
		thread->dies_with_tracer = mending == MENDING_TRANSFER;
		ptrace(PTRACE_SETOPTIONS, thread->tid, NULL,
		       TRACE_OPTIONS | (thread->dies_with_tracer ? PTRACE_O_EXITKILL : 0));
	}
	ptrace(mending == MENDING_NOTHING ? PTRACE_CONT : PTRACE_SYSCALL, thread->tid, NULL,
	       (long)signal);
}

static void mend_and_resume(struct recorder *recorder, struct traced_thread *thread, int signal)
{
	/* A process that we attached to must outlive us, however we end. */
	bool may_add_calls = recorder->settings->command && !recorder->is_leaving;

	broken_call_mend(&thread->call, thread->tid, signal, may_add_calls);
	resume(recorder, thread, signal);
}

static void sample_and_resume(struct recorder *recorder, struct traced_thread *thread,
			      uint64_t interrupted_at)
{
	uint64_t start = clock_now();
	/* Getting back to work takes the thread about as long as stopping did. */
	uint64_t wake_ups = 2 * MIN(start - interrupted_at, LONGEST_WAKE_UP);
	struct core_loan loan;

	/* With no core to spare, the paused thread's does not fall idle. */
	core_borrow(&loan, recorder->roster.running < recorder->pace.cores ? thread->core : -1);
	sampler_take(&recorder->sampler, thread);
	core_return(&loan);
	mend_and_resume(recorder, thread, 0);
	sampler_write(&recorder->sampler, pace_period(&recorder->pace));
	uint64_t end = clock_now();

	/* Writing counts too: on a busy machine, it takes its time from the program. */
	pace_add_cost(&recorder->pace,
		      end - start + wake_ups + outlet_take_cpu_time(&recorder->writer.outlet));
	recorder->next_sample = end + pace_gap(&recorder->pace, recorder->roster.running);
}

static void on_new_program(struct recorder *recorder, struct traced_thread *thread)
{
	unsigned long former_tid = 0;

	ptrace(PTRACE_GETEVENTMSG, thread->tid, NULL, &former_tid);
	roster_note_exec(&recorder->roster, thread, (pid_t)former_tid);
	recorder->totals.met_32_bit_code |= thread->process->is_32_bit;
	recorder->has_begun = true;
}

/* Job control has stopped it. It stays so, but can hear a SIGCONT. */
static void on_group_stop(struct traced_thread *thread)
{
	broken_call_abandon(&thread->call, thread->tid);
	ptrace(PTRACE_LISTEN, thread->tid, NULL, NULL);
}

static void on_stop(struct recorder *recorder, struct traced_thread *thread, int signal, int event)
{
	bool is_group_stop = event == PTRACE_EVENT_STOP && is_stop_signal(signal);
	uint64_t interrupted_at = thread->interrupted_at;
	bool is_sample = interrupted_at && thread->wants_sample;

	/* A stop of any kind uses up an interrupt. */
	thread->interrupted_at = 0;
	thread->wants_sample = false;
	if (thread->process->pid == recorder->target && event == PTRACE_EVENT_STOP)
		recorder->relay.command_is_stopped = is_group_stop;
	if (is_group_stop) {
		on_group_stop(thread);
	} else if (event == PTRACE_EVENT_STOP && is_sample) {
		sample_and_resume(recorder, thread, interrupted_at);
	} else if (event == PTRACE_EVENT_STOP) {
		mend_and_resume(recorder, thread, 0);
	} else if (event) {
		if (event == PTRACE_EVENT_EXEC)
			on_new_program(recorder, thread);
		resume(recorder, thread, 0);
	} else if (signal == SYSTEM_CALL_STOP) {
		if (broken_call_follow(&thread->call, thread->tid))
			interrupt(thread);
		resume(recorder, thread, 0);
	} else {
		if (thread->process->pid == recorder->target)
			relay_note_delivered(&recorder->relay, signal, clock_now());
		mend_and_resume(recorder, thread, signal);
	}
}

static void on_death(struct recorder *recorder, pid_t tid, int status)
{
	struct traced_thread *thread = roster_find(&recorder->roster, tid);

	if (thread)
		roster_remove(&recorder->roster, thread);
	if (tid == recorder->target) {
		recorder->totals.wait_status = recorder->settings->command ? status : 0;
		recorder->is_leaving = true;
	}
}

/* False if no tracee has anything to tell. */
static bool handle_event(struct recorder *recorder)
{
	siginfo_t info = {0};

	if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | OUR_TRACEES))
		recorder->is_leaving = true; /* there are none left */
	if (!info.si_pid)
		return false;
	pid_t tid = info.si_pid;
	int status = info.si_status << 8 | 0x7f; /* a stop, as waitpid() would give it */
	bool is_signal = info.si_code == CLD_TRAPPED && info.si_status < NSIG;

	/* A signal that has been waited for would be lost if the recorder were killed now. */
	if (!is_signal && waitpid(tid, &status, WNOHANG | OUR_TRACEES) <= 0)
		return true;
	if (!WIFSTOPPED(status)) {
		on_death(recorder, tid, status);
		return true;
	}
	struct traced_thread *thread = roster_find(&recorder->roster, tid);

	on_stop(recorder, thread ? thread : roster_add(&recorder->roster, tid, true),
		WSTOPSIG(status), status >> 16);
	return true;
}

static void on_own_signal(struct recorder *recorder, const siginfo_t *info)
{
	int signal = info->si_signo;

	if (recorder->settings->command) {
		relay_note_received(&recorder->relay, info, clock_now());
		return;
	}
	/* Were the recorder to stop, so would the process, at its next signal. */
	if (is_stop_signal(signal) || signal == SIGCONT)
		return;
	if (signal != SIGHUP || !sigismember(&recorder->settings->signals.ignored, SIGHUP))
		recorder->is_leaving = true;
}

/* Handles the tracees' events, and first sleeps until there is one, or until the time `until`. */
static void await_events(struct recorder *recorder, uint64_t until)
{
	uint64_t now = clock_now();
	uint64_t wait = until > now ? MIN(until - now, LONGEST_SLEEP) : 0;
	struct timespec timeout = {.tv_nsec = recorder->is_behind ? 0 : (long)wait};
	siginfo_t info;
	int handled = 0;

	if (sigtimedwait(&recorder->awaited, &info, &timeout) > 0 && info.si_signo != SIGCHLD)
		on_own_signal(recorder, &info);
	while (handled < EVENTS_PER_ROUND && handle_event(recorder))
		handled++;
	recorder->is_behind = handled == EVENTS_PER_ROUND;
}

static void ask_for_sample(struct recorder *recorder, uint64_t now)
{
	struct traced_thread *thread = NULL;

	if (recorder->has_begun && !outlet_is_backed_up(&recorder->writer.outlet))
		thread = roster_next_running(&recorder->roster);
	if (thread) {
		interrupt(thread);
		thread->wants_sample = true;
		recorder->last_busy = now;
	}
	/* The longer all has been asleep, the less often it is worth looking. */
	uint64_t idle_gap = MIN((now - recorder->last_busy) / 8, LONGEST_IDLE_GAP);
	uint64_t gap = pace_gap(&recorder->pace, recorder->roster.running);

	recorder->next_sample = now + MAX(gap, idle_gap);
}

static void end_overdue_waits(struct recorder *recorder, uint64_t now)
{
	recorder->next_deadline = NEVER;
	ARRAY_EACH(thread, recorder->roster.threads) {
		const struct broken_call *call = &(*thread)->call;

		if (call->mending == MENDING_WAIT && call->deadline <= now)
			interrupt(*thread);
		else if (call->mending == MENDING_WAIT)
			recorder->next_deadline = MIN(recorder->next_deadline, call->deadline);
	}
}

static void trace(struct recorder *recorder)
{
	while (!recorder->is_leaving && !recorder->writer.outlet.has_failed) {
		uint64_t now = clock_now();

		if (now >= recorder->end)
			return;
		if (now >= recorder->next_deadline)
			end_overdue_waits(recorder, now);
		if (now >= recorder->next_sample)
			ask_for_sample(recorder, now);
		outlet_offer(&recorder->writer.outlet, now);
		uint64_t next_relay = relay_act(&recorder->relay, now);

		await_events(recorder, MIN(MIN(recorder->next_sample, recorder->next_deadline),
					   MIN(next_relay, recorder->end)));
	}
}

/* The kernel lets the tracees go when this thread ends. None may then have a broken call. */
static void take_leave(struct recorder *recorder)
{
	uint64_t limit = clock_now() + LONGEST_FAREWELL;
	bool must_wait = true;

	recorder->is_leaving = true;
	while (must_wait && clock_now() < limit) {
		must_wait = false;
		ARRAY_EACH(each, recorder->roster.threads) {
			struct traced_thread *thread = *each;

			if (thread->call.mending == MENDING_TRANSFER && !thread->interrupted_at)
				interrupt(thread);
			must_wait |= thread->interrupted_at != 0;
		}
		if (must_wait)
			await_events(recorder, limit);
	}
}

static void trace_target(void *context)
{
	struct recorder *recorder = context;
	const struct record_settings *settings = recorder->settings;
	struct launch launch = {0};

	sampler_init(&recorder->sampler, settings, &recorder->totals, &recorder->writer);
	if (settings->command) {
		launch = launch_command(settings, output_descriptor(recorder->writer.outlet.out) ==
							  STDOUT_FILENO);
		recorder->target = recorder->relay.command = launch.pid;
		roster_add(&recorder->roster, launch.pid, false);
	} else {
		recorder->target = seize_process(&recorder->roster, settings->pid);
		recorder->has_begun = true;
	}
	uint64_t start = clock_now();

	recorder->last_busy = start;
	recorder->end = settings->seconds ? start + (uint64_t)(settings->seconds * SECOND) : NEVER;
	/* The default slack is as long as some gaps. Only now, lest the command inherit this. */
	prctl(PR_SET_TIMERSLACK, MICROSECOND);
	trace(recorder);
	recorder->totals.seconds = (double)(clock_now() - start) / SECOND;
	if (settings->command && recorder->writer.outlet.has_failed)
		ARRAY_EACH(thread, recorder->roster.threads)
			kill((*thread)->process->pid, SIGKILL);
	take_leave(recorder);
	if (settings->command)
		recorder->totals.exec_error = launch_release(&launch);
}

static void *run_tracer(void *context)
{
	struct recorder *recorder = context;

	roster_init(&recorder->roster, &recorder->writer);
	pace_init(&recorder->pace, recorder->settings->overhead);
	recorder->has_failed = !intercept(trace_target, recorder, &recorder->failure);
	roster_release(&recorder->roster);
	if (recorder->sampler.ahead)
		sampler_release(&recorder->sampler);
	return NULL;
}

struct record_totals record(const struct record_settings *settings, FILE *out)
{
	struct recorder recorder = {.settings = settings};
	sigset_t blocked, before;
	pthread_t tracer;

	if (access("/proc/self", F_OK))
		die_system("cannot record without /proc; mount it");
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&recorder.awaited);
	sigaddset(&recorder.awaited, SIGCHLD);
	relay_add_signals(&recorder.awaited);
	blocked = recorder.awaited;
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	pthread_sigmask(SIG_BLOCK, &blocked, &before);
	perf_writer_open(&recorder.writer, out, settings->has_chains);
	/* A tracer is a thread. One that ends frees its tracees without having to wake them. */
	if (pthread_create(&tracer, NULL, run_tracer, &recorder))
		die_system("cannot start a thread");
	pthread_join(tracer, NULL);
	if (recorder.has_failed)
		failure_raise(&recorder.failure);
	/* A pipe may keep us waiting, so signals must work again. Those so far are answered. */
	if (!recorder.writer.is_file) {
		while (sigtimedwait(&recorder.awaited, NULL, &(struct timespec){0}) > 0)
			;
		pthread_sigmask(SIG_SETMASK, &before, NULL);
	}
	perf_writer_close(&recorder.writer);
	return recorder.totals;
}
