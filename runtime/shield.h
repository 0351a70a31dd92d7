// Protects the program's signal handling from the driver. When PoCL starts or first compiles, it
// installs handlers of its own and replaces the thread's signal stack.
#ifndef LOOPWRIGHT_RUNTIME_SHIELD_H
#define LOOPWRIGHT_RUNTIME_SHIELD_H

// Runs `use_driver` with all signals but faults blocked, and then restores the handlers, the mask
// and the signal stack. Threads that the driver starts inherit the blocked signals. Calls must not
// overlap.
void lw_shield_program(void (*use_driver)(void *), void *argument);

#endif
