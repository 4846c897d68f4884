/* What two results of stat() say about each other. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

static inline bool file_is_same(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static inline bool file_is_unchanged(const struct stat *now, const struct stat *before)
{
	return now->st_size == before->st_size && now->st_mtim.tv_sec == before->st_mtim.tv_sec &&
	       now->st_mtim.tv_nsec == before->st_mtim.tv_nsec;
}
