/* GPUSIM_LOG: the ground truth of when the device was busy. */
#ifndef SIM_LOG_H
#define SIM_LOG_H

#include "core/work.h"

void sim_log_start(void);
void sim_log_work(const struct sim_work *work);

#endif
