/*
 * A stand-in for Agora's RTSA Lite library, for tests.
 *
 * Its "cloud" is the test, at the Unix socket CLOUD. Calls go there as lines of tab-separated fields, and the
 * lines that come back become callbacks on a thread of its own. It has a native library's bad habits too:
 * it prints the token, keeps the caller's pointers, and spoils each message after its callback.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

struct options {
	uint32_t area;
	char product[64];
	struct {
		bool off, unmasked;
		int level;
		const char *path, *tag;
		void *print;
	} log;
	char license[33];
	bool limit_domains, string_ids;
};

struct rtc_callbacks {
	void *before[5];
	void (*license_failed)(uint32_t connection, int reason);
};

struct rtm_callbacks {
	void (*event)(const char *user, int event, int code);
	void (*peer_message)(const char *user, const void *body, size_t length, int kind, const char *custom);
	void (*sent)(const char *user, uint32_t id, int result);
	void (*subscribed)(const char *channel, int code);
	void (*message)(const char *channel, const char *user, const void *body, size_t length, int kind, const char *custom);
	void (*published)(const char *channel, uint32_t id, int result);
};

static int cloud = -1;
static const struct rtc_callbacks *rtc;
static const struct rtm_callbacks *rtm;
static const char *user, *channel;
static atomic_bool subscribed, hung;

static void deliver(FILE *in, size_t length, const char *publisher)
{
	char *body = malloc(length + 1);
	if (fread(body, 1, length, in) == length && subscribed) {
		body[length] = '!'; /* no terminator is promised */
		rtm->message(channel, publisher, body, length, 1, NULL);
		memset(body, '?', length);
	}
	free(body);
}

static void *listen_to_cloud(void *unused)
{
	FILE *in = fdopen(cloud, "r");
	char line[256], verb[16], text[128];
	int a, b;
	while (fgets(line, sizeof line, in)) {
		text[0] = 0;
		sscanf(line, "%15s %d %d %127[^\n]", verb, &a, &b, text);
		if (!strcmp(verb, "message")) {
			deliver(in, a, text);
		} else if (!strcmp(verb, "event")) {
			rtm->event(user, a, b);
		} else if (!strcmp(verb, "subscribed")) {
			subscribed = a == 0;
			rtm->subscribed(channel, a);
		} else if (!strcmp(verb, "unsubscribe")) {
			subscribed = false;
		} else if (!strcmp(verb, "sent")) {
			rtm->sent(text, a, b);
			rtm->peer_message(text, "ok", 2, 1, NULL);
		} else if (!strcmp(verb, "license")) {
			rtc->license_failed(0, a);
		} else if (!strcmp(verb, "hang")) {
			hung = true;
		} else if (!strcmp(verb, "crash")) {
			*(volatile int *)0 = 1;
			abort();
		}
	}
	return unused;
}

const char *agora_rtc_get_version(void) { return "1.10.1-stand-in"; }

const char *agora_rtc_err_2_str(int result)
{
	switch (result) {
	case -2:
		return "Invalid parameter";
	case -3:
		return "Invalid state";
	case -4:
		return "Not\x1b[2J\n%ssupported\xff";
	case -7:
		return "Not initialized";
	case -101:
		return "Invalid app id";
	default:
		return NULL;
	}
}

/* A name such as "login returns -3" makes that call fail. */
static int forced_result(const char *name, const char *prefix)
{
	return strncmp(name, prefix, strlen(prefix)) ? 0 : atoi(name + strlen(prefix));
}

int agora_rtc_init(const char *app_id, const struct rtc_callbacks *callbacks, const struct options *options)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = CLOUD};
	if (!app_id || strlen(app_id) != 32)
		return -101;
	if (cloud >= 0)
		return -3;
	cloud = socket(AF_UNIX, SOCK_STREAM, 0);
	if (connect(cloud, (struct sockaddr *)&address, sizeof address))
		return -1;
	rtc = callbacks;
	dprintf(cloud, "init\t%d\t%s\t%s\t%s\n", getpid(), app_id, options && options->log.off ? "quiet" : "logs",
		options ? options->license : "");
	pthread_t thread;
	return -pthread_create(&thread, NULL, listen_to_cloud, NULL);
}

int agora_rtc_fini(void) { return 0; }

int agora_rtm_login(const char *id, const char *token, const struct rtm_callbacks *callbacks)
{
	if (cloud < 0)
		return -7;
	if (forced_result(id, "login returns "))
		return forced_result(id, "login returns ");
	token = token ? token : "";
	printf("{\"event_type\":\"link.connected\",\"payload\":{\"value\":false}}\nlogging in with %s", token);
	fprintf(stderr, "logging in with %s\n", token);
	fflush(stdout);
	user = id;
	rtm = callbacks;
	dprintf(cloud, "login\t%s\t%s\n", id, token);
	return 0;
}

int agora_rtm_logout(void)
{
	while (hung)
		pause();
	if (!subscribed)
		dprintf(cloud, "logout\n"); /* only the documented order counts as a clean logout */
	return 0;
}

#ifndef TOO_OLD
int agora_rtm_subscribe(const char *name)
{
	if (subscribed)
		return -1009;
	if (forced_result(name, "subscribe returns "))
		return forced_result(name, "subscribe returns ");
	channel = name;
	dprintf(cloud, "subscribe\t%s\n", name);
	return 0;
}

int agora_rtm_unsubscribe(const char *name)
{
	if (!channel || strcmp(name, channel))
		return -1;
	subscribed = false;
	return 0;
}
#endif

int agora_rtm_send_data(const char *to, const void *body, size_t length, uint32_t id, int kind, const char *custom)
{
	while (hung)
		pause();
	dprintf(cloud, "send\t%s\t%u\t%d\t%s\t%.*s\n", to, id, kind, custom, (int)length, (const char *)body);
	return 0;
}
