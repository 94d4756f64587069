/*
 * The ALSA device agentd. It hands every write straight to its slave, and gives the same samples to agentd.h.
 *
 * It is an ioplug, since an extplug is not told of start, drop, drain or pause. It has no queue of its own: its
 * pointer, delay and poll descriptors are the slave's.
 */
#include "plugin.h"

/* How many of these devices are being opened on this thread, one inside the other. */
static __thread int depth;
enum { MAX_DEPTH = 8 };

/* ALSA's own plugin that opens conf's slave and nothing else. */
int _snd_pcm_empty_open(snd_pcm_t **pcmp, const char *name, snd_config_t *root, snd_config_t *conf,
			snd_pcm_stream_t stream, int mode);

/* How long until the slave has played all that it has. */
static double queued_ms(struct plugin *p)
{
	snd_pcm_sframes_t delay = 0;
	if (snd_pcm_delay(p->slave, &delay) < 0)
		delay = 0;
	/* The pulse plugin's delay is missing at first, and too short after a wait to start. What is in the buffer sets a
	 * floor, less the period by which a running device's pointer may lag. */
	snd_pcm_sframes_t avail = snd_pcm_avail_update(p->slave);
	snd_pcm_uframes_t lag = p->io.state == SND_PCM_STATE_RUNNING ? p->io.period_size : 0;
	if (avail >= 0)
		delay = MAX(delay, (snd_pcm_sframes_t)(p->io.buffer_size - lag) - avail);
	return (double)delay * 1e3 / p->io.rate;
}

static void report_started(struct plugin *p)
{
	double queued = queued_ms(p);
	agentd_pcm(p->client, NULL, NULL, 0, queued);
	watcher_extend(&p->watcher, queued);
}

/* ALSA moves appl_ptr for rewind, forward and reset with no callback, so each callback first catches up with them. */
static void follow_app(struct plugin *p)
{
	snd_pcm_ioplug_t *io = &p->io;
	if (io->appl_ptr == p->appl_ptr && io->hw_ptr == p->hw_ptr)
		return;
	snd_pcm_uframes_t back = (p->appl_ptr + p->boundary - io->appl_ptr) % p->boundary;
	if (io->hw_ptr != p->hw_ptr) {
		snd_pcm_reset(p->slave);
		p->skip = 0;
		agentd_pcm_rewind(p->client, queued_ms(p));
	} else if (back <= p->boundary / 2) {
		snd_pcm_sframes_t possible = snd_pcm_rewindable(p->slave);
		snd_pcm_sframes_t done = possible > 0 ? snd_pcm_rewind(p->slave, MIN(back, (snd_pcm_uframes_t)possible)) : 0;
		p->skip += back - (snd_pcm_uframes_t)MAX(done, 0);
		/* The delay tells what was really taken back. The pulse plugin accepts a rewind and plays on. */
		agentd_pcm_rewind(p->client, queued_ms(p));
	} else {
		snd_pcm_uframes_t ahead = p->boundary - back;
		snd_pcm_uframes_t skipped = MIN(ahead, p->skip);
		p->skip -= skipped;
		snd_pcm_forward(p->slave, ahead - skipped);
	}
	STORE(p->appl_ptr, io->appl_ptr);
	p->hw_ptr = io->hw_ptr;
}

/* Takes over the slave's state after it has failed. */
static void follow_error(struct plugin *p)
{
	snd_pcm_state_t state = snd_pcm_state(p->slave);
	if (state == SND_PCM_STATE_SUSPENDED || state == SND_PCM_STATE_DISCONNECTED) {
		agentd_pcm_pause(p->client);
		snd_pcm_ioplug_set_state(&p->io, state);
	} else {
		snd_pcm_ioplug_set_state(&p->io, SND_PCM_STATE_XRUN);
	}
}

