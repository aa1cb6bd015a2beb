/* dlsym, through which most profilers reach CUPTI past any preloaded symbol. */
#ifndef GPUWHY_HOOKS_LOOKUP_H
#define GPUWHY_HOOKS_LOOKUP_H

/* As dlsym is without gpuwhy, for a handle from dlopen. */
void *lookup_unhooked(void *handle, const char *name);

#endif
