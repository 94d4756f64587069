/* Agrees on the parameters of the stream with the app on one side and the slave on the other. */
#include "plugin.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum {
	MAX_LISTED_CHANNELS = 64,
	/* These bound a slave that sets no limits, as the pulse plugin's do. */
	MIN_PERIOD_BYTES = 16,
	MAX_BUFFER_BYTES = 4 << 20,
};

static int offer_formats(snd_pcm_ioplug_t *io, snd_pcm_t *slave, snd_pcm_hw_params_t *any)
{
	unsigned formats[SND_PCM_FORMAT_LAST + 1];
	unsigned count = 0;
	for (int format = 0; format <= SND_PCM_FORMAT_LAST; format++)
		if (snd_pcm_hw_params_test_format(slave, any, format) == 0)
			formats[count++] = (unsigned)format;
	return snd_pcm_ioplug_set_param_list(io, SND_PCM_IOPLUG_HW_FORMAT, count, formats);
}

static int offer_channels(snd_pcm_ioplug_t *io, snd_pcm_t *slave, snd_pcm_hw_params_t *any)
{
	unsigned min = 0;
	unsigned max = 0;
	TRY(snd_pcm_hw_params_get_channels_min(any, &min));
	TRY(snd_pcm_hw_params_get_channels_max(any, &max));
	if (max > MAX_LISTED_CHANNELS || snd_pcm_type(slave) == SND_PCM_TYPE_PLUG)
		return snd_pcm_ioplug_set_param_minmax(io, SND_PCM_IOPLUG_HW_CHANNELS, min, max);
	unsigned channels[MAX_LISTED_CHANNELS + 1];
	unsigned count = 0;
	for (unsigned n = min; n <= max; n++)
		if (snd_pcm_hw_params_test_channels(slave, any, n) == 0)
			channels[count++] = n;
	return snd_pcm_ioplug_set_param_list(io, SND_PCM_IOPLUG_HW_CHANNELS, count, channels);
}

static int offer_rates(snd_pcm_ioplug_t *io, snd_pcm_t *slave, snd_pcm_hw_params_t *any)
{
	static const unsigned usual[] = {5512,  8000,  11025, 12000,  16000,  22050,  24000,  32000,  44100, 48000,
					 64000, 88200, 96000, 128000, 176400, 192000, 352800, 384000, 705600, 768000};
	unsigned min = 0;
	unsigned max = 0;
	TRY(snd_pcm_hw_params_get_rate_min(any, &min, NULL));
	TRY(snd_pcm_hw_params_get_rate_max(any, &max, NULL));
	/* A slave that takes an odd rate takes any in its range. */
	if (min == max || snd_pcm_hw_params_test_rate(slave, any, MIN(MAX(min + 1, 44101), max - 1), 0) == 0)
		return snd_pcm_ioplug_set_param_minmax(io, SND_PCM_IOPLUG_HW_RATE, min, max);
	unsigned rates[COUNT(usual) + 2] = {min, max};
	unsigned count = 2;
	for (size_t i = 0; i < COUNT(usual); i++)
		if (usual[i] > min && usual[i] < max && snd_pcm_hw_params_test_rate(slave, any, usual[i], 0) == 0)
			rates[count++] = usual[i];
	return snd_pcm_ioplug_set_param_list(io, SND_PCM_IOPLUG_HW_RATE, count, rates);
}

/* An ioplug that limits its periods also has a whole number of them, so they are limited only if the slave's are whole.
 * Nor are they for a slave with one period size, such as dmix: a few of the app's short periods would be too small a buffer. */
static int offer_periods(snd_pcm_ioplug_t *io, snd_pcm_t *slave, snd_pcm_hw_params_t *params)
{
	unsigned rate = 48000;
	unsigned channels = 2;
	unsigned min = 0;
	unsigned max = 0;
	snd_pcm_uframes_t period_size = 1024;
	snd_pcm_uframes_t only_size = 0;
	snd_pcm_hw_params_set_format(slave, params, SND_PCM_FORMAT_S16);
	if (snd_pcm_hw_params_set_channels_near(slave, params, &channels) < 0 ||
	    snd_pcm_hw_params_set_rate_near(slave, params, &rate, NULL) < 0 ||
	    snd_pcm_hw_params_get_period_size(params, &only_size, NULL) == 0 ||
	    snd_pcm_hw_params_get_periods_min(params, &min, NULL) < 0 || snd_pcm_hw_params_get_periods_max(params, &max, NULL) < 0 ||
	    snd_pcm_hw_params_set_period_size_near(slave, params, &period_size, NULL) < 0 || min < 1 ||
	    snd_pcm_hw_params_test_buffer_size(slave, params, min * period_size + period_size / 2) == 0)
		return 0;
	return snd_pcm_ioplug_set_param_minmax(io, SND_PCM_IOPLUG_HW_PERIODS, min, max);
}

