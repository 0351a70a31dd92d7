// The only place where the caller blocks on a region's commands. A wait dies if one fails or
// LOOPWRIGHT_TIMEOUT_MS expires.
#ifndef LOOPWRIGHT_RUNTIME_WAIT_H
#define LOOPWRIGHT_RUNTIME_WAIT_H

#include "edges.h"

// Waits for the commands up to `last`, and retires them. That takes one blocking call, and one
// before each host call among them.
void lw_wait_through(lw_region *region, lw_command_number last);

// The same for just these commands.
void lw_wait_for_commands(lw_region *region, const lw_command_set *commands);

#endif
