/* Much in a rebase comes in twos: one for the build that was profiled, one for the build to come.
 */
#pragma once

enum build {
	OLD,
	NEW,
	BUILDS,
};
