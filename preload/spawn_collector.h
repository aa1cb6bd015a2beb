#ifndef GPUWHY_SPAWN_COLLECTOR_H
#define GPUWHY_SPAWN_COLLECTOR_H

/* Starts `gpuwhy collect` on a listening socket, unseen by the job's wait and SIGCHLD.
 * Returns NULL, or why it could not. */
const char *spawn_collector(int listener);

#endif
