// SIGINT, SIGTERM and SIGHUP become an Interrupted exception at the next safe point.
#pragma once

namespace bisect {

void catch_interrupts();

// The signal that asked the program to stop, or 0.
int pending_interrupt();

void throw_if_interrupted();

// Throws Interrupted.
void sleep_unless_interrupted(double seconds);

}  // namespace bisect
