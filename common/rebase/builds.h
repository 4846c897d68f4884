/* Much in a rebase comes in twos: for the build that was profiled, and for the one to come. */
#pragma once

enum build {
	OLD,
	NEW,
	BUILDS,
};
