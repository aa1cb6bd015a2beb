/* Stand-ins for hooked functions that are newer than the job's libc. A portable program probes for
 * such a function, finds the hook, and then counts on it to work. */
#ifndef GPUWHY_HOOKS_OLDER_LIBC_H
#define GPUWHY_HOOKS_OLDER_LIBC_H

/* A function with no stand-in gets one that fails with ENOSYS, as on an older kernel. */
void *older_libc_stand_in(const char *name);

#endif
