/*
 * AutoFDO's text, which simpleperf and Perforator write. Each of its three blocks follows the
 * number of its lines. Addresses are offsets in the file, in hex, and 0 is outside it.
 *
 *	1
 *	1130-113e:10			a range
 *	1
 *	1134:2				a plain sample
 *	1
 *	113e->114c:10			a branch
 *	// build_id: 0x0c9a20bf...	simpleperf then names the binary, and may go on to another
 *	// /system/bin/app
 */
#pragma once

#include "base/io/input.h"
#include "profile/profile.h"

bool autofdo_recognize(struct span line);
/* Reads it into an empty profile. Dies on the first line that is wrong. */
void autofdo_read(struct input *in, struct profile *profile);
