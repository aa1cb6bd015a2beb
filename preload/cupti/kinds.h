/* Switches the records that CUPTI is asked for: the device's work, and the calls behind it. */
#ifndef GPUWHY_CUPTI_KINDS_H
#define GPUWHY_CUPTI_KINDS_H

/* Returns CUPTI's error, or 0. */
int kinds_enable(void);
void kinds_disable(void);

#endif
