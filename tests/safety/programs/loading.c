/* A library whose constructor does I/O from a thread, and waits for it. Preloaded, it runs before
 * gpuwhy's constructor; through dlopen, it runs with the loader's lock held. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static void *greet(void *unused) {
    int fd = open("mark", O_WRONLY | O_CREAT | O_APPEND, 0666);
    usleep(3000);
    dprintf(STDOUT_FILENO, "loaded %d\n", (int)write(fd, "x", 1));
    close(fd);
    return unused;
}

__attribute__((constructor)) static void start(void) {
    pthread_t thread;
    greet(NULL);
    if (pthread_create(&thread, NULL, greet, NULL) == 0)
        pthread_join(thread, NULL);
}
