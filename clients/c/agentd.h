/*
 * agentd.h: the client of agentd for C and C++ apps on Linux.
 *
 * This header is all of it. Include it in as many files as you like, and build with -pthread.
 *
 *     static void on_event(void *user, const char *type, const char *line)
 *     {
 *         if (strcmp(type, "interrupt_requested") == 0)
 *             stop_talking(user);
 *     }
 *
 *     struct agentd_options options = {.on_event = on_event, .user = app};
 *     struct agentd *agentd = agentd_open(&options);
 *     agentd_link(agentd, true);
 *     agentd_forward(agentd, channel, publisher, body, length);   // each message from the agent
 *     agentd_pcm(agentd, &format, samples, frames, queued_ms);    // each buffer that goes to the speaker
 *     agentd_close(agentd);
 *
 * Any thread may make any call, but a signal handler may not. No call waits for the daemon or raises SIGPIPE, and
 * only agentd_close waits at all. A client uses one thread, which takes no signals and sleeps while nothing happens.
 * In a child after fork, calls on the parent's client do nothing, so an app that daemonizes opens its client afterwards.
 *
 * The client reconnects by itself: after 50 ms, doubling up to 2 s, and sooner when the app has something to say.
 * It then says again what still holds: the link, the mute, the flags, each playing sound, the PCM stream and the
 * volume. That includes state that came through agentd_forward or agentd_send, of which the latest line of each kind
 * is kept (see agentd_kinds_). Timers and notices are said again if they were given by their own calls.
 * Thinking holds for 90 s, a sound for 3 minutes, and speaking as long or until a barge-in.
 * Other lines are sent once, and are dropped while the daemon is away: errors, transcripts, packets of Agora's data
 * stream, and presence snapshots. For a frozen daemon 512 KiB of lines wait. Past that, only the state is kept for
 * when it wakes.
 *
 * Names that end in an underscore are private.
 */
#ifndef AGENTD_H
#define AGENTD_H

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#ifndef AGENTD_SYSTEM_SOCKET
#define AGENTD_SYSTEM_SOCKET "/run/agentd/agentd.sock"
#endif
#ifndef AGENTD_MONITOR_SOCKET
#define AGENTD_MONITOR_SOCKET "/run/agentd-monitor.sock"
#endif

struct agentd;

/* Every field may be zero. The callbacks run on the client's thread. They must return soon, and may make any call
 * but agentd_close. */
struct agentd_options {
	/* The daemon's socket. Without it: $AGENTD_SOCKET, or else $XDG_RUNTIME_DIR/agentd/agentd.sock and then
	 * AGENTD_SYSTEM_SOCKET. */
	const char *path;
	/* Gets each event, with its event_type, such as "interrupt_requested", and its line of JSON. Each action that a
	 * person asks for is an event whose type ends in "_requested". */
	void (*on_event)(void *user, const char *type, const char *line);
	/* Gets the daemon's answer to each line that it rejects. Without it, that goes to stderr. */
	void (*on_error)(void *user, const char *line);
	void *user;
	/* For a program that gives only PCM. It uses AGENTD_MONITOR_SOCKET, which the group audio can reach, in place
	 * of the system's socket, and agentd_close does not wait. */
	bool pcm_only;
};

/* Samples are interleaved, in the machine's byte order. Floats run from -1 to 1. */
enum agentd_sample { AGENTD_S16, AGENTD_S32, AGENTD_FLOAT };

struct agentd_format {
	enum agentd_sample sample;
	unsigned rate;
	unsigned channels;
};

/* Every field but the id may be zero. What is left out comes from the theme's look of that id, such as "updating". */
struct agentd_notice {
	const char *id, *pattern, *color;
	bool has_progress;
	double progress; /* from 0 to 1 */
	double seconds;  /* zero is until agentd_notice_clear */
	int priority;
};

/* A queued_ms for sound whose play time is not known, because the device has not started or is paused. */
#define AGENTD_NOT_STARTED (-1e9)

/* Opens a client, whether or not the daemon runs. Options may be NULL. It returns NULL and sets errno if the path is
 * too long or resources have run out. Every call takes a NULL client, and does nothing. */
static inline struct agentd *agentd_open(const struct agentd_options *options);

/* Gives waiting lines up to 250 ms to leave, and frees the client. No other call may be under way or follow. */
static inline void agentd_close(struct agentd *client);

/* Forwards a message from Agora's RTM. The body goes as a string inside an envelope, so nobody on the channel can
 * send agentd lines of their own. It returns false if the message was dropped. */
static inline bool agentd_forward(struct agentd *client, const char *channel, const char *publisher, const void *body,
				  size_t length);

/* Sends any JSON object of up to 256 KiB that the socket takes, such as a message from Alibaba's agent. It needs no
 * newline. It returns false if the line was dropped. */
static inline bool agentd_send(struct agentd *client, const char *line);

/* Reports the app's link to its agent. After true, agentd also shows offline if the app dies. False clears the flags. */
static inline void agentd_link(struct agentd *client, bool up);

/* Clears the flags, without going offline. Call it when the user hangs up, and when the agent leaves: an agent's last
 * word is often that it listens. */
static inline void agentd_conversation_ended(struct agentd *client);

/* Reports the microphone's real mute state. */
static inline void agentd_muted(struct agentd *client, bool muted);

/* Set the three flags, for an app that has no messages to forward. */
static inline void agentd_listening(struct agentd *client, bool value);
static inline void agentd_thinking(struct agentd *client, bool value);
static inline void agentd_speaking(struct agentd *client, bool value);

/* Sets speaking to false, and gives the exact length of the reply's audio. Call it as soon as all of that audio is
 * known, however much has yet to play. */
static inline void agentd_speaking_done(struct agentd *client, double audio_ms);

/* Report that the app's player has played the first, or the last, sample of a sound. The id may be NULL. Give each
 * sound its own, so that a chime's end is not taken for the reply's. */
static inline void agentd_playback_started(struct agentd *client, const char *id);
static inline void agentd_playback_finished(struct agentd *client, const char *id);

/* Starts or changes a timer. agentd counts it down, so call this only when something changes. The name may be NULL. */
static inline void agentd_timer_set(struct agentd *client, const char *id, double total_s, double left_s, const char *name,
				    bool paused);

/* Report that a timer rings, and that it has been cancelled or has stopped ringing. On "timer_stop_requested",
 * silence it and call agentd_timer_cleared. */
static inline void agentd_timer_ringing(struct agentd *client, const char *id);
static inline void agentd_timer_cleared(struct agentd *client, const char *id);

/* Reports the speaker's volume, from 0 to 1. The first report shows nothing, so make one at the start. */
static inline void agentd_volume(struct agentd *client, double value, bool muted);

/* Show or change a notice, and take it away. */
static inline void agentd_notice_show(struct agentd *client, const struct agentd_notice *notice);
static inline void agentd_notice_clear(struct agentd *client, const char *id);

/* Reports a press of a button that the app reads: "single" (or NULL), "double", "triple" or "long". */
static inline void agentd_button_pressed(struct agentd *client, const char *gesture);

/* Measures sound that the app has just handed to the speaker. Only a peak for each 10 ms leaves the process.
 * queued_ms is how long it will be until the last of these frames has been played, up to five minutes: with ALSA,
 * snd_pcm_delay after the write. After AGENTD_NOT_STARTED, give the time with the next frames, or with no frames.
 * The format may change between calls. An app that stops calling is silent once its queue has played.
 * It returns whether the frames held anything but digital silence. */
static inline bool agentd_pcm(struct agentd *client, const struct agentd_format *format, const void *samples,
			      size_t frames, double queued_ms);

/* Says that the sound has stopped now: it has drained, or what was queued has been dropped. */
static inline void agentd_pcm_stop(struct agentd *client);

/* Says that the sound has stopped now, and that what is queued will play when agentd_pcm next gives a time. */
static inline void agentd_pcm_pause(struct agentd *client);

/* Says that the app has taken back the end of its queue, so that only queued_ms are left. */
static inline void agentd_pcm_rewind(struct agentd *client, double queued_ms);

/* The rest is the implementation. Times are milliseconds on the monotonic clock. */

