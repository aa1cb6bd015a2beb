#ifndef GPUWHY_DEVICE_IDENTITY_H
#define GPUWHY_DEVICE_IDENTITY_H

/* Where CUPTI does not: writes to the device ring which GPU the calling thread has just used. */
void device_identity_record(void);

#endif
