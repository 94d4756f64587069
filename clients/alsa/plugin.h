/* What the files of the ALSA plugin share. */
#ifndef AGENTD_PLUGIN_H
#define AGENTD_PLUGIN_H

/* ALSA's headers declare a plugin's symbols for a shared library only when this is defined. */
#ifndef PIC
#define PIC
#endif

#include <alsa/asoundlib.h>
#include <alsa/pcm_external.h>
#include <sys/param.h>

#include "../c/agentd.h"

#define EXPORT __attribute__((visibility("default")))

/* Returns the error of an ALSA call that failed. */
#define TRY(call)                      \
	do {                           \
		int error_ = (call);   \
		if (error_ < 0)        \
			return error_; \
	} while (0)

/* For the fields that the watcher's thread reads without ALSA's lock. */
#define LOAD(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)
#define STORE(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELAXED)

struct watcher {
	pid_t pid; /* of the process that runs the thread, or 0 */
	pthread_t thread;
	int timer;
	uint32_t until; /* in milliseconds on the monotonic clock */
	bool stopping;
};

/* Turns the app's samples into what the slave and the client take. */
struct samples {
	snd_pcm_format_t format;
	struct agentd_format measured;
	/* For an app that does not interleave: a buffer's worth of frames, and their layout. */
	char *interleaved;
	snd_pcm_channel_area_t *areas;
	/* For a format that the client does not take: a buffer's worth of samples as AGENTD_S32. */
	int32_t *widened;
	bool measurable;
};

struct plugin {
	snd_pcm_ioplug_t io;
	snd_pcm_ioplug_callback_t callbacks;
	snd_pcm_t *slave;
	struct agentd *client;
	struct samples samples;
	struct watcher watcher;
	/* The buffer size that the app asked for, which io.buffer_size differs from if the slave has no such size. */
	snd_pcm_uframes_t asked_buffer_size;
	/* io's pointers as this plugin left them, and where they wrap. */
	snd_pcm_uframes_t appl_ptr, hw_ptr, boundary;
	/* Frames that the app rewound and the slave could not. As many are left out of the next writes, to keep time. */
	snd_pcm_uframes_t skip;
	/* Whether the slave's parameters have just been set. */
	bool fresh;
	/* Whether a thread of the app is inside the slave's drain. */
	bool in_drain;
};

int params_offer(struct plugin *p, snd_pcm_t *slave, bool limit_periods);
int params_set_hardware(struct plugin *p, snd_pcm_hw_params_t *params);
int params_set_software(struct plugin *p, snd_pcm_sw_params_t *params);

int samples_init(struct samples *s, const snd_pcm_ioplug_t *io, snd_pcm_uframes_t buffer_size);
void samples_free(struct samples *s);
const void *samples_interleave(struct samples *s, const snd_pcm_channel_area_t *areas, snd_pcm_uframes_t offset,
			       snd_pcm_uframes_t frames);
bool samples_report(struct samples *s, struct agentd *client, const void *samples, size_t frames, double queued_ms);

void watcher_start(struct plugin *p);
void watcher_extend(struct watcher *w, double ms);
void watcher_stop(struct watcher *w);

#endif