enum {
	AGENTD_MAX_LINE_ = 256 << 10, /* the daemon's limit */
	AGENTD_MAX_OUTPUT_ = 512 << 10,
	AGENTD_MAX_PCM_OUTPUT_ = 8 << 10, /* one line of levels, and the lines before it */
	AGENTD_MAX_INPUT_ = 16 << 10,
	AGENTD_MAX_KEPT_ = 64,
	AGENTD_MAX_KEPT_LINE_ = 16 << 10,
	AGENTD_MAX_NAME_ = 128,

	AGENTD_FIRST_RETRY_MS_ = 50,
	AGENTD_LAST_RETRY_MS_ = 2000,
	AGENTD_LINGER_MS_ = 250,
	AGENTD_CHANNEL_HOLD_MS_ = 30000, /* how long a quiet Agora conversation keeps its channel, with no flag raised */
	AGENTD_LIT_CHANNEL_HOLD_MS_ = 180000,
	AGENTD_THINKING_MS_ = 90000, /* this and the next two are the daemon's deadlines */
	AGENTD_SPEAKING_MS_ = 180000,
	AGENTD_RINGING_MS_ = 900000,
	AGENTD_NUMBER_WIDTH_ = 16, /* of what agentd_number_ writes */

	AGENTD_LEVEL_MS_ = 10,
	AGENTD_SILENCE_ = -1200, /* levels are tenths of a dBFS */
	AGENTD_RING_ = 1 << 15,
	AGENTD_LINE_LEVELS_ = 1000,  /* the daemon's limit */
	AGENTD_QUIET_LEVELS_ = 300,  /* how much digital silence is sent after a sound */
	AGENTD_HISTORY_MS_ = 6000,   /* how much of the past is sent when the daemon asks for levels */
	AGENTD_HORIZON_MS_ = 30000,  /* how far ahead a line may start */
	AGENTD_BATCH_MS_ = 100,      /* the longest that a level waits for others */
	AGENTD_JITTER_MS_ = 30       /* a smaller step in the play time is no gap */
};

#define AGENTD_NEVER_ 1e18

/* What a line is the latest word on. Kinds before AGENTD_CALL_STATE_ can come in Agora's envelope. */
enum agentd_kind_ {
	AGENTD_LISTENING_,
	AGENTD_THINKING_,
	AGENTD_SPEAKING_,
	AGENTD_AGENT_STATE_,
	AGENTD_BARGE_IN_, /* never kept */
	AGENTD_CALL_STATE_,
	AGENTD_PRESENCE_LISTENING_,
	AGENTD_PRESENCE_THINKING_,
	AGENTD_PRESENCE_SPEAKING_,
	AGENTD_PRESENCE_STATE_,
	AGENTD_CHAT_RESPONSE_,
	AGENTD_LAST_FLAG_ = AGENTD_CHAT_RESPONSE_,
	AGENTD_CHAT_PLAYER_,
	AGENTD_LINK_,
	AGENTD_MUTE_,
	AGENTD_VOLUME_,
	AGENTD_PLAYER_, /* one for each id, like the next two */
	AGENTD_FIRST_MANY_ = AGENTD_PLAYER_,
	AGENTD_TIMER_,
	AGENTD_NOTICE_,
	AGENTD_LEFT_, /* one for each publisher */
	AGENTD_ENDED_
};

enum {
	AGENTD_ONCE_ = 1,  /* it replaces the last of its kind and must arrive, but a new daemon has no use for it */
	AGENTD_CLEARS_ = 2, /* it clears the flags */
	AGENTD_COUNTS_DOWN_ = 4 /* its last field is the seconds for which it holds */
};

struct agentd_rule_ {
	const char *marker, *also;
	enum agentd_kind_ kind;
	int effect;
};

/* The first rule whose texts are in a line applies to it. Quotes inside a JSON string are escaped, so words that a
 * person said do not match. */
static const struct agentd_rule_ agentd_kinds_[] = {
	{":\"state.listening\"", "", AGENTD_LISTENING_, 0},
	{":\"state.thinking\"", "", AGENTD_THINKING_, 0},
	{":\"state.speaking\"", "\"value\":false", AGENTD_SPEAKING_, AGENTD_ONCE_},
	{":\"state.speaking\"", "", AGENTD_SPEAKING_, 0},
	{":\"message.state\"", "", AGENTD_AGENT_STATE_, 0},
	{":\"message.interrupt\"", "", AGENTD_BARGE_IN_, 0},
	{":\"assistant.transcription\"", "\"turn_status\":2", AGENTD_BARGE_IN_, 0},
	{":\"agent.interrupted\"", "", AGENTD_BARGE_IN_, 0},
	{"\"type\":1016", "", AGENTD_BARGE_IN_, 0},
	{"\"type\":1001", "", AGENTD_CALL_STATE_, 0},
	{"\"type\":1010", "", AGENTD_CALL_STATE_, 0},
	{"\"type\":1100", "", AGENTD_ENDED_, AGENTD_CLEARS_ | AGENTD_ONCE_},
	{"\"statechanged\"", "\"listening\":", AGENTD_PRESENCE_LISTENING_, 0},
	{"\"statechanged\"", "\"thinking\":", AGENTD_PRESENCE_THINKING_, 0},
	{"\"statechanged\"", "\"speaking\":", AGENTD_PRESENCE_SPEAKING_, 0},
	{"\"statechanged\"", "\"state\":", AGENTD_PRESENCE_STATE_, 0},
	{":\"remote_leave\"", "", AGENTD_LEFT_, 0},
	{":\"remote_timeout\"", "", AGENTD_LEFT_, 0},
	{":\"remote_join\"", "", AGENTD_LEFT_, AGENTD_ONCE_},
	{"\"aichat.response_state\"", "", AGENTD_CHAT_RESPONSE_, 0},
	{"\"aichat.play_state\"", "\"value\":1", AGENTD_CHAT_PLAYER_, 0},
	{"\"aichat.play_state\"", "playing\"", AGENTD_CHAT_PLAYER_, 0},
	{"\"aichat.play_state\"", "", AGENTD_CHAT_PLAYER_, AGENTD_ONCE_},
	{"\"aichat.engine_state\"", "\"value\":2", AGENTD_LINK_, 0},
	{"\"aichat.engine_state\"", "\"value\":4", AGENTD_LINK_, AGENTD_CLEARS_ | AGENTD_ONCE_},
	{"\"aichat.engine_state\"", "failed\"", AGENTD_LINK_, AGENTD_CLEARS_ | AGENTD_ONCE_},
	{"\"aichat.engine_state\"", "disconnected\"", AGENTD_LINK_, AGENTD_CLEARS_},
	{"\"aichat.engine_state\"", "connected\"", AGENTD_LINK_, 0},
	{"\"aichat.engine_state\"", "", AGENTD_LINK_, AGENTD_CLEARS_},
	{"\"event_type\":\"playback.started\"", "", AGENTD_PLAYER_, 0},
	{"\"event_type\":\"playback.finished\"", "", AGENTD_PLAYER_, AGENTD_ONCE_},
	{"\"event_type\":\"playback.unsure\"", "", AGENTD_PLAYER_, AGENTD_ONCE_},
	{"\"event_type\":\"link.connected\"", "\"value\":false", AGENTD_LINK_, AGENTD_CLEARS_},
	{"\"event_type\":\"link.connected\"", "", AGENTD_LINK_, 0},
	{"\"event_type\":\"device.muted\"", "", AGENTD_MUTE_, 0},
	{"\"event_type\":\"device.volume\"", "", AGENTD_VOLUME_, 0},
	{"\"event_type\":\"conversation.ended\"", "", AGENTD_ENDED_, AGENTD_CLEARS_ | AGENTD_ONCE_},
};

/* A kept line with one of these texts says that the agent speaks, or thinks. Its end may never be reported. */
static const char *const agentd_speaks_[] = {
	":\"state.speaking\"", "\"speaking\":\"true\"", "\"speaking\":true", ":\"speaking\"", "\"state\":3", "\"aichat.play_state\"", NULL};
