// Stops the programs that bisect was running if bisect itself is killed.
//
// The kernel can signal only a direct child, and a shell that dies of it leaves its `make` running. So a
// small process waits on a pipe that only bisect holds, and ends the session that it was last told of. What
// has left its session is known by a variable that all descendants inherit.
#pragma once

#include <sys/types.h>

namespace bisect {

// Call before any file is opened, so that the watchdog holds no lock. Without it, `watch_session` does
// nothing.
void start_watchdog();

// Zero for none.
void watch_session(pid_t session);

// For a child between fork and exec. It and its descendants then do not outlive bisect.
void bear_watchdogs_mark();

// SIGKILL for every member.
void kill_session(pid_t session);

}  // namespace bisect
