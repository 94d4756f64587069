/*
 * A stand-in sound card that plays 16-bit mono at 48 kHz to nowhere, by the clock. Like a real card it can rewind,
 * and drain without blocking. Like dmix it has one period size, 50 ms, and a buffer of 300 ms at most.
 */
#define PIC
#include <alsa/asoundlib.h>
#include <alsa/pcm_external.h>
#include <sys/timerfd.h>

static double started;

static double now(void)
{
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec + t.tv_nsec / 1e9;
}

static int start(snd_pcm_ioplug_t *io)
{
	started = now();
	return timerfd_settime(io->poll_fd, 0, &(struct itimerspec){{0, 10000000}, {0, 10000000}}, NULL);
}

static int stop(snd_pcm_ioplug_t *io)
{
	(void)io;
	return 0;
}

static snd_pcm_sframes_t pointer(snd_pcm_ioplug_t *io)
{
	if (io->state != SND_PCM_STATE_RUNNING && io->state != SND_PCM_STATE_DRAINING)
		return io->hw_ptr;
	snd_pcm_uframes_t played = (now() - started) * io->rate;
	return played > io->appl_ptr ? -EPIPE : (snd_pcm_sframes_t)played;
}

static int revents(snd_pcm_ioplug_t *io, struct pollfd *fds, unsigned count, unsigned short *events)
{
	uint64_t ticks;
	*events = count > 0 && read(fds->fd, &ticks, sizeof ticks) > 0 ? POLLOUT : 0;
	(void)io;
	return 0;
}

SND_PCM_PLUGIN_DEFINE_FUNC(card)
{
	static const snd_pcm_ioplug_callback_t callbacks = {.start = start, .stop = stop, .pointer = pointer, .poll_revents = revents};
	static snd_pcm_ioplug_t io;
	(void)root, (void)conf;
	io = (snd_pcm_ioplug_t){.version = SND_PCM_IOPLUG_VERSION, .name = "card", .flags = SND_PCM_IOPLUG_FLAG_BOUNDARY_WA,
				.poll_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK), .poll_events = POLLIN, .callback = &callbacks};
	int error = snd_pcm_ioplug_create(&io, name, stream, mode);
	if (error < 0)
		return error;
	snd_pcm_ioplug_set_param_list(&io, SND_PCM_IOPLUG_HW_ACCESS, 2, (unsigned[]){SND_PCM_ACCESS_RW_INTERLEAVED, SND_PCM_ACCESS_MMAP_INTERLEAVED});
	snd_pcm_ioplug_set_param_list(&io, SND_PCM_IOPLUG_HW_FORMAT, 1, (unsigned[]){SND_PCM_FORMAT_S16});
	snd_pcm_ioplug_set_param_minmax(&io, SND_PCM_IOPLUG_HW_CHANNELS, 1, 1);
	snd_pcm_ioplug_set_param_minmax(&io, SND_PCM_IOPLUG_HW_RATE, 48000, 48000);
	snd_pcm_ioplug_set_param_minmax(&io, SND_PCM_IOPLUG_HW_PERIOD_BYTES, 4800, 4800);
	snd_pcm_ioplug_set_param_minmax(&io, SND_PCM_IOPLUG_HW_PERIODS, 2, 6);
	*pcmp = io.pcm;
	return 0;
}

SND_PCM_PLUGIN_SYMBOL(card)