static const char *const agentd_thinks_[] = {
	":\"state.thinking\"", "\"thinking\":\"true\"", "\"thinking\":true", ":\"thinking\"", "\"state\":2", "\"aichat.response_state\"", NULL};
/* One with any of these says that it listens. */
static const char *const agentd_listens_[] = {"\"listening\":\"true\"", "\"listening\":true", ":\"listening\"", "\"value\":true", NULL};

struct agentd_meaning_ {
	const struct agentd_rule_ *rule; /* NULL for a line that is only sent */
	bool speaks, thinks, listens;
	double holds_ms; /* of a timer or a notice; zero is no end */
};

struct agentd_kept_ {
	enum agentd_kind_ kind;
	char id[AGENTD_MAX_NAME_];
	char *line;
	size_t length;
	double expires;
	bool speaks, lit, once, counts_down, sent;
};

/* The levels of the app's sound, 10 ms apart. Positions count up for ever, and first <= sent <= timed <= head. */
struct agentd_stream_ {
	int64_t first, sent, timed, head;
	int64_t skipped;   /* where the silence began that sent has just passed over */
	double end;        /* when the level before timed has been played */
	double opened;     /* when the sound started */
	double held;       /* since when the level at sent has waited */
	double taken_back; /* from when the daemon has levels that will not play, or 0 */
	bool open, waiting;
	int quiet; /* how many timed levels in a row are digital silence, up to one more than are sent */
	/* The level that is being measured. Each frame adds 100 to the phase, and the level is whole at the rate. */
	unsigned rate, phase;
	float peak;
	bool early; /* it is in the ring already, since its time came before it was whole */
	int16_t ring[AGENTD_RING_];
};

struct agentd {
	struct agentd_options options;
	struct sockaddr_un addresses[2];
	pid_t pid;
	pthread_t thread;
	int timer; /* wakes the thread */

	pthread_mutex_t lock; /* guards all below but the input, and is never held while waiting */
	double alarm;
	bool closing;

	/* Any thread may connect, but only the client's thread disconnects, since it polls the socket. */
	int fd;
	double dialed, retry_ms;
	char *output;
	size_t output_length, output_size;

	struct agentd_kept_ kept[AGENTD_MAX_KEPT_];
	int kept_count;
	/* Where the Agora conversation is, or empty, and when its agent was last heard. */
	char channel[AGENTD_MAX_NAME_];
	double heard;

	bool monitor, levels_wanted;
	bool told_ready, told_open, owe_closed;
	struct agentd_stream_ stream;

	char input[AGENTD_MAX_INPUT_];
	size_t input_length;
	bool input_too_long;
	bool asked_to_listen;
};

