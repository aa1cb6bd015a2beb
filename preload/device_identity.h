/* Which GPUs a process sees and uses, as the driver says. These queries neither start CUDA nor
 * change its state. */
#ifndef GPUWHY_DEVICE_IDENTITY_H
#define GPUWHY_DEVICE_IDENTITY_H

/* Finds the driver's functions now, so that the next never waits for the loader's lock. */
void device_identity_prepare(void);

/* Publishes the UUID of each CUDA ordinal, which CUPTI's device ids need not be. Does nothing until
 * CUDA has started, or once it has succeeded. Not for use inside InitializeInjection. */
void device_identity_list(void);

/* Where CUPTI does not: writes to the device ring which GPU the calling thread has just used. */
void device_identity_record(void);

#endif