static snd_pcm_sframes_t on_pointer(snd_pcm_ioplug_t *io)
{
	struct plugin *p = io->private_data;
	bool draining = io->state == SND_PCM_STATE_DRAINING;
	if (!draining && io->state != SND_PCM_STATE_RUNNING && io->state != SND_PCM_STATE_PREPARED &&
	    io->state != SND_PCM_STATE_PAUSED)
		return (snd_pcm_sframes_t)io->hw_ptr;
	follow_app(p);
	/* Asked for its position in mid-drain, the pulse plugin takes itself for empty and drops the rest. */
	if (LOAD(p->in_drain))
		return (snd_pcm_sframes_t)io->hw_ptr;
	snd_pcm_sframes_t avail = snd_pcm_avail(p->slave);
	if (draining && (avail < 0 || snd_pcm_state(p->slave) == SND_PCM_STATE_SETUP))
		return -EPIPE; /* which ends the drain */
	if (avail < 0) {
		follow_error(p);
		return (snd_pcm_sframes_t)io->hw_ptr;
	}
	snd_pcm_uframes_t room = (snd_pcm_uframes_t)avail + p->skip;
	/* ALSA would stop a drain as soon as the buffer is empty, before the slave has played its last frames. */
	if (draining)
		room = MIN(room, io->buffer_size - 1);
	p->hw_ptr = ((io->appl_ptr + room) % p->boundary + p->boundary - io->buffer_size) % p->boundary;
	return (snd_pcm_sframes_t)p->hw_ptr;
}

static snd_pcm_sframes_t on_transfer(snd_pcm_ioplug_t *io, const snd_pcm_channel_area_t *areas, snd_pcm_uframes_t offset,
				     snd_pcm_uframes_t frames)
{
	struct plugin *p = io->private_data;
	follow_app(p);
	snd_pcm_uframes_t skipped = MIN(frames, p->skip);
	snd_pcm_sframes_t written = 0;
	if (frames > skipped) {
		frames = MIN(frames - skipped, io->buffer_size);
		const void *samples = samples_interleave(&p->samples, areas, offset + skipped, frames);
		written = snd_pcm_writei(p->slave, samples, frames);
		if (written < 0) {
			if (written != -EAGAIN && written != -EINTR)
				follow_error(p);
			return written;
		}
		bool running = io->state == SND_PCM_STATE_RUNNING;
		double queued = running ? queued_ms(p) : AGENTD_NOT_STARTED;
		if (samples_report(&p->samples, p->client, samples, (size_t)written, queued) && running)
			watcher_extend(&p->watcher, queued);
	}
	p->fresh = false;
	p->skip -= skipped;
	written += (snd_pcm_sframes_t)skipped;
	STORE(p->appl_ptr, (p->appl_ptr + (snd_pcm_uframes_t)written) % p->boundary);
	return written;
}

static int on_prepare(snd_pcm_ioplug_t *io)
{
	struct plugin *p = io->private_data;
	STORE(p->appl_ptr, 0);
	p->hw_ptr = p->skip = 0;
	/* Setting the slave's parameters has prepared it, and a sound server would make a second stream. */
	int error = p->fresh ? 0 : snd_pcm_prepare(p->slave);
	p->fresh = false;
	/* An underrun is a pause in the sound, so the stream stays open. */
	if (error >= 0 && io->state != SND_PCM_STATE_XRUN)
		agentd_pcm_stop(p->client);
	return error;
}

static int on_start(snd_pcm_ioplug_t *io)
{
	struct plugin *p = io->private_data;
	follow_app(p);
	/* The slave has the same start threshold, so a write may have started it. */
	int error = snd_pcm_state(p->slave) == SND_PCM_STATE_PREPARED ? snd_pcm_start(p->slave) : 0;
	if (error >= 0)
		report_started(p);
	return error;
}

static int on_stop(snd_pcm_ioplug_t *io)
{
	struct plugin *p = io->private_data;
	int error = snd_pcm_state(p->slave) == SND_PCM_STATE_SETUP ? 0 : snd_pcm_drop(p->slave);
	agentd_pcm_stop(p->client);
	return error;
}

/* ALSA calls this without its lock, and calls on_stop once the drain is over. */
static int on_drain(snd_pcm_ioplug_t *io)
{
	struct plugin *p = io->private_data;
	STORE(p->in_drain, true);
	snd_pcm_avail_update(io->pcm); /* runs on_pointer under the lock */
	report_started(p);             /* a sound shorter than the start threshold starts here */
	snd_pcm_nonblock(p->slave, io->nonblock != 0);
	int error = snd_pcm_drain(p->slave);
	STORE(p->in_drain, false);
	if (error < 0)
		watcher_extend(&p->watcher, 0);
	return error;
}

