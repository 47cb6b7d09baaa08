/* What the handlers for a CPU and for a GPU share. handler.py puts xla.h before this. */
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#define EXPORT __attribute__((visibility("default")))

/* A compiled program names its kernel by a hash, since JAX may cache it for another process. */
static struct known {
    uint64_t hash;
    const void *kernel;
    struct known *next;
} *_Atomic known;

EXPORT bool remember(uint64_t hash, const void *kernel)
{
    struct known *entry = malloc(sizeof *entry);
    if (!entry)
        return false;
    *entry = (struct known){hash, kernel, known};
    while (!atomic_compare_exchange_weak(&known, &entry->next, entry)) {}
    return true;
}

static const void *recall(uint64_t hash)
{
    for (struct known *entry = known; entry; entry = entry->next)
        if (entry->hash == hash)
            return entry->kernel;
    return NULL;
}

static void *refusal(const struct xla_call *call, int code, const char *message)
{
    struct xla_error error = {sizeof error, .message = message, .errc = code};
    return call->api->create_error(&error);
}

static void *unknown_kernel(const struct xla_call *call)
{
    return refusal(call, XLA_NOT_FOUND, "this process has not loaded that fpga-gym env");
}

/* Whether XLA was only asking about the handler, and has been answered. */
static bool introduces(const struct xla_call *call, uint32_t traits)
{
    if (!call->extension_start || call->extension_start->type != XLA_METADATA)
        return false;
    struct xla_metadata *metadata = call->extension_start->metadata;
    metadata->api_version =
        (struct xla_version){sizeof(struct xla_version), NULL, XLA_MAJOR, XLA_MINOR};
    metadata->traits = traits;
    return true;
}
