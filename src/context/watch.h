#pragma once

#include "context/mirror.h"

/* Takes the checksum of the mirror's wrapped array, unless it has one. */
spry_status spry_watch_begin(spry_mirror *mirror);

/* An error that names the missing call, if the array has changed since then. */
spry_status spry_watch_check(const spry_mirror *mirror);
