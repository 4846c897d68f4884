/* Files that are being written under a hidden name, which no failure or signal leaves behind. */
#pragma once

#include <stdbool.h>

struct temporary {
	char *path;
	struct temporary *next;
};

/* Makes one in the folder of `final_path`. Returns its descriptor, or -1 with errno set. */
int temporary_create(struct temporary *file, const char *final_path);
/* Returns false with errno set, and the file is then removed. */
bool temporary_rename(struct temporary *file, const char *final_path);
/* For a signal handler that ends the process. */
void temporaries_remove(void);
