/*
 * Catches up with what ALSA has no callback for, when the app makes no further call: a rewind, after which the slave
 * would play on, and the end of a non-blocking drain. Its thread wakes only while one of those is possible.
 */
#include "plugin.h"

enum { TICK_MS = 30 };

static uint32_t now_ms(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint32_t)now.tv_sec * 1000 + (uint32_t)(now.tv_nsec / 1000000);
}

static void wake_in(struct watcher *w, long nanoseconds)
{
	timerfd_settime(w->timer, 0, &(struct itimerspec){.it_value.tv_nsec = nanoseconds}, NULL);
}

static void *watch(void *plugin)
{
	struct plugin *p = plugin;
	struct watcher *w = &p->watcher;
	for (uint64_t ticks = 0; read(w->timer, &ticks, sizeof ticks) > 0 && !LOAD(w->stopping);) {
		if (p->io.state == SND_PCM_STATE_DRAINING ? !LOAD(p->in_drain) : p->io.appl_ptr != LOAD(p->appl_ptr))
			snd_pcm_avail_update(p->io.pcm); /* runs on_pointer under ALSA's lock */
		if ((int32_t)(LOAD(w->until) - now_ms()) > 0 || (p->io.state == SND_PCM_STATE_DRAINING && !LOAD(p->in_drain)))
			wake_in(w, TICK_MS * 1000000L);
	}
	return NULL;
}

/* Without a watcher the plugin still works, and catches up at the app's next call. */
void watcher_start(struct plugin *p)
{
	struct watcher *w = &p->watcher;
	const char *locking = getenv("LIBASOUND_THREAD_SAFE");
	if (locking && *locking == '0')
		return;
	*w = (struct watcher){.timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC)};
	if (w->timer < 0)
		return;
	if (agentd_spawn_(&w->thread, watch, p) == 0)
		w->pid = getpid();
	else
		close(w->timer);
}

/* Watches for this long. Each call puts the next look off, so an app that keeps writing wakes nobody. */
void watcher_extend(struct watcher *w, double ms)
{
	if (!w->pid)
		return;
	STORE(w->until, now_ms() + (uint32_t)MAX(ms, 0));
	wake_in(w, TICK_MS * 1000000L);
}

void watcher_stop(struct watcher *w)
{
	if (!w->pid)
		return;
	if (w->pid == getpid()) {
		STORE(w->stopping, true);
		wake_in(w, 1);
		pthread_join(w->thread, NULL);
	}
	close(w->timer);
	w->pid = 0;
}
