/*
 * An ALSA app that follows a script, given as its arguments. Any error but an underrun ends it with status 1.
 *
 *   open=DEVICE  nonblock  setup=FORMAT,RATE,CHANNELS,ACCESS,BUFFER_MS,PERIOD_MS  close
 *   queue=MS     keep only this much queued, and start with it
 *   play=FILE    write raw PCM        loop=FILE  write it again and again until a line comes on stdin
 *   silence=MS   write silence        hold       write silence until a line comes on stdin
 *   start  drain  drop  prepare  reset  pause  resume  rewind=MS  sleep=MS  wait (for a line on stdin)
 *   settle       wait for a non-blocking drain by its state alone
 *   fork         have a child exit, which leaves the device open      mark=NAME  print the name, the time and the delay
 */
#include <alsa/asoundlib.h>
#include <stdbool.h>
#include <sys/wait.h>

static snd_pcm_t *pcm;
static snd_pcm_format_t format;
static snd_pcm_access_t access_type;
static unsigned rate, channels;
static snd_pcm_uframes_t buffer, period;
static long queue;

static long check(long result, const char *what)
{
	if (result < 0) {
		fprintf(stderr, "%s: %s\n", what, snd_strerror((int)result));
		exit(1);
	}
	return result;
}
#define CHECK(call) check(call, #call)

static long frames_of(const char *ms)
{
	return atol(ms) * rate / 1000;
}

static void set_start(snd_pcm_uframes_t frames)
{
	snd_pcm_sw_params_t *params;
	snd_pcm_sw_params_alloca(&params);
	CHECK(snd_pcm_sw_params_current(pcm, params));
	CHECK(snd_pcm_sw_params_set_start_threshold(pcm, params, frames));
	CHECK(snd_pcm_sw_params(pcm, params));
}

static void setup(const char *text)
{
	char format_name[32], access_name[32];
	unsigned buffer_ms, period_ms;
	CHECK(sscanf(text, "%31[^,],%u,%u,%31[^,],%u,%u", format_name, &rate, &channels, access_name, &buffer_ms, &period_ms) - 6);
	format = snd_pcm_format_value(format_name);
	for (access_type = 0; strcmp(snd_pcm_access_name(access_type), access_name) != 0;)
		access_type++;
	buffer = buffer_ms * rate / 1000;
	period = period_ms * rate / 1000;
	snd_pcm_hw_params_t *params;
	snd_pcm_hw_params_alloca(&params);
	CHECK(snd_pcm_hw_params_any(pcm, params));
	CHECK(snd_pcm_hw_params_set_access(pcm, params, access_type));
	CHECK(snd_pcm_hw_params_set_format(pcm, params, format));
	CHECK(snd_pcm_hw_params_set_channels(pcm, params, channels));
	CHECK(snd_pcm_hw_params_set_rate(pcm, params, rate, 0));
	CHECK(snd_pcm_hw_params_set_period_size_near(pcm, params, &period, NULL));
	CHECK(snd_pcm_hw_params_set_buffer_size_near(pcm, params, &buffer));
	CHECK(snd_pcm_hw_params(pcm, params));
	set_start(buffer / period * period); /* as snd_pcm_set_params does, without reading the sizes back */
	CHECK(snd_pcm_get_params(pcm, &buffer, &period));
	printf("buffer %lu period %lu\n", buffer, period);
}

static snd_pcm_sframes_t write_some(const char *bytes, snd_pcm_uframes_t frames)
{
	if (access_type == SND_PCM_ACCESS_RW_INTERLEAVED)
		return snd_pcm_writei(pcm, bytes, frames);
	if (access_type == SND_PCM_ACCESS_MMAP_INTERLEAVED)
		return snd_pcm_mmap_writei(pcm, bytes, frames);
	size_t size = snd_pcm_format_size(format, 1);
	char planes[channels][frames * size];
	void *starts[channels];
	for (unsigned c = 0; c < channels; c++) {
		starts[c] = planes[c];
		for (size_t i = 0; i < frames; i++)
			memcpy(planes[c] + i * size, bytes + (i * channels + c) * size, size);
	}
	return access_type == SND_PCM_ACCESS_RW_NONINTERLEAVED ? snd_pcm_writen(pcm, starts, frames)
							       : snd_pcm_mmap_writen(pcm, starts, frames);
}

