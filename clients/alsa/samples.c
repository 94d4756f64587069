/* Brings samples of any layout to the slave interleaved, and of any linear or float format to the client. */
#include "plugin.h"

int samples_init(struct samples *s, const snd_pcm_ioplug_t *io, snd_pcm_uframes_t buffer_size)
{
	samples_free(s);
	s->format = io->format;
	s->measured = (struct agentd_format){AGENTD_S32, io->rate, io->channels};
	s->measurable = snd_pcm_format_float(s->format) == 1 ||
			(snd_pcm_format_linear(s->format) == 1 && snd_pcm_format_physical_width(s->format) <= 32 &&
			 (s->format < SND_PCM_FORMAT_DSD_U8 || s->format > SND_PCM_FORMAT_DSD_U32_BE));
	if (s->format == SND_PCM_FORMAT_S16) {
		s->measured.sample = AGENTD_S16;
	} else if (s->format == SND_PCM_FORMAT_FLOAT) {
		s->measured.sample = AGENTD_FLOAT;
	} else if (s->format != SND_PCM_FORMAT_S32 && s->measurable) {
		s->widened = calloc(buffer_size, io->channels * sizeof *s->widened);
		s->measurable = s->widened != NULL;
	}
	if (io->access == SND_PCM_ACCESS_RW_INTERLEAVED || io->access == SND_PCM_ACCESS_MMAP_INTERLEAVED)
		return 0;

	unsigned bits = (unsigned)snd_pcm_format_physical_width(s->format);
	s->interleaved = calloc(buffer_size, (io->channels * bits + 7) / 8);
	s->areas = calloc(io->channels, sizeof *s->areas);
	if (!s->interleaved || !s->areas)
		return -ENOMEM;
	for (unsigned i = 0; i < io->channels; i++)
		s->areas[i] = (snd_pcm_channel_area_t){s->interleaved, i * bits, io->channels * bits};
	return 0;
}

void samples_free(struct samples *s)
{
	free(s->interleaved);
	free(s->areas);
	free(s->widened);
	*s = (struct samples){0};
}

/* Takes up to a buffer's worth of frames. */
const void *samples_interleave(struct samples *s, const snd_pcm_channel_area_t *areas, snd_pcm_uframes_t offset,
			       snd_pcm_uframes_t frames)
{
	if (!s->areas)
		return (const char *)areas->addr + (areas->first + (uint64_t)offset * areas->step) / 8;
	snd_pcm_areas_copy(s->areas, 0, areas, offset, s->measured.channels, frames, s->format);
	return s->interleaved;
}

static int32_t from_float(uint64_t word, int bits)
{
	union {
		uint32_t word;
		float value;
	} narrow = {(uint32_t)word};
	union {
		uint64_t word;
		double value;
	} wide = {word};
	double value = bits == 32 ? narrow.value : wide.value;
	value = value < 0 ? -value : value;
	return value >= 1 ? INT32_MAX : value > 0 ? (int32_t)(value * INT32_MAX) : 0;
}

static void widen(struct samples *s, const unsigned char *bytes, size_t count)
{
	int size = snd_pcm_format_physical_width(s->format) / 8;
	int bits = snd_pcm_format_width(s->format);
	bool big_endian = snd_pcm_format_big_endian(s->format) == 1;
	bool is_float = snd_pcm_format_float(s->format) == 1;
	uint32_t bias = snd_pcm_format_unsigned(s->format) == 1 ? 1U << 31 : 0;
	for (size_t i = 0; i < count; i++, bytes += size) {
		uint64_t word = 0;
		for (int j = 0; j < size; j++)
			word = word << 8 | bytes[big_endian ? j : size - 1 - j];
		s->widened[i] = is_float ? from_float(word, bits) : (int32_t)((uint32_t)word << (32 - bits) ^ bias);
	}
}

/* Takes up to a buffer's worth of interleaved frames, and returns whether they may hold sound.
 * A format that cannot be measured is not reported at all. */
bool samples_report(struct samples *s, struct agentd *client, const void *samples, size_t frames, double queued_ms)
{
	if (!s->measurable)
		return true;
	if (s->widened) {
		widen(s, samples, frames * s->measured.channels);
		samples = s->widened;
	}
	return agentd_pcm(client, &s->measured, samples, frames, queued_ms);
}