static inline double agentd_now_(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static inline double agentd_min_(double a, double b)
{
	return a < b ? a : b;
}

static inline int64_t agentd_clamp_(int64_t value, int64_t low, int64_t high)
{
	return value < low ? low : value > high ? high : value;
}

/* Text */

static inline bool agentd_blank_(char c)
{
	return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

/* Returns what follows the marker in the text, or NULL. The text may have blanks and capitals that the marker lacks. */
static inline const char *agentd_find_(const char *text, size_t length, const char *marker)
{
	const char *end = text + length;
	bool by_letter = !*marker || (*marker >= 'a' && *marker <= 'z');
	for (; text < end; text++) {
		if (!by_letter && !(text = (const char *)memchr(text, *marker, (size_t)(end - text))))
			return NULL;
		const char *at = text;
		const char *want = marker;
		for (; *want && at < end; at++) {
			if (*at == *want || (*at >= 'A' && *at <= 'Z' && *at + ('a' - 'A') == *want))
				want++;
			else if (at == text || !agentd_blank_(*at))
				break;
		}
		if (!*want)
			return at;
	}
	return NULL;
}

/* Copies the start of the string that follows the marker, still escaped. */
static inline void agentd_name_(char name[AGENTD_MAX_NAME_], const char *text, size_t length, const char *marker)
{
	const char *at = agentd_find_(text, length, marker);
	int size = 0;
	for (bool escaped = false; at && at < text + length && (escaped || *at != '"') && size < AGENTD_MAX_NAME_ - 1; at++) {
		escaped = !escaped && *at == '\\';
		name[size++] = *at;
	}
	name[size] = '\0';
}

/* Writes before, and then the text as a JSON string, which takes up to 6 * length + 2 bytes. */
static inline char *agentd_quote_(char *out, const char *before, const char *text, size_t length)
{
	while (*before)
		*out++ = *before++;
	*out++ = '"';
	for (size_t i = 0; i < length; i++) {
		if ((unsigned char)text[i] < ' ') {
			out += snprintf(out, 7, "\\u%04x", (unsigned)(unsigned char)text[i]);
			continue;
		}
		if (text[i] == '"' || text[i] == '\\')
			*out++ = '\\';
		*out++ = text[i];
	}
	*out++ = '"';
	return out;
}

/* Writes a number in thousandths, since a decimal point follows the locale, and pads it so that it can be rewritten in
 * place. One that is negative, huge or not a number is written as -1, which the daemon refuses. */
static inline void agentd_number_(char *out, double value)
{
	char text[32];
	long long thousandths = value >= 0 && value < 1e9 ? (long long)(value * 1e3 + 0.5) : -1000;
	(void)snprintf(text, sizeof text, "%*llde-3", AGENTD_NUMBER_WIDTH_ - 3, thousandths);
	memcpy(out, text, AGENTD_NUMBER_WIDTH_);
}

/* Measuring */

/* This is 200 * log10(peak), by a series, so that apps need not link libm. */
static inline int16_t agentd_decibels_(float peak)
{
	if (peak <= 1e-6F)
		return AGENTD_SILENCE_;
	if (peak >= 1)
		return 0;
	float tenths = 0;
	while (peak < 0.5F) {
		peak *= 2;
		tenths -= 60.206F;
	}
	float z = (peak - 1) / (peak + 1);
	return (int16_t)(tenths + 173.718F * z * (1 + z * z * (1.0F / 3 + z * z / 5)) - 0.5F);
}

static inline float agentd_peak_(enum agentd_sample sample, const char *bytes, size_t count)
{
	if (sample == AGENTD_FLOAT) {
		float peak = 0;
		for (size_t i = 0; i < count; i++) {
			float value;
			memcpy(&value, bytes + i * sizeof value, sizeof value);
			value = value < 0 ? -value : value;
			peak = value > peak ? value : peak;
		}
		return peak;
	}
	int32_t low = 0;
	int32_t high = 0;
	if (sample == AGENTD_S16) {
		int16_t low16 = 0;
		int16_t high16 = 0;
		for (size_t i = 0; i < count; i++) {
			int16_t value;
			memcpy(&value, bytes + i * sizeof value, sizeof value);
			low16 = (int16_t)(value < low16 ? value : low16);
			high16 = (int16_t)(value > high16 ? value : high16);
		}
		low = low16 * 65536;
		high = high16 * 65536;
	} else {
		for (size_t i = 0; i < count; i++) {
			int32_t value;
			memcpy(&value, bytes + i * sizeof value, sizeof value);
			low = value < low ? value : low;
			high = value > high ? value : high;
		}
	}
	return (-(float)low > (float)high ? -(float)low : (float)high) / 2147483648.0F;
}

static inline int16_t *agentd_level_(struct agentd_stream_ *s, int64_t position)
{
	return &s->ring[position & (AGENTD_RING_ - 1)];
}

/* When the level at a position starts to play. */
static inline double agentd_time_of_(const struct agentd_stream_ *s, int64_t position)
{
	return s->end - (double)(s->timed - position) * AGENTD_LEVEL_MS_;
}

/* The first level that starts to play at a time or after it. */
static inline int64_t agentd_position_at_(const struct agentd_stream_ *s, double when)
{
	double back = agentd_min_((s->end - when) / AGENTD_LEVEL_MS_, AGENTD_RING_);
	return back <= 0 ? s->timed : agentd_clamp_(s->timed - (int64_t)back, s->first, s->timed);
}

/* Makes room for more levels, at the cost of the oldest. */
static inline void agentd_grow_(struct agentd_stream_ *s, int64_t count)
{
	s->head += count;
	s->first = agentd_clamp_(s->head - AGENTD_RING_, s->first, s->head);
	s->sent = agentd_clamp_(s->sent, s->first, s->head);
	if (s->timed < s->first)
		s->timed = s->first;
}

static inline void agentd_finish_level_(struct agentd_stream_ *s)
{
	*agentd_level_(s, s->head) = agentd_decibels_(s->peak);
	agentd_grow_(s, 1);
	s->peak = 0;
}

static inline void agentd_discard_level_(struct agentd_stream_ *s)
{
	s->phase = 0;
	s->peak = 0;
	s->early = false;
}

static inline bool agentd_measure_(struct agentd_stream_ *s, const struct agentd_format *format, const char *bytes,
				   size_t frames)
{
	bool sound = false;
	if (s->rate != format->rate)
		agentd_discard_level_(s);
	s->rate = format->rate;
	while (frames > 0) {
		size_t count = (s->rate - s->phase + 99) / 100;
		count = count < frames ? count : frames;
		float peak = agentd_peak_(format->sample, bytes, count * format->channels);
		s->peak = peak > s->peak ? peak : s->peak;
		sound = sound || peak > 0;
		s->phase += (unsigned)count * 100;
		if (s->phase >= s->rate) {
			s->phase -= s->rate;
			if (!s->early)
				agentd_finish_level_(s);
			s->early = false;
		}
		bytes += count * format->channels * (format->sample == AGENTD_S16 ? 2 : 4);
		frames -= count;
	}
	return sound;
}

/* Puts the silence of an underrun between the timed levels and the new ones, so that the past keeps its times. */
static inline void agentd_insert_gap_(struct agentd_stream_ *s, double gap_ms)
{
	int64_t count = (int64_t)(agentd_min_(gap_ms, AGENTD_HISTORY_MS_) / AGENTD_LEVEL_MS_);
	if (s->head - s->timed + count > AGENTD_RING_)
		return;
	if (s->sent == s->timed)
		s->sent += count;
	agentd_grow_(s, count);
	s->timed += count;
	for (int64_t i = s->head - 1; i >= s->timed - count; i--)
		*agentd_level_(s, i) = (int16_t)(i < s->timed ? (int)AGENTD_SILENCE_ : *agentd_level_(s, i - count));
}

/* How long after the last level the last frame ends. */
static inline double agentd_remainder_ms_(const struct agentd_stream_ *s)
{
	return s->phase ? ((double)s->phase / s->rate - (s->early ? 1 : 0)) * AGENTD_LEVEL_MS_ : 0;
}

/* Gives the new levels their play time, from when the last of them will have been played. */
static inline void agentd_time_levels_(struct agentd_stream_ *s, double now, double end)
{
	double start = end - (double)(s->head - s->timed) * AGENTD_LEVEL_MS_;
	if (!s->open) {
		s->open = true;
		s->opened = agentd_min_(start, now);
		s->quiet = 0;
	} else if (s->end < now && start > s->end + AGENTD_JITTER_MS_) {
		agentd_insert_gap_(s, start - s->end);
	}
	if (s->sent == s->timed)
		s->held = now;
	for (; s->timed < s->head; s->timed++) {
		if (*agentd_level_(s, s->timed) > AGENTD_SILENCE_) {
			/* The daemon joins new levels to those that it still has queued, so it needs the silence between. */
			if (s->quiet > AGENTD_QUIET_LEVELS_ && end - (double)(s->head - s->skipped) * AGENTD_LEVEL_MS_ > now - AGENTD_BATCH_MS_)
				s->sent = agentd_clamp_(s->skipped, s->first, s->sent);
			s->quiet = 0;
		} else if (s->quiet < AGENTD_QUIET_LEVELS_) {
			s->quiet++;
		} else if (s->sent == s->timed) {
			if (s->quiet == AGENTD_QUIET_LEVELS_)
				s->skipped = s->sent;
			s->quiet = AGENTD_QUIET_LEVELS_ + 1;
			s->sent++;
		}
	}
	s->end = end;
}

/* Sending. All of this runs under the lock. */

static inline bool agentd_append_(struct agentd *c, const char *line, size_t length)
{
	if (c->fd < 0 || length > c->output_size - c->output_length)
		return false;
	memcpy(c->output + c->output_length, line, length);
	c->output_length += length;
	return true;
}

/* A broken connection is left for the client's thread to find. */
static inline void agentd_flush_(struct agentd *c)
{
	if (c->output_length == 0)
		return;
	ssize_t sent = send(c->fd, c->output, c->output_length, MSG_NOSIGNAL | MSG_DONTWAIT);
	if (sent > 0) {
		c->output_length -= (size_t)sent;
		memmove(c->output, c->output + sent, c->output_length);
	}
}

static inline void agentd_set_alarm_(struct agentd *c, double when)
{
	struct itimerspec timer;
	memset(&timer, 0, sizeof timer);
	if (when < AGENTD_NEVER_) {
		timer.it_value.tv_sec = (time_t)(when / 1e3);
		timer.it_value.tv_nsec = (long)agentd_clamp_((int64_t)((when - (double)timer.it_value.tv_sec * 1e3) * 1e6), 1, 999999999);
	}
	timerfd_settime(c->timer, TFD_TIMER_ABSTIME, &timer, NULL);
	c->alarm = when;
}

static inline void agentd_forget_(struct agentd *c, int index)
{
	free(c->kept[index].line);
	c->kept_count--;
	memmove(&c->kept[index], &c->kept[index + 1], (size_t)(c->kept_count - index) * sizeof c->kept[0]);
}

/* Queues the state that this connection has not been told, in order, and returns whether all of it had room. */
static inline bool agentd_tell_state_(struct agentd *c, double now)
{
	for (int i = 0; i < c->kept_count; i++) {
		struct agentd_kept_ *kept = &c->kept[i];
		if (!kept->sent && now < kept->expires && kept->counts_down) /* never zero, which for a notice is no end */
			agentd_number_(kept->line + kept->length - strlen("}}\n") - AGENTD_NUMBER_WIDTH_, (kept->expires - now + 0.5) / 1e3);
		if (!kept->sent && now < kept->expires && !agentd_append_(c, kept->line, kept->length))
			return false;
		kept->sent = true;
		if (kept->once || now >= kept->expires)
			agentd_forget_(c, i--);
	}
	return true;
}

#define AGENTD_SIGN_ "{\"event_type\":\"playback.monitor\",\"payload\":{\"monitor\":\"tap\",\"sign\":"

/* The fields end with the name of the one that takes the time. */
static inline void agentd_tell_sign_(struct agentd *c, const char *fields, double ms)
{
	char line[192];
	int length = snprintf(line, sizeof line, AGENTD_SIGN_ "%s:%.0f}}\n", fields, ms > 0 ? ms : 0);
	agentd_append_(c, line, (size_t)length);
}

/* Writes straight into the output, which is nearly empty. The digits are written by hand, whatever the locale. */
static inline void agentd_tell_levels_(struct agentd *c, double now)
{
	static const char before[] = AGENTD_SIGN_ "\"levels\",\"stream\":1,\"db\":[";
	struct agentd_stream_ *s = &c->stream;
	agentd_append_(c, before, sizeof before - 1);
	char *out = c->output + c->output_length;
	for (int count = 0; s->sent < s->timed && count < AGENTD_LINE_LEVELS_; s->sent++, count++) {
		int tenths = -*agentd_level_(s, s->sent);
		*out++ = '-';
		for (int unit = 1000; unit >= 10; unit /= 10)
			if (tenths >= unit || unit == 10)
				*out++ = (char)('0' + tenths / unit % 10);
		*out++ = '.';
		*out++ = (char)('0' + tenths % 10);
		*out++ = ',';
	}
	out--;
	out += snprintf(out, 40, "],\"ahead_ms\":%d}}\n", (int)(agentd_time_of_(s, s->sent) - now));
	c->output_length = (size_t)(out - c->output);
}

/* When the levels that wait must be sent. */
static inline double agentd_levels_due_(const struct agentd_stream_ *s)
{
	if (s->sent == s->timed)
		return AGENTD_NEVER_;
	double start = agentd_time_of_(s, s->sent);
	double due = agentd_min_(start - AGENTD_LEVEL_MS_, s->held + AGENTD_BATCH_MS_);
	return due > start - AGENTD_HORIZON_MS_ ? due : start - AGENTD_HORIZON_MS_;
}

/* Tells the daemon how the stream differs from what it was told, with the levels that are due by soon, and returns
 * when more will be due. The output is empty, so nothing that holds a time goes stale in it. */
static inline double agentd_tell_stream_(struct agentd *c, double now, double soon)
{
	static const char ready[] = "{\"request\":\"monitor\"}\n" AGENTD_SIGN_ "\"ready\"}}\n";
	static const char closed[] = AGENTD_SIGN_ "\"closed\",\"stream\":1}}\n";
	struct agentd_stream_ *s = &c->stream;
	if (!c->told_ready)
		c->told_ready = agentd_append_(c, ready, sizeof ready - 1);
	if (c->owe_closed)
		agentd_append_(c, closed, sizeof closed - 1);
	if (s->open && !c->told_open)
		agentd_tell_sign_(c, "\"opened\",\"stream\":1,\"ahead_ms\":0,\"age_ms\"", now - s->opened);
	else if (s->open && s->taken_back > 0)
		agentd_tell_sign_(c, "\"rewound\",\"stream\":1,\"ahead_ms\"", s->taken_back - now);
	c->owe_closed = false;
	c->told_open = s->open;
	s->taken_back = 0;
	agentd_flush_(c);
	if (!s->open || !c->levels_wanted)
		return AGENTD_NEVER_;

	/* The last few frames before the app stopped writing make a level too. */
	bool remainder = !s->waiting && !s->early && s->phase > 0 && s->peak > 0;
	if (remainder && s->end <= now) {
		agentd_finish_level_(s);
		s->early = true;
		agentd_time_levels_(s, now, s->end + AGENTD_LEVEL_MS_);
		remainder = false;
	}
	s->sent = agentd_clamp_(agentd_position_at_(s, now - AGENTD_HISTORY_MS_), s->sent, s->timed);
	while (c->output_length == 0 && agentd_levels_due_(s) <= soon) {
		agentd_tell_levels_(c, now);
		agentd_flush_(c);
	}
	if (c->output_length > 0)
		return AGENTD_NEVER_;
	return agentd_min_(agentd_levels_due_(s), remainder ? s->end : AGENTD_NEVER_);
}

/* Sends what can be sent, and returns when the client's thread must do so again. */
static inline double agentd_pump_(struct agentd *c, double now, double soon)
{
	if (c->fd < 0)
		return c->dialed + c->retry_ms;
	agentd_flush_(c);
	agentd_tell_state_(c, now);
	agentd_flush_(c);
	return c->monitor && c->output_length == 0 ? agentd_tell_stream_(c, now, soon) : AGENTD_NEVER_;
}

/* Connecting to a Unix socket never waits: it fails if the daemon's backlog is full. */
static inline void agentd_dial_(struct agentd *c, double now)
{
	static const char watch[] = "{\"request\":\"watch\"}\n";
	c->dialed = now;
	for (int i = 0; i < 2 && c->fd < 0 && c->addresses[i].sun_family == AF_UNIX; i++) {
		c->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
		if (c->fd >= 0 && connect(c->fd, (const struct sockaddr *)&c->addresses[i], sizeof c->addresses[i]) < 0) {
			close(c->fd);
			c->fd = -1;
		}
	}
	if (c->fd < 0)
		return;
	if (c->options.pcm_only) {
		int size = 4096; /* a daemon that wakes from a freeze then finds few stale levels */
		setsockopt(c->fd, SOL_SOCKET, SO_SNDBUF, &size, sizeof size);
	} else if (c->options.on_event) {
		agentd_append_(c, watch, sizeof watch - 1);
	}
	agentd_set_alarm_(c, now);
}

/* The app has something to say, so a daemon that has just come back should not wait for the next retry. */
static inline void agentd_dial_early_(struct agentd *c, double now)
{
	if (c->fd < 0 && now >= c->dialed + AGENTD_FIRST_RETRY_MS_)
		agentd_dial_(c, now);
}

static inline void agentd_hang_up_(struct agentd *c, double now)
{
	shutdown(c->fd, SHUT_RDWR); /* a child of the app may hold a copy */
	close(c->fd);
	c->fd = -1;
	c->output_length = c->input_length = 0;
	c->input_too_long = c->told_ready = c->told_open = c->owe_closed = false;
	c->levels_wanted = true;
	c->stream.sent = c->stream.first;
	for (int i = 0; i < c->kept_count; i++)
		c->kept[i].sent = false;
	if (now - c->dialed > AGENTD_LAST_RETRY_MS_) {
		c->retry_ms = AGENTD_FIRST_RETRY_MS_;
		c->dialed = now - AGENTD_FIRST_RETRY_MS_;
	}
}

/* The client's thread */

static inline void agentd_deliver_(struct agentd *c, const char *line, size_t length)
{
	static const char levels[] = "{\"levels\":";
	static const char error[] = "{\"error\":";
	if (length == 0 || line[length - 1] != '}')
		return; /* The daemon cut it short, and its next line says so. */
	if (strncmp(line, levels, sizeof levels - 1) == 0) {
		pthread_mutex_lock(&c->lock);
		c->levels_wanted = line[sizeof levels - 1] == 't';
		c->stream.held = 0;
		pthread_mutex_unlock(&c->lock);
	} else if (strncmp(line, error, sizeof error - 1) == 0) {
		if (c->options.on_error)
			c->options.on_error(c->options.user, line);
		else
			(void)fprintf(stderr, "agentd: %s\n", line);
	} else if (c->options.on_event) {
		char type[AGENTD_MAX_NAME_];
		agentd_name_(type, line, length, "\"event_type\":\"");
		if (strcmp(type, "listen_requested") == 0)
			c->asked_to_listen = true;
		else if (strcmp(type, "listen_stop_requested") == 0 || strcmp(type, "listening_ended") == 0)
			c->asked_to_listen = false;
		c->options.on_event(c->options.user, type, line);
	}
}

/* Returns false when the connection has ended. */
static inline bool agentd_receive_(struct agentd *c, int fd)
{
	ssize_t got = recv(fd, c->input + c->input_length, sizeof c->input - c->input_length, MSG_DONTWAIT);
	if (got <= 0)
		return got < 0 && (errno == EAGAIN || errno == EINTR);
	char *line = c->input;
	char *end = c->input + c->input_length + got;
	for (char *newline; (newline = (char *)memchr(line, '\n', (size_t)(end - line))); line = newline + 1) {
		*newline = '\0';
		if (!c->input_too_long)
			agentd_deliver_(c, line, (size_t)(newline - line));
		c->input_too_long = false;
	}
	c->input_length = (size_t)(end - line);
	memmove(c->input, line, c->input_length);
	if (c->input_length == sizeof c->input) {
		c->input_length = 0;
		c->input_too_long = true;
	}
	return true;
}

static inline void *agentd_run_(void *client)
{
	struct agentd *c = (struct agentd *)client;
	pthread_mutex_lock(&c->lock);
	while (!c->closing) {
		double now = agentd_now_();
		if (c->fd < 0 && now >= c->dialed + c->retry_ms) {
			agentd_dial_(c, now);
			c->retry_ms = agentd_min_(c->retry_ms * 2, AGENTD_LAST_RETRY_MS_);
		}
		agentd_set_alarm_(c, agentd_pump_(c, now, now));
		struct pollfd fds[2] = {{c->timer, POLLIN, 0}, {c->fd, (short)(c->output_length ? POLLIN | POLLOUT : POLLIN), 0}};
		pthread_mutex_unlock(&c->lock);

		poll(fds, 2, -1);
		if ((fds[0].revents | fds[1].revents) & POLLNVAL)
			return NULL; /* the app has closed descriptors that were not its own, and poll would spin */
		bool connected = !(fds[1].revents & ~POLLOUT) || agentd_receive_(c, fds[1].fd);
		if (!connected && c->asked_to_listen) { /* the release of a push-to-talk button can no longer come */
			static const char release[] = "{\"event_type\":\"listen_stop_requested\",\"state\":\"offline\"}";
			agentd_deliver_(c, release, sizeof release - 1);
		}

		pthread_mutex_lock(&c->lock);
		if (!connected)
			agentd_hang_up_(c, agentd_now_());
	}
	pthread_mutex_unlock(&c->lock);
	return NULL;
}

/* The app's calls */

static inline bool agentd_enter_(struct agentd *c)
{
	return c && c->pid == getpid() && pthread_mutex_lock(&c->lock) == 0;
}

/* Sends from the app's thread what is due before its next call, which is expected in next_ms. The client's thread
 * then need not wake while the app keeps playing. */
static inline void agentd_leave_(struct agentd *c, double now, double next_ms)
{
	double due = agentd_pump_(c, now, now + next_ms);
	if (c->output_length > 0)
		due = now; /* the thread must wait for room */
	bool needless = c->alarm > now && c->alarm < now + next_ms && due > c->alarm;
	if (due < c->alarm - 1 || needless)
		agentd_set_alarm_(c, due);
	pthread_mutex_unlock(&c->lock);
}

static inline bool agentd_find_any_(const char *text, size_t length, const char *const *markers)
{
	while (*markers && !agentd_find_(text, length, *markers))
		markers++;
	return *markers != NULL;
}

/* A body from the channel can only be one of the agent's own messages. */
static inline struct agentd_meaning_ agentd_meaning_of_(const char *text, size_t length, bool is_body)
{
	struct agentd_meaning_ meaning = {NULL, false, false, false, 0};
	for (size_t i = 0; !meaning.rule && i < sizeof agentd_kinds_ / sizeof agentd_kinds_[0]; i++) {
		const struct agentd_rule_ *rule = &agentd_kinds_[i];
		if ((!is_body || rule->kind < AGENTD_CALL_STATE_) && agentd_find_(text, length, rule->marker) &&
		    agentd_find_(text, length, rule->also))
			meaning.rule = rule;
	}
	if (meaning.rule && meaning.rule->kind <= AGENTD_CHAT_PLAYER_ && !(meaning.rule->effect & AGENTD_ONCE_)) {
		meaning.speaks = agentd_find_any_(text, length, agentd_speaks_);
		meaning.thinks = agentd_find_any_(text, length, agentd_thinks_);
		meaning.listens = agentd_find_any_(text, length, agentd_listens_);
	}
	return meaning;
}

/* Looks inside a line that is an envelope already. The scratch space is as long as the line. */
static inline struct agentd_meaning_ agentd_meaning_of_line_(const char *line, size_t length, char *scratch)
{
	const char *at = agentd_find_(line, length, "\"publisher\":") ? agentd_find_(line, length, "\"message\":\"{") : NULL;
	if (!at)
		return agentd_meaning_of_(line, length, false);
	size_t size = 0;
	for (; at + 1 < line + length && *at != '"'; at++) {
		bool escaped = *at == '\\';
		at += escaped ? 1 : 0;
		scratch[size++] = (char)(escaped && *at != '"' && *at != '\\' ? ' ' : *at);
	}
	return agentd_meaning_of_(scratch, size, true);
}

static inline void agentd_forget_speech_(struct agentd *c)
{
	for (int i = c->kept_count - 1; i >= 0; i--)
		if (c->kept[i].speaks)
			agentd_forget_(c, i);
}

/* Notes where an Agora conversation is, and returns false for presence that the daemon ignores as another channel's. */
static inline bool agentd_follow_channel_(struct agentd *c, double now, const struct agentd_rule_ *rule, const char *line, size_t length)
{
	char channel[AGENTD_MAX_NAME_];
	agentd_name_(channel, line, length, "\"channelname\":\"");
	bool flag = rule->kind <= AGENTD_LAST_FLAG_;
	bool presence = rule->kind == AGENTD_LEFT_ || (rule->kind >= AGENTD_PRESENCE_LISTENING_ && rule->kind <= AGENTD_PRESENCE_STATE_);
	if (presence && *channel && *c->channel && strcmp(channel, c->channel) != 0) {
		bool lit = false;
		for (int i = 0; i < c->kept_count; i++)
			lit = lit || c->kept[i].lit;
		if (now < c->heard + (lit ? AGENTD_LIT_CHANNEL_HOLD_MS_ : AGENTD_CHANNEL_HOLD_MS_))
			return false;
		for (int i = c->kept_count - 1; flag && i >= 0; i--)
			if (c->kept[i].kind <= AGENTD_LAST_FLAG_)
				agentd_forget_(c, i);
	}
	if (flag && *channel) {
		memcpy(c->channel, channel, strlen(channel) + 1);
		c->heard = now;
	} else if (rule->effect & AGENTD_CLEARS_) {
		c->channel[0] = '\0';
	}
	return true;
}

/* Makes a line the latest of its kind, and returns whether it is kept. */
static inline bool agentd_keep_(struct agentd *c, double now, struct agentd_meaning_ meaning, const char *line, size_t length)
{
	const struct agentd_rule_ *rule = meaning.rule;
	if (rule->kind == AGENTD_BARGE_IN_) {
		agentd_forget_speech_(c);
		return false;
	}
	if (!agentd_follow_channel_(c, now, rule, line, length))
		return false;
	bool lit = rule->kind <= AGENTD_LAST_FLAG_ && (meaning.speaks || meaning.thinks || meaning.listens);
	bool once = (rule->effect & AGENTD_ONCE_) != 0;
	bool counts_down = (rule->effect & AGENTD_COUNTS_DOWN_) != 0;
	struct agentd_kept_ kept = {rule->kind, "", NULL, length, AGENTD_NEVER_, meaning.speaks, lit, once, counts_down, false};
	if (meaning.speaks || (rule->kind == AGENTD_PLAYER_ && !once))
		kept.expires = now + AGENTD_SPEAKING_MS_;
	else if (meaning.thinks)
		kept.expires = now + AGENTD_THINKING_MS_;
	else if (meaning.holds_ms > 0)
		kept.expires = now + meaning.holds_ms;
	if (rule->kind >= AGENTD_FIRST_MANY_ && rule->kind <= AGENTD_LEFT_)
		agentd_name_(kept.id, line, length, rule->kind == AGENTD_LEFT_ ? "\"publisher\":\"" : "\"id\":\"");
	for (char *at = kept.id; rule->kind == AGENTD_NOTICE_ && *at; at++) /* the daemon ignores a notice's letter case */
		*at = (char)(*at >= 'A' && *at <= 'Z' ? *at + ('a' - 'A') : *at);
	for (int i = c->kept_count - 1; i >= 0; i--) {
		struct agentd_kept_ *old = &c->kept[i];
		/* A link that came back before the daemon heard of its loss must still clear the flags there. */
		if (old->kind == AGENTD_LINK_ && !old->sent && c->fd >= 0 && rule->kind == AGENTD_LINK_ && !rule->effect) {
			old->kind = AGENTD_ENDED_;
			old->once = true;
		} else if ((old->kind == kept.kind && strcmp(old->id, kept.id) == 0) ||
			   ((rule->effect & AGENTD_CLEARS_) && (old->kind <= AGENTD_LAST_FLAG_ || old->kind == AGENTD_ENDED_))) {
			agentd_forget_(c, i);
		}
	}
	/* A full table loses the oldest line of a kind that can have many. */
	for (int i = 0; c->kept_count == AGENTD_MAX_KEPT_; i++)
		if (c->kept[i].kind >= AGENTD_FIRST_MANY_)
			agentd_forget_(c, i);
	kept.line = length <= AGENTD_MAX_KEPT_LINE_ ? (char *)malloc(length) : NULL;
	if (!kept.line)
		return false;
	memcpy(kept.line, line, length);
	c->kept[c->kept_count++] = kept;
	return true;
}

/* Takes a line with its newline, and frees it. */
static inline bool agentd_submit_(struct agentd *c, struct agentd_meaning_ meaning, char *line, size_t length)
{
	bool taken = false;
	if (length <= AGENTD_MAX_LINE_ && agentd_enter_(c)) {
		double now = agentd_now_();
		agentd_dial_early_(c, now);
		bool told = agentd_tell_state_(c, now);
		taken = (meaning.rule && agentd_keep_(c, now, meaning, line, length)) || (told && agentd_append_(c, line, length));
		agentd_leave_(c, now, 0);
	}
	free(line);
	return taken;
}

static inline bool agentd_send(struct agentd *client, const char *line)
{
	size_t length = line ? strlen(line) : 0;
	char *copy = length > 0 && length <= AGENTD_MAX_LINE_ ? (char *)malloc(length + 1) : NULL;
	if (!copy)
		return false;
	struct agentd_meaning_ meaning = agentd_meaning_of_line_(line, length, copy);
	for (size_t i = 0; i < length; i++)
		copy[i] = (char)(agentd_blank_(line[i]) ? ' ' : line[i]);
	copy[length] = '\n';
	return agentd_submit_(client, meaning, copy, length + 1);
}

static inline bool agentd_forward(struct agentd *client, const char *channel, const char *publisher, const void *body,
				  size_t length)
{
	channel = channel ? channel : "";
	publisher = publisher ? publisher : "";
	if (!body || length > AGENTD_MAX_LINE_)
		return false;
	char *line = (char *)malloc(6 * (strlen(channel) + strlen(publisher) + length) + 64);
	if (!line)
		return false;
	char *out = agentd_quote_(line, "{\"channelName\":", channel, strlen(channel));
	out = agentd_quote_(out, ",\"publisher\":", publisher, strlen(publisher));
	out = agentd_quote_(out, ",\"message\":", (const char *)body, length);
	*out++ = '}';
	*out++ = '\n';
	return agentd_submit_(client, agentd_meaning_of_((const char *)body, length, true), line, (size_t)(out - line));
}

static inline void agentd_set_(struct agentd *client, const char *type, bool value)
{
	char line[96];
	(void)snprintf(line, sizeof line, "{\"event_type\":\"%s\",\"payload\":{\"value\":%s}}", type, value ? "true" : "false");
	agentd_send(client, line);
}

static inline void agentd_link(struct agentd *client, bool up)
{
	agentd_set_(client, "link.connected", up);
}

static inline void agentd_conversation_ended(struct agentd *client)
{
	agentd_send(client, "{\"event_type\":\"conversation.ended\"}");
}

static inline void agentd_muted(struct agentd *client, bool muted)
{
	agentd_set_(client, "device.muted", muted);
}

static inline void agentd_listening(struct agentd *client, bool value)
{
	agentd_set_(client, "state.listening", value);
}

static inline void agentd_thinking(struct agentd *client, bool value)
{
	agentd_set_(client, "state.thinking", value);
}

static inline void agentd_speaking(struct agentd *client, bool value)
{
	agentd_set_(client, "state.speaking", value);
}

static inline void agentd_speaking_done(struct agentd *client, double audio_ms)
{
	char line[96];
	int ms = audio_ms > 0 && audio_ms < INT32_MAX ? (int)(audio_ms + 0.5) : 0; /* zero is unknown */
	(void)snprintf(line, sizeof line, "{\"event_type\":\"state.speaking\",\"payload\":{\"value\":false,\"audio_ms\":%d}}", ms);
	agentd_send(client, line);
}

/* A line that is being written. Its text is NULL once memory has run out. */
struct agentd_line_ {
	char *text;
	size_t length;
};

/* Makes room for a value of this size and the end of the line, and returns where the value goes, or NULL. */
static inline char *agentd_add_key_(struct agentd_line_ *line, const char *key, size_t size)
{
	size_t room = strlen(key) + size + 8;
	char *text = line->text ? (char *)realloc(line->text, line->length + room) : NULL;
	if (!text)
		free(line->text);
	line->text = text;
	if (!text)
		return NULL;
	line->length += (size_t)snprintf(text + line->length, room, "%s\"%s\":", text[line->length - 1] == '{' ? "" : ",", key);
	return text + line->length;
}

/* Leaves out a value that is NULL. */
static inline void agentd_add_string_(struct agentd_line_ *line, const char *key, const char *value)
{
	char *out = value ? agentd_add_key_(line, key, 6 * strlen(value) + 2) : NULL;
	if (out)
		line->length += (size_t)(agentd_quote_(out, "", value, strlen(value)) - out);
}

static inline void agentd_add_json_(struct agentd_line_ *line, const char *key, const char *json)
{
	char *out = agentd_add_key_(line, key, strlen(json));
	if (out)
		line->length += (size_t)snprintf(out, strlen(json) + 1, "%s", json);
}

static inline void agentd_add_number_(struct agentd_line_ *line, const char *key, double value)
{
	char number[AGENTD_NUMBER_WIDTH_ + 1] = "";
	agentd_number_(number, value);
	agentd_add_json_(line, key, number);
}

static inline struct agentd_line_ agentd_begin_line_(const char *type, const char *id)
{
	struct agentd_line_ line = {(char *)malloc(96), 0};
	if (line.text)
		line.length = (size_t)snprintf(line.text, 96, "{\"event_type\":\"%s\",\"payload\":{", type);
	agentd_add_string_(&line, "id", id);
	return line;
}

/* Ends a line, sends it as the app could have, and frees it. */
static inline void agentd_send_line_(struct agentd *client, struct agentd_line_ line)
{
	if (!line.text)
		return;
	memcpy(line.text + line.length, "}}", 3);
	agentd_send(client, line.text);
	free(line.text);
}

/* Ends a line about a timer or a notice, makes it the latest of its id, and frees it. */
static inline void agentd_keep_line_(struct agentd *client, struct agentd_line_ line, enum agentd_kind_ kind, int effect,
				     double holds_ms)
{
	if (!line.text)
		return;
	/* A countdown that has run out, or that the daemon will refuse, is sent as it is. */
	bool spent = effect == AGENTD_COUNTS_DOWN_ && !(holds_ms > 0 && holds_ms < 1e12);
	struct agentd_rule_ rule = {"", "", kind, spent ? (int)AGENTD_ONCE_ : effect};
	struct agentd_meaning_ meaning = {&rule, false, false, false, spent ? 0 : holds_ms};
	memcpy(line.text + line.length, "}}\n", 4);
	agentd_submit_(client, meaning, line.text, line.length + 3);
}

static inline void agentd_playback_started(struct agentd *client, const char *id)
{
	agentd_send_line_(client, agentd_begin_line_("playback.started", id));
}

static inline void agentd_playback_finished(struct agentd *client, const char *id)
{
	agentd_send_line_(client, agentd_begin_line_("playback.finished", id));
}

static inline void agentd_timer_set(struct agentd *client, const char *id, double total_s, double left_s, const char *name,
				    bool paused)
{
	struct agentd_line_ line = agentd_begin_line_("timer.set", id);
	agentd_add_string_(&line, "name", name);
	agentd_add_json_(&line, "paused", paused ? "true" : "false");
	agentd_add_number_(&line, "total_s", total_s);
	agentd_add_number_(&line, "left_s", left_s);
	agentd_keep_line_(client, line, AGENTD_TIMER_, paused ? 0 : (int)AGENTD_COUNTS_DOWN_, paused ? 0 : left_s * 1e3);
}

static inline void agentd_timer_ringing(struct agentd *client, const char *id)
{
	agentd_keep_line_(client, agentd_begin_line_("timer.ringing", id), AGENTD_TIMER_, 0, AGENTD_RINGING_MS_);
}

static inline void agentd_timer_cleared(struct agentd *client, const char *id)
{
	agentd_keep_line_(client, agentd_begin_line_("timer.cleared", id), AGENTD_TIMER_, AGENTD_ONCE_, 0);
}

static inline void agentd_volume(struct agentd *client, double value, bool muted)
{
	struct agentd_line_ line = agentd_begin_line_("device.volume", NULL);
	agentd_add_json_(&line, "muted", muted ? "true" : "false");
	agentd_add_number_(&line, "value", value);
	agentd_send_line_(client, line);
}

static inline void agentd_notice_show(struct agentd *client, const struct agentd_notice *notice)
{
	if (!notice)
		return;
	struct agentd_line_ line = agentd_begin_line_("notice.show", notice->id);
	agentd_add_string_(&line, "pattern", notice->pattern);
	agentd_add_string_(&line, "color", notice->color);
	if (notice->has_progress)
		agentd_add_number_(&line, "progress", notice->progress);
	char priority[16];
	(void)snprintf(priority, sizeof priority, "%d", notice->priority);
	agentd_add_json_(&line, "priority", priority);
	bool ends = notice->seconds != 0;
	if (ends)
		agentd_add_number_(&line, "seconds", notice->seconds);
	agentd_keep_line_(client, line, AGENTD_NOTICE_, ends ? (int)AGENTD_COUNTS_DOWN_ : 0, notice->seconds * 1e3);
}

static inline void agentd_notice_clear(struct agentd *client, const char *id)
{
	agentd_keep_line_(client, agentd_begin_line_("notice.clear", id), AGENTD_NOTICE_, AGENTD_ONCE_, 0);
}

static inline void agentd_button_pressed(struct agentd *client, const char *gesture)
{
	struct agentd_line_ line = agentd_begin_line_("button.pressed", NULL);
	agentd_add_string_(&line, "gesture", gesture);
	agentd_send_line_(client, line);
}

/* Brings any queued_ms, also one that is not a number, into what the ring can hold. */
static inline double agentd_queued_(double queued_ms)
{
	return queued_ms > -AGENTD_HISTORY_MS_ ? agentd_min_(queued_ms, AGENTD_RING_ * AGENTD_LEVEL_MS_) : -AGENTD_HISTORY_MS_;
}

static inline bool agentd_pcm(struct agentd *client, const struct agentd_format *format, const void *samples,
			      size_t frames, double queued_ms)
{
	if (frames > 0 && (!samples || !format || format->rate < 100 || format->rate > 10000000 || format->channels == 0))
		return false;
	if (!agentd_enter_(client))
		return false;
	struct agentd_stream_ *s = &client->stream;
	double now = agentd_now_();
	client->monitor = true;
	bool sound = frames > 0 && agentd_measure_(s, format, (const char *)samples, frames);
	s->waiting = queued_ms <= AGENTD_NOT_STARTED;
	if (!s->waiting && (s->open || s->head > s->timed || s->phase > 0))
		agentd_time_levels_(s, now, now + agentd_queued_(queued_ms) - agentd_remainder_ms_(s));
	double length_ms = frames > 0 ? (double)frames * 1e3 / format->rate : 0;
	agentd_leave_(client, now, agentd_min_(1.5 * length_ms, AGENTD_BATCH_MS_));
	return sound;
}

static inline void agentd_close_stream_(struct agentd *client, bool keep_queue)
{
	if (!agentd_enter_(client))
		return;
	struct agentd_stream_ *s = &client->stream;
	double now = agentd_now_();
	if (!keep_queue) {
		s->timed = s->head;
		agentd_discard_level_(s);
	} else if (s->open) {
		s->timed = agentd_position_at_(s, now);
	}
	s->first = s->sent = s->timed;
	s->open = false;
	client->owe_closed = client->owe_closed || client->told_open;
	client->told_open = false;
	agentd_leave_(client, now, 0);
}

static inline void agentd_pcm_stop(struct agentd *client)
{
	agentd_close_stream_(client, false);
}

static inline void agentd_pcm_pause(struct agentd *client)
{
	agentd_close_stream_(client, true);
}

static inline void agentd_pcm_rewind(struct agentd *client, double queued_ms)
{
	if (!agentd_enter_(client))
		return;
	struct agentd_stream_ *s = &client->stream;
	double now = agentd_now_();
	queued_ms = agentd_queued_(queued_ms);
	if (!s->open || s->waiting) {
		s->head = agentd_clamp_(s->timed + (int64_t)(queued_ms / AGENTD_LEVEL_MS_), s->timed, s->head);
	} else {
		s->head = agentd_position_at_(s, now + queued_ms);
		s->end = agentd_time_of_(s, s->head);
		s->timed = s->head;
		s->quiet = 0;
		if (s->sent > s->head) {
			s->sent = s->head;
			s->taken_back = s->end;
		}
	}
	agentd_discard_level_(s);
	agentd_leave_(client, now, 0);
}

static inline bool agentd_address_(struct sockaddr_un *address, const char *folder, const char *path)
{
	address->sun_family = AF_UNIX;
	return (size_t)snprintf(address->sun_path, sizeof address->sun_path, "%s%s", folder, path) < sizeof address->sun_path;
}

static inline bool agentd_find_sockets_(struct agentd *c)
{
	const char *path = c->options.path && *c->options.path ? c->options.path : getenv("AGENTD_SOCKET");
	if (path && *path)
		return agentd_address_(&c->addresses[0], "", path);
	const char *runtime = getenv("XDG_RUNTIME_DIR");
	bool user = runtime && *runtime && agentd_address_(&c->addresses[0], runtime, "/agentd/agentd.sock");
	return agentd_address_(&c->addresses[user ? 1 : 0], "", c->options.pcm_only ? AGENTD_MONITOR_SOCKET : AGENTD_SYSTEM_SOCKET);
}

/* Starts a thread that takes none of the app's signals, and returns an errno. */
static inline int agentd_spawn_(pthread_t *thread, void *(*run)(void *), void *argument)
{
	sigset_t all;
	sigset_t before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	int error = pthread_create(thread, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return error;
}

/* Returns an errno. The app's audio thread may have a real-time priority, which the lock's holder then inherits. */
static inline int agentd_start_(struct agentd *c)
{
	pthread_mutexattr_t attributes;
	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
	if (pthread_mutex_init(&c->lock, &attributes) != 0)
		pthread_mutex_init(&c->lock, NULL);
	pthread_mutexattr_destroy(&attributes);

	agentd_dial_(c, agentd_now_());
	return agentd_spawn_(&c->thread, agentd_run_, c);
}

static inline void agentd_free_(struct agentd *c)
{
	if (c->fd >= 0)
		close(c->fd);
	if (c->timer >= 0)
		close(c->timer);
	free(c->output);
	free(c);
}

static inline struct agentd *agentd_open(const struct agentd_options *options)
{
	struct agentd *c = (struct agentd *)calloc(1, sizeof *c);
	if (!c)
		return NULL;
	if (options)
		c->options = *options;
	c->pid = getpid();
	c->fd = -1;
	c->alarm = AGENTD_NEVER_;
	c->retry_ms = AGENTD_FIRST_RETRY_MS_;
	c->monitor = c->options.pcm_only;
	c->levels_wanted = true;
	c->output_size = c->options.pcm_only ? AGENTD_MAX_PCM_OUTPUT_ : AGENTD_MAX_OUTPUT_;
	c->output = (char *)malloc(c->output_size);
	c->timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	int error = c->timer < 0 ? errno : !c->output ? ENOMEM : !agentd_find_sockets_(c) ? ENAMETOOLONG : agentd_start_(c);
	if (error == 0)
		return c;
	agentd_free_(c);
	errno = error;
	return NULL;
}

static inline void agentd_close(struct agentd *client)
{
	if (!agentd_enter_(client)) {
		if (client)
			agentd_free_(client); /* a child's copy */
		return;
	}
	client->closing = true;
	agentd_set_alarm_(client, agentd_now_());
	pthread_mutex_unlock(&client->lock);
	pthread_join(client->thread, NULL);

	double deadline = agentd_now_() + (client->options.pcm_only ? 0 : AGENTD_LINGER_MS_);
	while (client->fd >= 0) {
		double now = agentd_now_();
		struct pollfd room = {client->fd, POLLOUT, 0};
		agentd_pump_(client, now, now);
		if (client->output_length == 0 || now >= deadline || poll(&room, 1, (int)(deadline - now) + 1) == 0 ||
		    (room.revents & ~POLLOUT))
			agentd_hang_up_(client, now);
	}
	while (client->kept_count > 0)
		agentd_forget_(client, 0);
	pthread_mutex_destroy(&client->lock);
	agentd_free_(client);
}

#endif
