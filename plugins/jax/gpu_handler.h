/* Launches a kernel of the `cuda` device on XLA's stream. Its one argument is a struct, whose
 * members on_gpu.py lists. handler.py puts handling.h before this. */
#include <stdio.h>

/* The call's only attribute. A member is a number, or else that of a buffer whose address it is,
 * counting the operands and then the results. */
struct plan {
    int64_t hash, blocks, threads, count;
    struct { int64_t is_buffer, number; } members[];
};

/* cuLaunchKernel, which Python finds. */
EXPORT int (*launch)(const void *kernel, unsigned blocks, unsigned, unsigned, unsigned threads,
                     unsigned, unsigned, unsigned shared, void *stream, void **arguments, void **);

static void *address_of(const struct xla_call *call, int64_t buffer)
{
    const int64_t result = buffer - call->args.size;
    return (result < 0 ? call->args.buffers[buffer] : call->rets.buffers[result])->data;
}

EXPORT void *handle(const struct xla_call *call)
{
    if (introduces(call, XLA_MAY_BE_REPLAYED))
        return NULL;
    const struct plan *plan = call->attrs.arrays[0]->data;
    const void *kernel = recall(plan->hash);
    if (!kernel)
        return unknown_kernel(call);
    struct xla_stream query = {sizeof query, .ctx = call->ctx};
    void *error = call->api->get_stream(&query);
    if (error || !plan->blocks)
        return error;

    int64_t members[plan->count];
    for (int i = 0; i < plan->count; i++) {
        const int64_t number = plan->members[i].number;
        members[i] = plan->members[i].is_buffer ? (int64_t)address_of(call, number) : number;
    }
    void *arguments[] = {members};
    const int status =
        launch(kernel, plan->blocks, 1, 1, plan->threads, 1, 1, 0, query.stream, arguments, NULL);
    if (!status)
        return NULL;
    char message[64];
    snprintf(message, sizeof message, "CUDA refused fpga-gym's kernel, with error %d", status);
    return refusal(call, XLA_INTERNAL, message);
}