/* Offers the app the slave's formats, channels and rates, with any access. An ioplug can limit sizes only in bytes,
 * before the format is known, so those are settled in params_set_hardware. */
int params_offer(struct plugin *p, snd_pcm_t *slave, bool limit_periods)
{
	static const unsigned accesses[] = {SND_PCM_ACCESS_RW_INTERLEAVED, SND_PCM_ACCESS_RW_NONINTERLEAVED,
					    SND_PCM_ACCESS_MMAP_INTERLEAVED, SND_PCM_ACCESS_MMAP_NONINTERLEAVED};
	snd_pcm_ioplug_t *io = &p->io;
	snd_pcm_hw_params_t *any;
	snd_pcm_hw_params_alloca(&any);
	TRY(snd_pcm_hw_params_any(slave, any));
	TRY(snd_pcm_hw_params_set_access(slave, any, SND_PCM_ACCESS_RW_INTERLEAVED));
	if (!snd_pcm_hw_params_can_pause(any))
		p->callbacks.pause = NULL;
	snd_pcm_ioplug_params_reset(io);
	TRY(snd_pcm_ioplug_set_param_list(io, SND_PCM_IOPLUG_HW_ACCESS, COUNT(accesses), accesses));
	TRY(offer_formats(io, slave, any));
	TRY(offer_channels(io, slave, any));
	TRY(offer_rates(io, slave, any));
	TRY(limit_periods ? offer_periods(io, slave, any) : 0);
	TRY(snd_pcm_ioplug_set_param_minmax(io, SND_PCM_IOPLUG_HW_PERIOD_BYTES, MIN_PERIOD_BYTES, MAX_BUFFER_BYTES / 2));
	return snd_pcm_ioplug_set_param_minmax(io, SND_PCM_IOPLUG_HW_BUFFER_BYTES, 2 * MIN_PERIOD_BYTES, MAX_BUFFER_BYTES);
}

static int choose_format(snd_pcm_t *pcm, snd_pcm_hw_params_t *params, const snd_pcm_ioplug_t *io, snd_pcm_access_t access)
{
	TRY(snd_pcm_hw_params_any(pcm, params));
	TRY(snd_pcm_hw_params_set_access(pcm, params, access));
	TRY(snd_pcm_hw_params_set_format(pcm, params, io->format));
	TRY(snd_pcm_hw_params_set_channels(pcm, params, io->channels));
	return snd_pcm_hw_params_set_rate(pcm, params, io->rate, 0);
}

/* The ways of asking a slave for sizes. A slave that resamples refuses some of them at rates such as 22050. */
enum { BY_TIME = 1, BUFFER_FIRST = 2, ANY_PERIOD = 4, WAYS = 8 };

static int ask_period(struct plugin *p, snd_pcm_hw_params_t *slave, const snd_pcm_hw_params_t *app, int way)
{
	unsigned time = 0;
	snd_pcm_uframes_t size = p->io.period_size;
	if (way & ANY_PERIOD)
		return 0;
	if (!(way & BY_TIME))
		return snd_pcm_hw_params_set_period_size_near(p->slave, slave, &size, NULL);
	TRY(snd_pcm_hw_params_get_period_time(app, &time, NULL));
	return snd_pcm_hw_params_set_period_time_near(p->slave, slave, &time, NULL);
}

static int ask_buffer(struct plugin *p, snd_pcm_hw_params_t *slave, const snd_pcm_hw_params_t *app, int way)
{
	unsigned time = 0;
	snd_pcm_uframes_t size = p->io.buffer_size;
	if (!(way & BY_TIME))
		return snd_pcm_hw_params_set_buffer_size_near(p->slave, slave, &size);
	TRY(snd_pcm_hw_params_get_buffer_time(app, &time, NULL));
	return snd_pcm_hw_params_set_buffer_time_near(p->slave, slave, &time, NULL);
}

