#include "frameworks/advice.h"

#include "frameworks/list.h"

const struct framework_advice *framework_advice(const char *module) {
    static const struct framework_advice NONE = {0};
    const struct framework *framework = framework_named(module);
    return framework && framework->advice ? framework->advice : &NONE;
}
