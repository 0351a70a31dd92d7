// Keeps the program's handling of signals from the driver. When PoCL starts or first compiles, it
// installs handlers of its own and replaces the thread's signal stack.
#ifndef LOOPWRIGHT_RUNTIME_SHIELD_H
#define LOOPWRIGHT_RUNTIME_SHIELD_H

// Runs `use_driver` and then puts the handlers and the signal stack back. Meanwhile signals wait,
// and the threads that the driver starts never get any but their own faults. Calls must not
// overlap.
void lw_shield_program(void (*use_driver)(void *), void *argument);

#endif
