// The only place where the caller blocks on a region's commands. A wait dies if one fails or
// LOOPWRIGHT_TIMEOUT_MS expires.
#ifndef LOOPWRIGHT_RUNTIME_WAIT_H
#define LOOPWRIGHT_RUNTIME_WAIT_H

#include "edges.h"

// Waits for the commands numbered up to `last`, and retires them. Host calls among them run on this
// thread, each after a wait for its inputs.
void lw_wait_through(lw_region *region, lw_command_number last);

// Waits for just these commands. Host calls numbered up to the last of them run on this thread.
void lw_wait_for_commands(lw_region *region, const lw_command_set *commands);

#endif
