/*
 * A voice app in miniature. Each line of stdin stands for something that its SDK or its player would tell it.
 *
 *     cc -pthread -o example example.c && ./example
 *
 *     link on          mute off         listening on     thinking off     speaking on
 *     message {"event_type":"state.listening","payload":{"value":true}}
 *     line {"type":1001,"data":{"state":2}}
 *     started chime    finished chime   play reply.raw   stop             done 2400
 *     timer 300        pause 120        ring             cancel           volume 0.4
 *     press double     updating 0.5     notice doorbell  clear updating   end
 *
 * play takes 16-bit mono at 16 kHz, as if the speaker had all of it queued. done takes the reply's length in ms.
 * timer and pause take the seconds that are left of five minutes.
 */
#include "agentd.h"

static struct agentd *agentd;

static void on_event(void *user, const char *type, const char *line)
{
	(void)user;
	(void)line;
	printf("event %s\n", type);
	/* A real app would silence its player and tell its agent. */
	if (strcmp(type, "interrupt_requested") == 0)
		agentd_pcm_stop(agentd);
	else if (strcmp(type, "timer_stop_requested") == 0)
		agentd_timer_cleared(agentd, "tea");
	else if (strcmp(type, "mute_requested") == 0 || strcmp(type, "unmute_requested") == 0)
		agentd_muted(agentd, strcmp(type, "mute_requested") == 0);
}

static void play(const char *path)
{
	static const struct agentd_format format = {AGENTD_S16, 16000, 1};
	static int16_t samples[60 * 16000];
	FILE *file = fopen(path, "rb");
	if (!file) {
		perror(path);
		return;
	}
	size_t frames = fread(samples, sizeof samples[0], sizeof samples / sizeof samples[0], file);
	(void)fclose(file);
	agentd_pcm(agentd, &format, samples, frames, (double)frames * 1000 / format.rate);
}

static void handle(const char *verb, const char *rest)
{
	bool on = strcmp(rest, "on") == 0;
	double number = strtod(rest, NULL);
	if (strcmp(verb, "link") == 0)
		agentd_link(agentd, on);
	else if (strcmp(verb, "end") == 0)
		agentd_conversation_ended(agentd);
	else if (strcmp(verb, "mute") == 0)
		agentd_muted(agentd, on);
	else if (strcmp(verb, "listening") == 0)
		agentd_listening(agentd, on);
	else if (strcmp(verb, "thinking") == 0)
		agentd_thinking(agentd, on);
	else if (strcmp(verb, "speaking") == 0)
		agentd_speaking(agentd, on);
	else if (strcmp(verb, "done") == 0)
		agentd_speaking_done(agentd, number);
	else if (strcmp(verb, "message") == 0)
		agentd_forward(agentd, "kitchen", "agent", rest, strlen(rest));
	else if (strcmp(verb, "line") == 0)
		agentd_send(agentd, rest);
	else if (strcmp(verb, "started") == 0)
		agentd_playback_started(agentd, rest);
	else if (strcmp(verb, "finished") == 0)
		agentd_playback_finished(agentd, rest);
	else if (strcmp(verb, "play") == 0)
		play(rest);
	else if (strcmp(verb, "stop") == 0)
		agentd_pcm_stop(agentd);
	else if (strcmp(verb, "timer") == 0 || strcmp(verb, "pause") == 0)
		agentd_timer_set(agentd, "tea", 300, number, "green tea", strcmp(verb, "pause") == 0);
	else if (strcmp(verb, "ring") == 0)
		agentd_timer_ringing(agentd, "tea");
	else if (strcmp(verb, "cancel") == 0)
		agentd_timer_cleared(agentd, "tea");
	else if (strcmp(verb, "volume") == 0)
		agentd_volume(agentd, number, number == 0);
	else if (strcmp(verb, "press") == 0)
		agentd_button_pressed(agentd, rest);
	else if (strcmp(verb, "updating") == 0)
		agentd_notice_show(agentd, &(struct agentd_notice){.id = "updating", .has_progress = true, .progress = number});
	else if (strcmp(verb, "notice") == 0)
		agentd_notice_show(agentd, &(struct agentd_notice){.id = rest, .pattern = "blink", .color = "yellow", .seconds = 150, .priority = 1});
	else if (strcmp(verb, "clear") == 0)
		agentd_notice_clear(agentd, rest);
	else
		printf("unknown: %s\n", verb);
}

int main(void)
{
	(void)setvbuf(stdout, NULL, _IOLBF, 0);
	struct agentd_options options = {.on_event = on_event};
	agentd = agentd_open(&options);
	if (!agentd) {
		perror("agentd_open");
		return 1;
	}
	static char line[1 << 16];
	while (fgets(line, sizeof line, stdin)) {
		line[strcspn(line, "\r\n")] = '\0';
		char *rest = line + strcspn(line, " ");
		if (*rest)
			*rest++ = '\0';
		handle(line, rest);
	}
	agentd_close(agentd);
	return 0;
}
