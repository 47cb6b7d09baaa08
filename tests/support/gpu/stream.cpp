// Calls an XLA handler with an interface that has a stream, by XLA's own declarations.
#include "xla/ffi/api/c_api.h"

extern "C" XLA_FFI_Handler *inner;
XLA_FFI_Handler *inner;

extern "C" XLA_FFI_Error *handle(XLA_FFI_CallFrame *frame)
{
    XLA_FFI_Api api = *frame->api;
    api.XLA_FFI_Stream_Get = [](XLA_FFI_Stream_Get_Args *query) -> XLA_FFI_Error * {
        query->stream = reinterpret_cast<void *>(STREAM);
        return nullptr;
    };
    XLA_FFI_CallFrame ours = *frame;
    ours.api = &api;
    return inner(&ours);
}
