/*
 * bystander ROLE: does something that a careless tracer would disturb, and fails if it notices.
 * Each role is described at its function.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define EXPECT(condition) ((condition) ? (void)0 : fail(#condition))

enum {
	WORKERS = 3,
	QUEUED_SIGNALS = 2000,
	BLOCK = 1 << 20,
	BLOCKS = 40,
};

static atomic_int handled;
static bool is_service;

static void fail(const char *condition)
{
	fprintf(stderr, "bystander: not so: %s (%s)\n", condition, strerror(errno));
	exit(1);
}

static double seconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void spin(long rounds)
{
	for (volatile long i = 0; i < rounds; i++)
		;
}

static void count_signal(int number)
{
	(void)number;
	handled++;
}

static void handle(int number)
{
	sigaction(number, &(struct sigaction){.sa_handler = count_signal}, NULL);
}

/* A child that sends its parent a signal again and again, until it is killed. */
static pid_t pester(int number, int microseconds)
{
	pid_t parent = getpid(), child = fork();

	if (child)
		return child;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (!kill(parent, number))
		usleep(microseconds);
	_exit(0);
}

static void *poll_and_spin(void *name)
{
	struct epoll_event event;
	int poller = epoll_create1(0);

	prctl(PR_SET_NAME, name);
	while (is_service ? !handled : seconds(CLOCK_THREAD_CPUTIME_ID) < 0.1) {
		spin(100000);
		EXPECT(epoll_wait(poller, &event, 1, 1) == 0);
	}
	return NULL;
}

/* Threads that go in and out of epoll_wait, which fails if it is stopped. */
static void epoll(void)
{
	static char names[WORKERS][16] = {"worker 1", "worker 2", "worker 3"};
	pthread_t threads[WORKERS];
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	for (int i = 0; i < WORKERS; i++)
		pthread_create(&threads[i], NULL, poll_and_spin, names[i]);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	puts("ready");
	fflush(stdout);
	for (int i = 0; i < WORKERS; i++)
		pthread_join(threads[i], NULL);
}

/* The same, until SIGUSR1. Anyone may attach to it. */
static void service(void)
{
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	is_service = true;
	handle(SIGUSR1);
	alarm(60);
	epoll();
}

/* Signals that it ignores neither break a wait nor put off its end. One that it handles does. */
static void waits(void)
{
	struct timespec timeout = {.tv_nsec = 100000000};
	struct epoll_event event;
	int poller = epoll_create1(0);
	sigset_t none;

	alarm(30);
	sigemptyset(&none);
	pester(SIGWINCH, 2000);
	double start = seconds(CLOCK_MONOTONIC);

	EXPECT(epoll_wait(poller, &event, 1, 100) == 0);
	EXPECT(sigtimedwait(&none, NULL, &timeout) < 0 && errno == EAGAIN);
	EXPECT(nanosleep(&timeout, NULL) == 0);
	EXPECT(seconds(CLOCK_MONOTONIC) - start >= 0.3);
	handle(SIGUSR1);
	pester(SIGUSR1, 30000);
	EXPECT(epoll_wait(poller, &event, 1, 60000) < 0 && errno == EINTR && handled);
}

/* It gets every one of many queued signals, while it is busy. */
static void signals(void)
{
	pid_t parent = getpid();

	alarm(30);
	handle(SIGRTMIN);
	if (!fork()) {
		for (int sent = 0; sent < QUEUED_SIGNALS; spin(20000))
			sent += !sigqueue(parent, SIGRTMIN, (union sigval){0});
		_exit(0);
	}
	while (waitpid(-1, NULL, WNOHANG) <= 0)
		spin(10000);
	EXPECT(handled == QUEUED_SIGNALS);
}

static void receive_blocks(int socket, const char *sent)
{
	static char got[BLOCK];

	for (int i = 0; i < 4 * BLOCKS; i++) {
		EXPECT(recv(socket, got, BLOCK, MSG_WAITALL) == BLOCK);
		EXPECT(!memcmp(got, sent, BLOCK));
	}
	exit(0);
}

/* Long reads and writes move all their bytes, once each. */
static void transfers(void)
{
	static char block[BLOCK], zeros[BLOCK];
	struct iovec parts[] = {{block, 300000}, {block + 300000, BLOCK - 300000}};
	struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
	int ends[2], status, zero = open("/dev/zero", O_RDONLY);

	alarm(30);
	pester(SIGWINCH, 500);
	EXPECT(getrandom(block, BLOCK, 0) == BLOCK);
	socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
	pid_t reader = fork();

	if (!reader)
		receive_blocks(ends[1], block);
	close(ends[1]);
	for (int i = 0; i < BLOCKS; i++) {
		EXPECT(read(zero, zeros, BLOCK) == BLOCK);
		EXPECT(write(ends[0], block, BLOCK) == BLOCK);
		EXPECT(writev(ends[0], parts, 2) == BLOCK);
		EXPECT(send(ends[0], block, BLOCK, 0) == BLOCK);
		EXPECT(sendmsg(ends[0], &message, 0) == BLOCK);
	}
	EXPECT(waitpid(reader, &status, 0) == reader && status == 0);
}

static void *exec_epoll(void *unused)
{
	execl("/proc/self/exe", "bystander", "epoll", NULL);
	return unused;
}

/* A thread that is not the first starts another program. */
static void thread_exec(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, exec_epoll, NULL);
	for (;;)
		spin(1000);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} roles[] = {
		{"epoll", epoll},     {"service", service},	{"waits", waits},
		{"signals", signals}, {"transfers", transfers}, {"thread-exec", thread_exec},
	};

	for (size_t i = 0; argc == 2 && i < sizeof(roles) / sizeof(*roles); i++) {
		if (!strcmp(argv[1], roles[i].name)) {
			roles[i].play();
			return 0;
		}
	}
	return 2;
}
