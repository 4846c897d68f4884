#include "recorder/relay.h"

#include "base/memory.h"
#include "recorder/clock.h"

/* A signal that was sent to the whole process group reaches the command within this time. */
#define SAME_SIGNAL (100 * MILLISECOND)

static const int relayed[] = {SIGHUP,  SIGINT,	SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2,
			      SIGALRM, SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT};

bool is_stop_signal(int signal)
{
	return signal == SIGSTOP || signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

void relay_add_signals(sigset_t *set)
{
	for (size_t i = 0; i < COUNT_OF(relayed); i++)
		sigaddset(set, relayed[i]);
}

static void forget_stop(struct relay *relay)
{
	relay->received_at[relay->stop_signal] = 0;
	relay->stop_signal = 0;
}

void relay_note_received(struct relay *relay, const siginfo_t *signal, uint64_t now)
{
	int number = signal->si_signo;
	/* A terminal signals the whole job, but tells only a session's leader of a hang-up. */
	bool is_from_terminal = signal->si_code == SI_KERNEL && number != SIGHUP &&
				number != SIGCONT && number != SIGALRM;

	if (is_stop_signal(number)) {
		/* The command's children need us until their handlers of this signal have run. */
		relay->stop_signal = number;
		relay->stop_at = now + SAME_SIGNAL;
	}
	if (number == SIGCONT)
		forget_stop(relay);
	if (!is_from_terminal && !relay->received_at[number])
		relay->received_at[number] = now;
}

void relay_note_delivered(struct relay *relay, int signal, uint64_t now)
{
	if (!relay->passed_on[signal])
		relay->delivered_at[signal] = now;
	relay->passed_on[signal] = false;
}

static void stop_too(struct relay *relay)
{
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, relay->stop_signal);
	raise(relay->stop_signal);
	pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
	pthread_sigmask(SIG_BLOCK, &stop, NULL);
	forget_stop(relay);
}

uint64_t relay_act(struct relay *relay, uint64_t now)
{
	uint64_t next = NEVER;

	if (relay->stop_signal && now < relay->stop_at)
		next = relay->stop_at;
	else if (relay->stop_signal && relay->command_is_stopped)
		stop_too(relay);
	for (const int *signal = relayed; signal < relayed + COUNT_OF(relayed); signal++) {
		uint64_t received_at = relay->received_at[*signal];

		if (!received_at)
			continue;
		if (now < received_at + SAME_SIGNAL) {
			next = MIN(next, received_at + SAME_SIGNAL);
			continue;
		}
		if (relay->delivered_at[*signal] + SAME_SIGNAL < received_at) {
			kill(relay->command, *signal);
			relay->passed_on[*signal] = true;
		}
		relay->received_at[*signal] = 0;
	}
	return next;
}
