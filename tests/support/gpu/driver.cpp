// Stands in for libcuda.so.1, under the real cuda-bindings. Its kernels are built for the host.
//
// It is as strict as a GPU, or more. Memory begins as rubbish and ends at a page that faults. A
// call needs a current context, and a stream does nothing until someone waits for it.
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

enum { OK = 0, INVALID = 1, NO_MEMORY = 2, UNSTARTED = 3, NO_DEVICE = 100, BAD_IMAGE = 200,
       NO_CONTEXT = 201, BAD_HANDLE = 400, NOT_FOUND = 500, NOT_READY = 600, FAILED = 719,
       CAPTURING = 900 };

// Tests set the first row and read the second. __init__.py declares it too.
extern "C" struct Machine {
    int64_t gpus, version, capability, memory, is_capturing, skips_kernels;
    int64_t started, used, launches, waits, copied, last_stream, last_gpu;
} machine;
Machine machine;

using Work = std::function<bool()>;
struct Stream { intptr_t context; std::vector<Work> queue; bool was_asked; };
struct Block { intptr_t context; size_t size; char *pages; size_t mapped; };
struct Kernel { bool (*run)(unsigned, unsigned, const void *); size_t bytes; intptr_t context; };

static thread_local std::vector<intptr_t> contexts; // a context is its GPU's number plus one
static std::map<char *, Block> blocks;
static std::set<Stream *> streams;
static std::vector<Work> graph;
static pid_t owner;

#define NEEDS_START if (getpid() != owner) return UNSTARTED
#define NEEDS_CONTEXT NEEDS_START; if (contexts.empty()) return NO_CONTEXT
#define WAITS NEEDS_CONTEXT; if (machine.is_capturing) return CAPTURING; machine.waits++

static int drain(Stream *stream)
{
    bool is_well = true;
    for (Work &work : stream->queue)
        is_well &= work();
    stream->queue.clear(), stream->was_asked = false;
    return is_well ? OK : FAILED;
}

static int copy(void *to, const void *from, size_t size, char *device, Stream *stream)
{
    WAITS;
    auto after = blocks.upper_bound(device);
    if (after == blocks.begin() || device + size > (--after)->first + after->second.size)
        return INVALID;
    if (!streams.count(stream) || after->second.context != contexts.back())
        return BAD_HANDLE;
    machine.copied += size;
    stream->queue.push_back([=] { return memcpy(to, from, size); });
    return OK;
}

