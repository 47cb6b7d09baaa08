// What a kernel's text needs to be built for the host: CUDA's names, and a block's threads.
//
// A thread is a fibre that runs until it waits for its warp. They take turns upwards in one block
// and downwards in the next, so a missing barrier gives a wrong result. Shared memory begins each
// block as rubbish.
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define __device__
#define __global__ __attribute__((visibility("default")))
#define __forceinline__ inline
#define __launch_bounds__(threads)
#define __shared__ static __attribute__((section("shared_memory")))

static struct { unsigned x; } threadIdx, blockIdx;

// There is no promotion between these, as there is none in CUDA's.
template <typename T> static T min(T a, T b) { return a < b ? a : b; }
template <typename T> static T max(T a, T b) { return a < b ? b : a; }

static unsigned __float_as_uint(float a) { return __builtin_bit_cast(unsigned, a); }
static float __uint_as_float(unsigned a) { return __builtin_bit_cast(float, a); }
static double __longlong_as_double(long long a) { return __builtin_bit_cast(double, a); }
template <typename T> static T __ldg(const T *at) { return *at; }
static int __ffs(int a) { return __builtin_ffs(a); }

static unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned by)
{
    return ((unsigned long long)high << 32 | low) << min(by, 32u) >> 32;
}

static unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned by)
{
    return ((unsigned long long)high << 32 | low) >> min(by, 32u);
}

static unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by)
{
    return __funnelshift_lc(low, high, by % 32);
}

template <typename T> static T swapped(T *at, T next) { T old = *at; return *at = next, old; }
template <typename T> static T atomicOr(T *at, T bits) { return swapped(at, *at | bits); }
template <typename T> static T atomicAdd(T *at, T more) { return swapped(at, *at + more); }
template <typename T> static T atomicCAS(T *at, T old, T next) { return swapped(at, *at == old ? next : *at); }

namespace emulated {

constexpr int MOST_THREADS = 128, STACK_BYTES = 1 << 22;

// `swapcontext` makes a system call each time, so it only starts a fibre.
struct Fibre {
    void *place[5];
    bool has_begun, has_ended, vote, outcome;
    int line; // of the barrier that it waits at
};

static Fibre fibres[MOST_THREADS];
static void *scheduler[5];
static void (*body)(const void *);
static const void *argument;
static char *stacks;

__attribute__((noinline, noreturn)) static void jump(void **place) { __builtin_longjmp(place, 1); }

__attribute__((noinline)) static bool meet(int line, bool vote)
{
    fibres[threadIdx.x].line = line, fibres[threadIdx.x].vote = vote;
    if (!__builtin_setjmp(fibres[threadIdx.x].place))
        jump(scheduler);
    return fibres[threadIdx.x].outcome;
}

static void begin()
{
    body(argument);
    fibres[threadIdx.x].has_ended = true;
    jump(scheduler);
}

__attribute__((noinline)) static void resume(unsigned thread)
{
    static ucontext_t context;
    threadIdx.x = thread;
    if (__builtin_setjmp(scheduler))
        return;
    if (fibres[thread].has_begun)
        jump(fibres[thread].place);
    fibres[thread].has_begun = true;
    if (!context.uc_stack.ss_size)
        getcontext(&context);
    context.uc_stack = {stacks + size_t(thread) * STACK_BYTES, 0, STACK_BYTES};
    makecontext(&context, begin, 0);
    setcontext(&context);
}

// False if a warp's threads have not all ended, nor all come to one barrier.
static bool run_block(unsigned threads, bool downwards)
{
    memset(fibres, 0, sizeof fibres);
    for (bool is_over = false; !is_over;) {
        for (unsigned turn = 0; turn < threads; turn++)
            if (const unsigned i = downwards ? threads - 1 - turn : turn; !fibres[i].has_ended)
                resume(i);
        is_over = true;
        for (Fibre *warp = fibres; warp < fibres + threads; warp += 32) {
            bool outcome = false;
            for (Fibre *one = warp; one < warp + 32; one++) {
                if (one->has_ended != warp->has_ended || (!one->has_ended && one->line != warp->line))
                    return false;
                outcome |= one->vote;
            }
            for (Fibre *one = warp; one < warp + 32; one++)
                one->outcome = outcome;
            is_over &= warp->has_ended;
        }
    }
    return true;
}

extern "C" __attribute__((weak)) char __start_shared_memory[], __stop_shared_memory[];

template <typename Struct>
static bool run(void (*kernel)(Struct), unsigned blocks, unsigned threads, const void *given)
{
    static void (*chosen)(Struct);
    static unsigned launches;
    chosen = kernel, argument = given;
    body = [](const void *from) { chosen(*static_cast<const Struct *>(from)); };
    stacks = stacks ? stacks : (char *)malloc(size_t(MOST_THREADS) * STACK_BYTES);
    launches++;
    for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++) {
        for (char *byte = __start_shared_memory; byte < __stop_shared_memory; byte++)
            *byte = 0xA5;
        if (!run_block(threads, (launches + blockIdx.x) % 2))
            return false;
    }
    return true;
}

template <typename Struct> constexpr size_t size_of(void (*)(Struct)) { return sizeof(Struct); }

} // namespace emulated

#define __syncwarp() emulated::meet(__LINE__, false)
#define __any_sync(threads, vote) emulated::meet(__LINE__, vote)

// What driver.cpp looks for. It follows the kernel's text.
#define EMULATED_ENTRY                                                                             \
    extern "C" __global__ const size_t argument_bytes = emulated::size_of(kernel);                 \
    extern "C" __global__ bool run_grid(unsigned blocks, unsigned threads, const void *argument)   \
    {                                                                                              \
        return emulated::run(kernel, blocks, threads, argument);                                   \
    }
