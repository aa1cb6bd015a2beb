/* Any exchange with other ranks that the host waits for. */
#include "diagnose/diagnosis.h"

const struct diagnosis HOST_EXCHANGE = {
    .id = "host_exchange",
    .causes = CAUSE_BIT(CAUSE_PEER_WAIT),
    .step_after = unpredictable,
    .label = TR_LATER("waiting for other ranks"),
    .headline = TR_LATER("It waits while the host exchanges data with other ranks."),
    .fix = TR_LATER("overlap the exchange with kernels, through non-blocking calls; if it is slow "
                    "because another rank is late, fix that one. Risk: buffers must stay untouched "
                    "until each exchange ends."),
};
