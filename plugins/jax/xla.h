/* As much of XLA's foreign function interface as the handlers use, so that building them needs no
 * jaxlib. The interface only grows at the ends of its structs. A test compares this with XLA's. */

#include <stddef.h>
#include <stdint.h>

#define XLA_MAJOR 0
#define XLA_MINOR 3
#define XLA_METADATA 1  /* a kind of extension */
#define XLA_NOT_FOUND 5 /* codes of errors */
#define XLA_EXHAUSTED 8
#define XLA_INTERNAL 13
#define XLA_MAY_BE_REPLAYED 1 /* a trait: it may be captured in a CUDA graph */

/* How every struct begins. */
#define XLA_HEAD                                                                                   \
    size_t struct_size;                                                                            \
    struct xla_extension *extension_start

struct xla_version { XLA_HEAD; int major_version, minor_version; };
struct xla_metadata { size_t struct_size; struct xla_version api_version; uint32_t traits; };
struct xla_extension { size_t struct_size; int type; void *next; struct xla_metadata *metadata; };
struct xla_buffer { XLA_HEAD; int dtype; void *data; int64_t rank, *dims; };
struct xla_buffers { XLA_HEAD; int64_t size; int *types; struct xla_buffer **buffers; };
struct xla_array { int dtype; size_t size; void *data; };
struct xla_attrs { XLA_HEAD; int64_t size; int *types; void *names; struct xla_array **arrays; };

struct xla_error { XLA_HEAD; const char *message; int errc; };
struct xla_schedule { XLA_HEAD; void *ctx; void (*task)(void *), *data; };
struct xla_threads { XLA_HEAD; void *ctx; int64_t *num_threads; };
struct xla_stream { XLA_HEAD; void *ctx, *stream; };
struct xla_discard { XLA_HEAD; void *error; };

/* A function returns NULL or an error. */
struct xla_api {
    XLA_HEAD;
    struct xla_version api_version;
    void *internal_api;
    void *(*create_error)(struct xla_error *);
    void *get_message;
    void (*discard)(struct xla_discard *);
    void *register_handler;
    void *(*get_stream)(struct xla_stream *);
    void *others[6];
    void *(*schedule)(struct xla_schedule *);
    void *(*count_threads)(struct xla_threads *);
};

struct xla_call {
    XLA_HEAD;
    const struct xla_api *api;
    void *ctx;
    int stage;
    struct xla_buffers args, rets;
    struct xla_attrs attrs;
};