static void await_room(void)
{
	struct pollfd fds[8];
	int count = (int)CHECK(snd_pcm_poll_descriptors(pcm, fds, 8));
	for (unsigned short revents = 0; !revents;) {
		CHECK(poll(fds, count, 5000) - 1);
		CHECK(snd_pcm_poll_descriptors_revents(pcm, fds, count, &revents));
	}
}

static void write_all(const char *bytes, snd_pcm_uframes_t frames)
{
	while (frames > 0) {
		snd_pcm_sframes_t delay;
		if (queue && snd_pcm_state(pcm) == SND_PCM_STATE_RUNNING && snd_pcm_delay(pcm, &delay) == 0 && delay > queue)
			usleep((delay - queue) * 1000000 / rate);
		snd_pcm_sframes_t written = write_some(bytes, frames < period ? frames : period);
		if (written == -EAGAIN) {
			await_room();
		} else if (written == -EPIPE) {
			puts("underrun");
			CHECK(snd_pcm_recover(pcm, -EPIPE, 1));
		} else {
			CHECK(written > 0 ? 0 : written < 0 ? written : -ENOSPC);
			bytes += snd_pcm_frames_to_bytes(pcm, written);
			frames -= written;
		}
	}
}

static void play(const char *path)
{
	char bytes[snd_pcm_frames_to_bytes(pcm, period)];
	FILE *file = fopen(path, "rb");
	CHECK(file ? 0 : -errno);
	for (size_t size; (size = fread(bytes, 1, sizeof bytes, file)) > 0;)
		write_all(bytes, snd_pcm_bytes_to_frames(pcm, size));
	fclose(file);
}

static void silence(long frames)
{
	char bytes[snd_pcm_frames_to_bytes(pcm, period)];
	snd_pcm_format_set_silence(format, bytes, period * channels);
	for (; frames > 0; frames -= period)
		write_all(bytes, frames < (long)period ? frames : (long)period);
}

/* Takes a newline from stdin, if one comes in time. */
static bool told(int timeout)
{
	char newline;
	return poll(&(struct pollfd){.events = POLLIN}, 1, timeout) == 1 && read(0, &newline, 1) >= 0;
}

static void mark(const char *name)
{
	struct timespec now;
	snd_pcm_sframes_t delay = 0;
	if (pcm && rate && snd_pcm_state(pcm) == SND_PCM_STATE_RUNNING)
		snd_pcm_delay(pcm, &delay);
	clock_gettime(CLOCK_REALTIME, &now);
	printf("mark %s %lld%09ld %ld\n", name, (long long)now.tv_sec, now.tv_nsec, rate ? delay * 1000 / (long)rate : 0);
}

static void step(const char *verb, const char *value)
{
#define ON(name) if (strcmp(verb, name) == 0)
	ON("open") CHECK(snd_pcm_open(&pcm, value, SND_PCM_STREAM_PLAYBACK, 0));
	else ON("nonblock") CHECK(snd_pcm_nonblock(pcm, 1));
	else ON("setup") setup(value);
	else ON("close") CHECK(snd_pcm_close(pcm)), pcm = NULL;
	else ON("queue") set_start(queue = frames_of(value));
	else ON("play") play(value);
	else ON("loop") while (!told(0)) play(value);
	else ON("silence") silence(frames_of(value));
	else ON("hold") while (!told(0)) silence(period);
	else ON("start") CHECK(snd_pcm_start(pcm));
	else ON("drain") printf("drain %d\n", snd_pcm_drain(pcm));
	else ON("settle") while (snd_pcm_state(pcm) == SND_PCM_STATE_DRAINING) usleep(5000);
	else ON("drop") CHECK(snd_pcm_drop(pcm));
	else ON("prepare") CHECK(snd_pcm_prepare(pcm));
	else ON("reset") CHECK(snd_pcm_reset(pcm));
	else ON("pause") CHECK(snd_pcm_pause(pcm, 1));
	else ON("resume") CHECK(snd_pcm_pause(pcm, 0));
	else ON("rewind") printf("rewound %ld\n", CHECK(snd_pcm_rewind(pcm, frames_of(value))));
	else ON("sleep") usleep(atoi(value) * 1000);
	else ON("wait") told(-1);
	else ON("fork") fork() ? (void)wait(NULL) : exit(0);
	else ON("mark") mark(value);
	else check(-EINVAL, verb);
}

int main(int argc, char **argv)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	for (int i = 1; i < argc; i++) {
		char *value = argv[i] + strcspn(argv[i], "=");
		if (*value)
			*value++ = '\0';
		step(argv[i], value);
	}
	return 0;
}