extern "C" {

int cuDriverGetVersion(int *version) { return *version = machine.version, OK; }

int cuInit(unsigned)
{
    if (!machine.gpus)
        return NO_DEVICE;
    machine.started = 1, owner = owner ? owner : getpid();
    NEEDS_START;
    return OK;
}

int cuDeviceGetCount(int *count) { NEEDS_START; return *count = machine.gpus, OK; }
int cuDeviceGet(int *device, int index) { NEEDS_START; return *device = index, OK; }
int cuDeviceGetName(char *name, int size, int) { return snprintf(name, size, "Emulated GPU"), OK; }
int cuDeviceTotalMem(size_t *size, int) { return *size = machine.memory, OK; }

int cuDeviceGetAttribute(int *value, int which, int)
{
    *value = which == 75 ? machine.capability / 10 : machine.capability % 10;
    return which == 75 || which == 76 ? OK : INVALID;
}

int cuDevicePrimaryCtxRetain(intptr_t *context, int device) { return *context = device + 1, OK; }
int cuCtxPushCurrent(intptr_t context) { NEEDS_START; return contexts.push_back(context), OK; }

int cuCtxPopCurrent(intptr_t *context)
{
    NEEDS_CONTEXT;
    return *context = contexts.back(), contexts.pop_back(), OK;
}

int cuCtxSynchronize()
{
    WAITS;
    int status = OK;
    for (Stream *stream : streams)
        status |= stream->context == contexts.back() ? drain(stream) : OK;
    return status;
}

int cuMemGetInfo(size_t *left, size_t *all)
{
    NEEDS_CONTEXT;
    return *left = machine.memory - machine.used, *all = machine.memory, OK;
}

int cuMemAlloc(char **address, size_t size)
{
    WAITS;
    if (!size)
        return INVALID;
    if (machine.used + (int64_t)size > machine.memory)
        return NO_MEMORY;
    const size_t page = getpagesize(), room = (size + 15) / 16 * 16;
    const size_t mapped = (room / page + 2) * page;
    char *pages = (char *)mmap(0, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    mprotect(pages + mapped - page, page, PROT_NONE);
    *address = (char *)memset(pages + mapped - page - room, 0xA5, room);
    blocks[*address] = {contexts.back(), size, pages, mapped};
    return machine.used += size, OK;
}

// Work that is still queued for it will fault.
int cuMemFree(char *address)
{
    WAITS;
    const auto found = blocks.find(address);
    if (found == blocks.end())
        return INVALID;
    mmap(found->second.pages, found->second.mapped, PROT_NONE, MAP_PRIVATE | MAP_ANON | MAP_FIXED, -1, 0);
    return machine.used -= found->second.size, blocks.erase(found), OK;
}

int cuMemcpyHtoDAsync(char *to, void *from, size_t size, Stream *s) { return copy(to, from, size, to, s); }
int cuMemcpyDtoHAsync(void *to, char *from, size_t size, Stream *s) { return copy(to, from, size, from, s); }

int cuStreamCreate(Stream **stream, unsigned)
{
    NEEDS_CONTEXT;
    return streams.insert(*stream = new Stream{contexts.back()}), OK;
}

int cuStreamDestroy(Stream *stream) { NEEDS_CONTEXT; return streams.erase(stream), delete stream, OK; }
int cuStreamSynchronize(Stream *stream) { WAITS; return streams.count(stream) ? drain(stream) : BAD_HANDLE; }

// Its work is done at the second asking.
int cuStreamQuery(Stream *stream)
{
    WAITS;
    if (stream->queue.empty() || stream->was_asked)
        return drain(stream);
    return stream->was_asked = true, NOT_READY;
}

// An image is the path of a library.
int cuLibraryLoadData(void **library, const char *image, void *, void *, unsigned, void *, void *, unsigned)
{
    NEEDS_START;
    return (*library = dlopen(image, RTLD_NOW)) ? OK : BAD_IMAGE;
}

int cuLibraryGetKernel(Kernel **kernel, void *library, const char *name)
{
    if (!dlsym(library, name))
        return NOT_FOUND;
    const auto run = (decltype(Kernel::run))dlsym(library, "run_grid");
    return *kernel = new Kernel{run, *(size_t *)dlsym(library, "argument_bytes"), 0}, OK;
}

int cuKernelGetFunction(Kernel **function, Kernel *kernel)
{
    NEEDS_CONTEXT;
    return *function = new Kernel{kernel->run, kernel->bytes, contexts.back()}, OK;
}

// Any other stream is a library's, whose arrays are the host's. So its work is done at once.
int cuLaunchKernel(Kernel *kernel, unsigned grid, unsigned, unsigned, unsigned threads, unsigned,
                   unsigned, unsigned, Stream *stream, char **arguments, void **)
{
    NEEDS_START;
    if (kernel->context && (contexts.empty() || kernel->context != contexts.back()))
        return BAD_HANDLE;
    if (!grid || kernel->bytes > 4096)
        return INVALID;
    machine.launches++, machine.last_stream = (intptr_t)stream, machine.last_gpu = kernel->context - 1;
    if (machine.skips_kernels)
        return OK;
    const std::vector<char> argument(*arguments, *arguments + kernel->bytes);
    const Work work = [=] { return kernel->run(grid, threads, argument.data()); };
    if (machine.is_capturing)
        return graph.push_back(work), OK;
    if (streams.count(stream))
        return stream->queue.push_back(work), OK;
    return work() ? OK : FAILED;
}

void forget_graph() { graph.clear(); }

void replay_graph()
{
    for (Work &work : graph)
        work();
}

int cuGetProcAddress_v2(const char *name, void **function, int, uint64_t, void *)
{
    Dl_info self;
    dladdr(&machine, &self);
    return *function = dlsym(dlopen(self.dli_fname, RTLD_NOW), name), OK;
}
}
