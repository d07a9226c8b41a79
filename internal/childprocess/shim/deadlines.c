// Preloaded before libfaketime, this converts the absolute deadlines that libfaketime 0.9.10 does not.
// Without it, librdkafka (cnd_timedwait) and Python (sem_clockwait, clock_nanosleep) wait until the
// real clock reaches a time of the accelerated one. SPEED is the rate of the accelerated clock.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

#define NANOS_PER_SECOND 1000000000LL
#define MAX_WAIT_SECONDS 1e9

// Declares libc_NAME as the C library's own function NAME, which bypasses libfaketime.
#define RESOLVE(name) \
	static __typeof__(name) *libc_##name; \
	if (!libc_##name) \
		libc_##name = dlsym(dlopen("libc.so.6", RTLD_LAZY), #name)

static struct timespec add_scaled(struct timespec base, double accelerated_seconds) {
	double seconds = accelerated_seconds < 0 ? 0 : accelerated_seconds / SPEED;
	long long nanos = (seconds < MAX_WAIT_SECONDS ? seconds : MAX_WAIT_SECONDS) * NANOS_PER_SECOND + base.tv_nsec;
	return (struct timespec){base.tv_sec + nanos / NANOS_PER_SECOND, nanos % NANOS_PER_SECOND};
}

static struct timespec convert_deadline(clockid_t clock, const struct timespec *deadline) {
	struct timespec accelerated_now, real_now;
	clock_gettime(clock, &accelerated_now);
	syscall(SYS_clock_gettime, clock, &real_now);
	return add_scaled(real_now, (double)(deadline->tv_sec - accelerated_now.tv_sec) + (deadline->tv_nsec - accelerated_now.tv_nsec) / 1e9);
}

int cnd_timedwait(cnd_t *condition, mtx_t *mutex, const struct timespec *deadline) {
	RESOLVE(cnd_timedwait);
	struct timespec real_deadline = convert_deadline(CLOCK_REALTIME, deadline);
	return libc_cnd_timedwait(condition, mutex, &real_deadline);
}

int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock, const struct timespec *deadline) {
	RESOLVE(pthread_cond_clockwait);
	struct timespec real_deadline = convert_deadline(clock, deadline);
	return libc_pthread_cond_clockwait(condition, mutex, clock, &real_deadline);
}

int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *deadline) {
	RESOLVE(sem_clockwait);
	struct timespec real_deadline = convert_deadline(clock, deadline);
	return libc_sem_clockwait(semaphore, clock, &real_deadline);
}

int clock_nanosleep(clockid_t clock, int flags, const struct timespec *request, struct timespec *remaining) {
	RESOLVE(clock_nanosleep);
	if (flags & TIMER_ABSTIME) {
		struct timespec real_deadline = convert_deadline(clock, request);
		return libc_clock_nanosleep(clock, flags, &real_deadline, NULL);
	}
	struct timespec real_duration = add_scaled((struct timespec){0, 0}, request->tv_sec + request->tv_nsec / 1e9);
	struct timespec real_remaining = {0, 0};
	int result = libc_clock_nanosleep(clock, flags, &real_duration, &real_remaining);
	if (result != 0 && remaining) // multiplying by SPEED twice undoes add_scaled's division
		*remaining = add_scaled((struct timespec){0, 0}, (real_remaining.tv_sec + real_remaining.tv_nsec / 1e9) * SPEED * SPEED);
	return result;
}
