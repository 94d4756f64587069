/* The least that any program could do for an animation: sleep, and append a frame of 12 LEDs to a file, 30 times a second. */
#include <fcntl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	static const char frame[104];
	int frames = argc == 2 ? open(argv[1], O_WRONLY | O_CREAT | O_APPEND, 0600) : -1;
	while (write(frames, frame, sizeof frame) > 0)
		usleep(1000000 / 30);
	return 1;
}
