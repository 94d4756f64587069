/*
 * Forwards Agora RTM messages to agentd, from an app that holds the login itself.
 *
 * Copy all but main into your app. Call agentd_link when the subscription comes or goes, and agentd_message from
 * on_rtm_subscribe_data. Any thread may call them. While agentd is away they drop what they are given.
 *
 * To try it:  cc -o forward forward.c && ./forward < messages.jsonl
 */
#define _DEFAULT_SOURCE
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

static pthread_mutex_t agentd_lock = PTHREAD_MUTEX_INITIALIZER;
static int agentd_fd = -1;
static const char *agentd_link_line; /* said again on each new connection */

static bool agentd_write(const char *line)
{
	size_t length = strlen(line);
	if (send(agentd_fd, line, length, MSG_NOSIGNAL) == (ssize_t)length)
		return true;
	close(agentd_fd);
	agentd_fd = -1;
	return false;
}

static bool agentd_connect(void)
{
	const char *path = getenv("AGENTD_SOCKET");
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	struct timeval patience = {.tv_usec = 250000}; /* a frozen agentd must not hang the app */
	snprintf(address.sun_path, sizeof address.sun_path, "%s", path ? path : "/run/agentd/agentd.sock");
	agentd_fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	setsockopt(agentd_fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
	if (connect(agentd_fd, (struct sockaddr *)&address, sizeof address) == 0)
		return !agentd_link_line || agentd_write(agentd_link_line);
	close(agentd_fd);
	agentd_fd = -1;
	return false;
}

/* Sends one line, with its newline. A connection that a restart has broken is replaced, and the line sent again. */
void agentd_send(const char *line)
{
	char answer[512]; /* agentd answers only what it rejects */
	ssize_t length;
	pthread_mutex_lock(&agentd_lock);
	while (agentd_fd >= 0 && (length = recv(agentd_fd, answer, sizeof answer, MSG_DONTWAIT)) > 0)
		fwrite(answer, 1, length, stderr);
	if ((agentd_fd < 0 || !agentd_write(line)) && agentd_connect())
		agentd_write(line);
	pthread_mutex_unlock(&agentd_lock);
}

/* Once this is called, agentd also shows offline if the app dies. */
void agentd_link(bool up)
{
	const char *line = up ? "{\"event_type\":\"link.connected\",\"payload\":{\"value\":true}}\n"
			      : "{\"event_type\":\"link.connected\",\"payload\":{\"value\":false}}\n";
	pthread_mutex_lock(&agentd_lock);
	agentd_link_line = line;
	pthread_mutex_unlock(&agentd_lock);
	agentd_send(line);
}

static void agentd_field(FILE *out, const char *before, const void *text, size_t length)
{
	fprintf(out, "%s\"", before);
	for (const unsigned char *c = text; length--; c++)
		fprintf(out, *c < ' ' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
	fputc('"', out);
}

/* The body goes as a string inside an envelope, so nobody on the channel can send agentd lines of their own. */
void agentd_message(const char *channel, const char *publisher, const void *body, size_t length)
{
	char *line = NULL;
	size_t size;
	FILE *out = open_memstream(&line, &size);
	if (!out)
		return;
	agentd_field(out, "{\"channelName\":", channel, strlen(channel));
	agentd_field(out, ",\"publisher\":", publisher, strlen(publisher));
	agentd_field(out, ",\"message\":", body, length);
	fputs("}\n", out);
	if (fclose(out) == 0 && line)
		agentd_send(line);
	free(line);
}

/* Stands in for the SDK: each line of stdin is one message from the agent. */
int main(void)
{
	char *body = NULL;
	size_t size = 0;
	agentd_link(true);
	for (ssize_t length; (length = getline(&body, &size, stdin)) > 0;)
		agentd_message("kitchen", "agent", body, length);
	free(body);
	return 0;
}
