/* The build that was profiled, and the one that the profile is carried onto. */
#pragma once

enum build {
	OLD,
	NEW,
	BUILDS,
};
