/*
 * The config hook that routes an existing device through the plugin. It runs once ALSA has read the user's files,
 * and turns
 *
 *     pcm.NAME { @args ARGS  hint HINT  REST }
 *
 * into
 *
 *     pcm.NAME { @args ARGS  hint HINT  type agentd_route  slave.pcm { REST } }
 */
#include "plugin.h"

/* ALSA exports and documents this, but its headers leave it out. */
int snd_config_searcha_hooks(snd_config_t *root, snd_config_t *config, const char *key, snd_config_t **result);

enum { MAX_ALIASES = 64 };

/* Follows aliases as ALSA does, to a definition or to a name with arguments such as "hw:1,0". A loop gives NULL. */
static snd_config_t *resolve(snd_config_t *root, snd_config_t *devices, snd_config_t *node)
{
	for (int i = 0; i < MAX_ALIASES; i++) {
		const char *name = NULL;
		snd_config_t *next = NULL;
		if (snd_config_get_string(node, &name) < 0 || (snd_config_searcha_hooks(root, root, name, &next) < 0 &&
							       snd_config_searcha_hooks(root, devices, name, &next) < 0))
			return node;
		node = next;
	}
	return NULL;
}

/* Takes over the child, also on failure. */
static int adopt(snd_config_t *parent, snd_config_t *child)
{
	int error = snd_config_add(parent, child);
	if (error < 0)
		snd_config_delete(child);
	return error;
}

static int move(snd_config_t *to, snd_config_t *from, const char *id)
{
	snd_config_t *child = NULL;
	if (snd_config_get_type(from) != SND_CONFIG_TYPE_COMPOUND || snd_config_search(from, id, &child) < 0)
		return 0;
	snd_config_remove(child);
	return adopt(to, child);
}

static int fill(snd_config_t *wrapper, snd_config_t *definition)
{
	snd_config_t *type = NULL;
	snd_config_t *slave = NULL;
	snd_config_t *pcm = NULL;
	TRY(snd_config_imake_string(&type, "type", "agentd_route"));
	TRY(adopt(wrapper, type));
	TRY(snd_config_make_compound(&slave, "slave", 0));
	TRY(adopt(wrapper, slave));
	TRY(snd_config_copy(&pcm, definition));
	int error = snd_config_set_id(pcm, "pcm");
	TRY(adopt(slave, pcm));
	TRY(error);
	TRY(move(wrapper, pcm, "@args"));
	return move(wrapper, pcm, "hint");
}

/* A hook that fails takes all of ALSA's config with it, so this one leaves a device that it cannot wrap as it is. */
EXPORT int agentd_route_hook(snd_config_t *root, snd_config_t *hook, snd_config_t **replacement, snd_config_t *data)
{
	(void)data;
	*replacement = NULL;
	const char *name = NULL;
	snd_config_t *field = NULL;
	snd_config_t *devices = NULL;
	snd_config_t *old = NULL;
	if (snd_config_search(hook, "pcm", &field) < 0 || snd_config_get_string(field, &name) < 0 ||
	    snd_config_search(root, "pcm", &devices) < 0 || snd_config_search(devices, name, &old) < 0)
		return 0;
	snd_config_t *definition = resolve(root, devices, old);
	snd_config_t *wrapper = NULL;
	if (!definition || snd_config_make_compound(&wrapper, name, 0) < 0)
		return 0;
	if (fill(wrapper, definition) < 0) {
		snd_config_delete(wrapper);
		return 0;
	}
	snd_config_delete(old);
	adopt(devices, wrapper);
	return 0;
}

EXPORT SND_DLSYM_BUILD_VERSION(agentd_route_hook, SND_CONFIG_DLSYM_VERSION_HOOK)
