/* Threads that never touch Python, and that a fork leaves behind. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Call once, before any other. Returns 0 or an errno. */
int thread_init(void);

bool thread_start(pthread_t *, void *(*function)(void *), void *argument);

/* A thread that started under another count is in a parent process. */
unsigned thread_fork_count(void);