static int on_pause(snd_pcm_ioplug_t *io, int enable)
{
	struct plugin *p = io->private_data;
	follow_app(p);
	int error = snd_pcm_pause(p->slave, enable);
	if (error < 0)
		return error;
	if (enable)
		agentd_pcm_pause(p->client);
	else
		report_started(p);
	return 0;
}

/* ALSA ignores this callback's result. A slave that cannot resume shows as an underrun, which the app recovers from. */
static int on_resume(snd_pcm_ioplug_t *io)
{
	struct plugin *p = io->private_data;
	int error = snd_pcm_resume(p->slave);
	snd_pcm_ioplug_set_state(io, error < 0 ? SND_PCM_STATE_XRUN : snd_pcm_state(p->slave));
	if (error < 0)
		agentd_pcm_stop(p->client);
	else if (io->state == SND_PCM_STATE_RUNNING)
		report_started(p);
	return error;
}

static int on_delay(snd_pcm_ioplug_t *io, snd_pcm_sframes_t *frames)
{
	struct plugin *p = io->private_data;
	if (io->state != SND_PCM_STATE_OPEN && io->state != SND_PCM_STATE_SETUP)
		follow_app(p);
	int error = snd_pcm_delay(p->slave, frames);
	if (error >= 0)
		*frames -= (snd_pcm_sframes_t)p->skip;
	else if (error == -EPIPE && io->state == SND_PCM_STATE_RUNNING)
		follow_error(p);
	return error;
}

static int on_poll_descriptors_count(snd_pcm_ioplug_t *io)
{
	return snd_pcm_poll_descriptors_count(((struct plugin *)io->private_data)->slave);
}

static int on_poll_descriptors(snd_pcm_ioplug_t *io, struct pollfd *fds, unsigned int space)
{
	return snd_pcm_poll_descriptors(((struct plugin *)io->private_data)->slave, fds, space);
}

static int on_poll_revents(snd_pcm_ioplug_t *io, struct pollfd *fds, unsigned int count, unsigned short *revents)
{
	struct plugin *p = io->private_data;
	int error = snd_pcm_poll_descriptors_revents(p->slave, fds, count, revents);
	/* The caller next looks at this device's state, to tell an underrun or the end of a drain. */
	if (error >= 0 && ((*revents & POLLERR) || io->state == SND_PCM_STATE_DRAINING))
		snd_pcm_avail_update(io->pcm);
	return error;
}

static int on_hw_params(snd_pcm_ioplug_t *io, snd_pcm_hw_params_t *params)
{
	struct plugin *p = io->private_data;
	int error = params_set_hardware(p, params);
	p->fresh = error >= 0;
	/* The callback's absence has told the app if the slave cannot pause. If it still tries, it gets the slave's error. */
	p->callbacks.pause = on_pause;
	if (error >= 0)
		watcher_start(p);
	return error;
}

static int on_hw_free(snd_pcm_ioplug_t *io)
{
	struct plugin *p = io->private_data;
	watcher_stop(&p->watcher);
	agentd_pcm_stop(p->client);
	samples_free(&p->samples);
	snd_pcm_ioplug_set_state(io, SND_PCM_STATE_OPEN);
	return snd_pcm_hw_free(p->slave);
}

static int on_sw_params(snd_pcm_ioplug_t *io, snd_pcm_sw_params_t *params)
{
	return params_set_software(io->private_data, params);
}

static snd_pcm_chmap_query_t **on_query_chmaps(snd_pcm_ioplug_t *io)
{
	return snd_pcm_query_chmaps(((struct plugin *)io->private_data)->slave);
}

static snd_pcm_chmap_t *on_get_chmap(snd_pcm_ioplug_t *io)
{
	return snd_pcm_get_chmap(((struct plugin *)io->private_data)->slave);
}

