// The only place where the host blocks on the device.
#ifndef LOOPWRIGHT_RUNTIME_WAIT_H
#define LOOPWRIGHT_RUNTIME_WAIT_H

#include "loopwright/runtime.h"

// Waits for all of the region's commands in one blocking call, and retires them. Dies if one fails
// or if LOOPWRIGHT_TIMEOUT_MS expires.
void lw_wait_for_pending_commands(lw_region *region);

#endif
