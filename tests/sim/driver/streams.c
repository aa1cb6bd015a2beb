#include "core/stream.h"
#include "driver/driver.h"

/* clang-format off */
DRIVER(cuStreamCreate, (CUstream *stream, unsigned flags), sim_stream_create(stream, flags, 0))
DRIVER(cuStreamCreateWithPriority, (CUstream *stream, unsigned flags, int priority),
    sim_stream_create(stream, flags, priority))
DRIVER(cuStreamDestroy_v2, (CUstream stream), sim_stream_destroy(stream))
DRIVER_PTSZ(cuStreamQuery, (CUstream stream), sim_stream_query(&call, stream))
DRIVER_PTSZ(cuStreamSynchronize, (CUstream stream), sim_stream_synchronize(&call, stream))
DRIVER_PTSZ(cuStreamWaitEvent, (CUstream stream, CUevent event, unsigned flags),
    sim_stream_wait_event(&call, stream, event))
DRIVER_PTSZ(cuStreamBeginCapture_v2, (CUstream stream, CUstreamCaptureMode mode),
    sim_capture_begin(&call, stream))
DRIVER_PTSZ(cuStreamEndCapture, (CUstream stream, CUgraph *graph),
    sim_capture_end(&call, stream, graph))
DRIVER_PTSZ(cuStreamIsCapturing, (CUstream stream, CUstreamCaptureStatus *status),
    SIM_ANSWER(status, sim_stream_info(&call, stream).capture ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                                              : CU_STREAM_CAPTURE_STATUS_NONE))

DRIVER(cuEventCreate, (CUevent *event, unsigned flags), sim_event_create(event, flags))
DRIVER(cuEventDestroy_v2, (CUevent event), sim_event_destroy(event))
DRIVER_PTSZ(cuEventRecord, (CUevent event, CUstream stream), sim_event_record(&call, event, stream))
DRIVER(cuEventQuery, (CUevent event), sim_event_query(event))
DRIVER(cuEventSynchronize, (CUevent event), sim_event_synchronize(&call, event))
DRIVER(cuEventElapsedTime_v2, (float *milliseconds, CUevent start, CUevent end),
    sim_event_elapsed(milliseconds, start, end))
#undef cuEventElapsedTime
DRIVER(cuEventElapsedTime, (float *milliseconds, CUevent start, CUevent end),
    sim_event_elapsed(milliseconds, start, end))