static int configure_slave(struct plugin *p, const snd_pcm_hw_params_t *app, int way)
{
	snd_pcm_hw_params_t *slave;
	snd_pcm_hw_params_alloca(&slave);
	TRY(choose_format(p->slave, slave, &p->io, SND_PCM_ACCESS_RW_INTERLEAVED));
	TRY((way & BUFFER_FIRST ? ask_buffer : ask_period)(p, slave, app, way));
	TRY((way & BUFFER_FIRST ? ask_period : ask_buffer)(p, slave, app, way));
	return snd_pcm_hw_params(p->slave, slave);
}

/* Gives the slave the app's parameters. If it only has other sizes, params are changed to those. */
int params_set_hardware(struct plugin *p, snd_pcm_hw_params_t *params)
{
	snd_pcm_ioplug_t *io = &p->io;
	snd_pcm_uframes_t period_size = 0;
	snd_pcm_uframes_t buffer_size = 0;
	/* A period that is no whole number of frames shows that the app asked by time. */
	int fraction = 0;
	snd_pcm_hw_params_get_period_size(params, &period_size, &fraction);
	int error = -EINVAL;
	for (int way = 0; way < WAYS && error == -EINVAL; way++)
		error = configure_slave(p, params, fraction ? way ^ BY_TIME : way);
	TRY(error);
	TRY(snd_pcm_get_params(p->slave, &buffer_size, &period_size));
	p->asked_buffer_size = io->buffer_size;
	if (period_size != io->period_size || buffer_size != io->buffer_size) {
		TRY(params_offer(p, p->slave, false)); /* a slave that resamples has odd sizes */
		TRY(choose_format(io->pcm, params, io, io->access));
		TRY(snd_pcm_hw_params_set_buffer_size(io->pcm, params, buffer_size));
		TRY(snd_pcm_hw_params_set_period_size_near(io->pcm, params, &period_size, NULL));
	}
	return samples_init(&p->samples, io, buffer_size);
}

int params_set_software(struct plugin *p, snd_pcm_sw_params_t *params)
{
	snd_pcm_ioplug_t *io = &p->io;
	snd_pcm_uframes_t avail_min = 0;
	snd_pcm_uframes_t start = 0;
	snd_pcm_uframes_t stop = 0;
	snd_pcm_uframes_t silence_threshold = 0;
	snd_pcm_uframes_t silence_size = 0;
	snd_pcm_uframes_t boundary = 0;
	int period_event = 0;
	snd_pcm_sw_params_get_boundary(params, &p->boundary);
	snd_pcm_sw_params_get_avail_min(params, &avail_min);
	snd_pcm_sw_params_get_start_threshold(params, &start);
	snd_pcm_sw_params_get_stop_threshold(params, &stop);
	snd_pcm_sw_params_get_silence_threshold(params, &silence_threshold);
	snd_pcm_sw_params_get_silence_size(params, &silence_size);
	snd_pcm_sw_params_get_period_event(params, &period_event);

	/* An app may have worked these out from the buffer size that it asked for, and not from the one that it got. */
	if (start > io->buffer_size && start <= p->asked_buffer_size)
		start = io->buffer_size;
	if (stop == p->asked_buffer_size)
		stop = io->buffer_size;
	if (avail_min > io->buffer_size && avail_min <= p->asked_buffer_size)
		avail_min = io->period_size;
	snd_pcm_sw_params_set_start_threshold(io->pcm, params, start);
	snd_pcm_sw_params_set_avail_min(io->pcm, params, avail_min);

	/* A commit to a mapped buffer starts nothing, but here it becomes a write, which would. */
	if (io->access == SND_PCM_ACCESS_MMAP_INTERLEAVED || io->access == SND_PCM_ACCESS_MMAP_NONINTERLEAVED)
		start = MAX(start, io->buffer_size + 1);

	snd_pcm_sw_params_t *slave;
	snd_pcm_sw_params_alloca(&slave);
	TRY(snd_pcm_sw_params_current(p->slave, slave));
	snd_pcm_sw_params_get_boundary(slave, &boundary);
	snd_pcm_sw_params_set_avail_min(p->slave, slave, avail_min);
	snd_pcm_sw_params_set_start_threshold(p->slave, slave, start);
	snd_pcm_sw_params_set_stop_threshold(p->slave, slave, stop >= p->boundary ? boundary : stop);
	snd_pcm_sw_params_set_silence_threshold(p->slave, slave, MIN(silence_threshold, io->buffer_size));
	snd_pcm_sw_params_set_silence_size(p->slave, slave, silence_size >= p->boundary ? boundary : MIN(silence_size, io->buffer_size));
	snd_pcm_sw_params_set_period_event(p->slave, slave, period_event);
	return snd_pcm_sw_params(p->slave, slave);
}
