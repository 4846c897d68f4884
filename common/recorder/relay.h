/*
 * The recorder stands between a command and whoever started it. Signals that are sent to the
 * recorder alone are passed on, and the recorder stops when job control stops the command.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* Starts zeroed, but for the command. */
struct relay {
	pid_t command;
	bool command_is_stopped;
	int stop_signal;	     /* that the recorder has been sent, and has not obeyed yet */
	uint64_t stop_at;	     /* the earliest time to obey it */
	uint64_t received_at[NSIG];  /* by the recorder, while it is not passed on; or 0 */
	uint64_t delivered_at[NSIG]; /* to the command, by anyone else */
	bool passed_on[NSIG];
};

/* Adds the signals that the recorder must block, and wait for. */
void relay_add_signals(sigset_t *set);
void relay_note_received(struct relay *relay, const siginfo_t *signal, uint64_t now);
void relay_note_delivered(struct relay *relay, int signal, uint64_t now);
/* Does what is due, and returns when to call again. */
uint64_t relay_act(struct relay *relay, uint64_t now);

bool is_stop_signal(int signal);