static int on_set_chmap(snd_pcm_ioplug_t *io, const snd_pcm_chmap_t *map)
{
	return snd_pcm_set_chmap(((struct plugin *)io->private_data)->slave, map);
}

static void on_dump(snd_pcm_ioplug_t *io, snd_output_t *out)
{
	snd_output_printf(out, "%s\nSlave: ", io->name);
	snd_pcm_dump(((struct plugin *)io->private_data)->slave, out);
}

static int on_close(snd_pcm_ioplug_t *io)
{
	struct plugin *p = io->private_data;
	watcher_stop(&p->watcher);
	int error = p->slave ? snd_pcm_close(p->slave) : 0;
	agentd_close(p->client);
	samples_free(&p->samples);
	free(p);
	return error;
}

static const snd_pcm_ioplug_callback_t callbacks = {
	.start = on_start,
	.stop = on_stop,
	.pointer = on_pointer,
	.transfer = on_transfer,
	.close = on_close,
	.hw_params = on_hw_params,
	.hw_free = on_hw_free,
	.sw_params = on_sw_params,
	.prepare = on_prepare,
	.drain = on_drain,
	.pause = on_pause,
	.resume = on_resume,
	.poll_descriptors_count = on_poll_descriptors_count,
	.poll_descriptors = on_poll_descriptors,
	.poll_revents = on_poll_revents,
	.dump = on_dump,
	.delay = on_delay,
	.query_chmaps = on_query_chmaps,
	.get_chmap = on_get_chmap,
	.set_chmap = on_set_chmap,
};

/* The app's stderr is not ours, and `agentd status` counts rejected lines. */
static void ignore_rejection(void *user, const char *line)
{
	(void)user;
	(void)line;
}

/* Returns the device in front of the slave. If that cannot be made, it returns the slave, so the sound still plays. */
static snd_pcm_t *wrap(snd_pcm_t *slave, const char *name, int mode)
{
	struct plugin *p = calloc(1, sizeof *p);
	if (!p)
		return slave;
	p->callbacks = callbacks;
	p->io.version = SND_PCM_IOPLUG_VERSION;
	p->io.name = "agentd";
	p->io.flags = SND_PCM_IOPLUG_FLAG_BOUNDARY_WA | SND_PCM_IOPLUG_FLAG_MONOTONIC;
	p->io.poll_fd = -1;
	p->io.callback = &p->callbacks;
	p->io.private_data = p;
	p->io.nonblock = mode & SND_PCM_NONBLOCK;
	if (snd_pcm_ioplug_create(&p->io, name, SND_PCM_STREAM_PLAYBACK, mode) < 0) {
		free(p);
		return slave;
	}
	if (params_offer(p, slave, true) < 0) {
		snd_pcm_ioplug_delete(&p->io);
		return slave;
	}
	p->slave = slave;
	p->client = agentd_open(&(struct agentd_options){.pcm_only = true, .on_error = ignore_rejection});
	return p->io.pcm;
}

/* The type agentd_route, which route.c puts around another device. It lets capture through untouched. */
EXPORT SND_PCM_PLUGIN_DEFINE_FUNC(agentd_route)
{
	if (depth == MAX_DEPTH) {
		SNDERR("the device agentd plays to itself: set pcm.agentd.slave.pcm to the real device");
		return -ELOOP;
	}
	depth++;
	int error = _snd_pcm_empty_open(pcmp, name, root, conf, stream, mode);
	depth--;
	/* Sound that passes through several of these is measured by the outermost. */
	if (error >= 0 && depth == 0 && stream == SND_PCM_STREAM_PLAYBACK)
		*pcmp = wrap(*pcmp, name, mode);
	return error;
}

EXPORT SND_PCM_PLUGIN_DEFINE_FUNC(agentd)
{
	if (stream != SND_PCM_STREAM_PLAYBACK) {
		SNDERR("the device agentd is for playback only");
		return -EINVAL;
	}
	return SND_PCM_PLUGIN_ENTRY(agentd_route)(pcmp, name, root, conf, stream, mode);
}

EXPORT SND_PCM_PLUGIN_SYMBOL(agentd_route)
EXPORT SND_PCM_PLUGIN_SYMBOL(agentd)
