// Runs CUDA C++ on the CPU. Each thread of a block is a fiber, and they take turns in a fixed order. Blocks run one
// after another, except in a cooperative launch, where each has a thread of the system's.
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include <utility>

#define __CUDA_ARCH__ 800
#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __maxnreg__(count)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __shared__ static __thread

struct dim3 {
    unsigned x, y, z;
};
static dim3 blockDim, gridDim;
static __thread dim3 threadIdx, blockIdx;

namespace cpu
{

enum { WARP = 32, STACK_BYTES = 1 << 17, FAILED = 719, ASSERTED = 710 };
enum state { READY, AT_BLOCK, AT_NAMED, AT_WARP, DONE };

struct fiber {
    ucontext_t context;
    state is;
    unsigned key; // A mask of lanes, or a barrier's number.
    unsigned long long given, seen[WARP];
    unsigned met, votes;
};

struct block {
    dim3 index;
    void (*kernel)(void **);
    void **arguments;
    fiber *fibers;
    unsigned count, current;
    int status;
    ucontext_t scheduler;
};

static __thread block *here;
alignas(1024) static __thread unsigned char dynamic_shared[227 * 1024];
static unsigned grid_workspace[2];

static fiber &wait(state is, unsigned key = 0, unsigned long long given = 0)
{
    fiber &self = here->fibers[here->current];
    self.is = is, self.key = key, self.given = given;
    swapcontext(&self.context, &here->scheduler);
    return self;
}

static void start()
{
    here->kernel(here->arguments);
    wait(DONE);
}

// Releases those of `count` fibers that `mask` names, if all that are left of them wait as `one` does.
static bool meet(fiber *group, unsigned count, unsigned mask, const fiber &one)
{
    auto takes_part = [&](unsigned i) { return (mask >> i % WARP & 1) && group[i].is != DONE; };
    unsigned met = 0, votes = 0, lanes = 0;
    unsigned long long given[WARP] = {};
    for (unsigned i = 0; i < count; i++) {
        if (!takes_part(i))
            continue;
        if (group[i].is != one.is || group[i].key != one.key)
            return false;
        met++, votes += group[i].given != 0, lanes |= 1u << i % WARP, given[i % WARP] = group[i].given;
    }
    const bool is_warp = one.is == AT_WARP;
    for (unsigned i = 0; i < count; i++) {
        if (takes_part(i)) {
            group[i].is = READY, group[i].met = is_warp ? lanes : met, group[i].votes = votes;
            memcpy(group[i].seen, given, sizeof given);
        }
    }
    return met;
}

static bool release(block &b, unsigned rank)
{
    const fiber one = {{}, b.fibers[rank].is, b.fibers[rank].key};
    const unsigned size = one.is == AT_WARP    ? WARP
                          : one.is == AT_NAMED ? 4 * WARP
                                               : b.count,
                   first = rank / size * size;
    return meet(b.fibers + first, b.count - first < size ? b.count - first : size, one.is == AT_WARP ? one.key : ~0u,
                one);
}

static void *run_block(void *data)
{
    block &b = *(here = (block *)data);
    char *stacks = (char *)malloc((size_t)b.count * STACK_BYTES);
    b.fibers = (fiber *)calloc(b.count, sizeof(fiber));
    blockIdx = b.index;
    memset(dynamic_shared, 0xA5, sizeof dynamic_shared);
    for (unsigned i = 0; i < b.count; i++) {
        getcontext(&b.fibers[i].context);
        b.fibers[i].context.uc_stack = {stacks + (size_t)i * STACK_BYTES, 0, STACK_BYTES};
        makecontext(&b.fibers[i].context, start, 0);
    }
    for (bool moved = true; moved && !b.status;) {
        moved = false;
        for (unsigned i = 0; i < b.count && !b.status; i++) {
            if (b.fibers[i].is != READY)
                continue;
            threadIdx = {i % blockDim.x, i / blockDim.x % blockDim.y, i / blockDim.x / blockDim.y};
            b.current = i, moved = true;
            swapcontext(&b.scheduler, &b.fibers[i].context);
        }
        for (unsigned i = 0; i < b.count; i++)
            moved |= b.fibers[i].is != READY && b.fibers[i].is != DONE && release(b, i);
    }
    for (unsigned i = 0; i < b.count; i++)
        b.status = b.status || b.fibers[i].is == DONE ? b.status : FAILED; // A deadlock.
    free(b.fibers);
    free(stacks);
    return nullptr;
}

static int launch(void (*kernel)(void **), const unsigned *grid, const unsigned *size, bool together, void **arguments)
{
    gridDim = {grid[0], grid[1], grid[2]}, blockDim = {size[0], size[1], size[2]};
    const unsigned count = grid[0] * grid[1] * grid[2];
    block *blocks = (block *)calloc(count, sizeof(block));
    pthread_t *threads = (pthread_t *)calloc(count, sizeof(pthread_t));
    int status = 0;
    for (unsigned i = 0; i < count; i++) {
        const dim3 index = {i % grid[0], i / grid[0] % grid[1], i / grid[0] / grid[1]};
        blocks[i] = {index, kernel, arguments, nullptr, size[0] * size[1] * size[2]};
        together ? (void)pthread_create(&threads[i], nullptr, run_block, &blocks[i]) : (void)run_block(&blocks[i]);
    }
    for (unsigned i = 0; i < count; i++) {
        if (together)
            pthread_join(threads[i], nullptr);
        status = status ? status : blocks[i].status;
    }
    free(blocks);
    free(threads);
    return status;
}

template <class... P, size_t... i> void call(void (*kernel)(P...), void **arguments, std::index_sequence<i...>)
{
    kernel(*(P *)arguments[i]...);
}

template <class... P> void call(void (*kernel)(P...), void **arguments)
{
    call(kernel, arguments, std::index_sequence_for<P...>{});
}

template <class To, class From> To bits(From from)
{
    To to = {};
    memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
    return to;
}

template <class T> T from_lane(unsigned mask, T value, unsigned source)
{
    return bits<T>(wait(AT_WARP, mask, bits<unsigned long long>(value)).seen[source]);
}

static unsigned lane()
{
    return here->current % WARP;
}

template <class F> unsigned fold(unsigned mask, unsigned value, unsigned result, F with)
{
    const fiber &self = wait(AT_WARP, mask, value);
    for (unsigned i = 0; i < WARP; i++)
        result = self.met >> i & 1 ? with(result, (unsigned)self.seen[i], i) : result;
    return result;
}

// As in PTX: it saturates, and a NaN gives 0 only from 32 bits to 32.
template <class To, class From> To truncate(From x)
{
    const To top = (To)1 << (8 * sizeof(To) - 1), lowest = top < 0 ? top : 0, highest = ~lowest;
    if (x != x)
        return sizeof(To) == 4 && sizeof(From) == 4 ? 0 : top;
    return x <= (From)lowest ? lowest : x >= (From)highest ? highest : (To)x;
}

static float toward_zero(long double x)
{
    const float nearest = (float)x;
    return fabsl(nearest) > fabsl(x) ? nextafterf(nearest, 0) : nearest;
}

static double from_half(unsigned short x)
{
    return bits<_Float16>(x);
}

static unsigned short to_half(double x)
{
    return bits<unsigned short>((_Float16)x);
}

static double from_bfloat(unsigned x)
{
    return bits<float>(x << 16);
}

static unsigned to_bfloat(double x)
{
    const int scale = 7 - (x && isfinite(x) && ilogb(x) > -126 ? ilogb(x) : -126);
    return x != x ? 0x7FFF : bits<unsigned>((float)ldexp(rint(ldexp(x, scale)), -scale)) >> 16;
}

// The exact sum, or a neighbour of it that rounds like it to a narrower type.
static double sum_to_odd(double a, double b)
{
    const double sum = a + b, part = sum - a, error = (a - (sum - part)) + (b - part);
    return isfinite(sum) && error && !(bits<unsigned>(sum) & 1) ? nextafter(sum, error * INFINITY) : sum;
}

template <class T> T greater(T a, T b)
{
    return a == b ? (signbit(a) ? b : a) : a > b || b != b ? a : b;
}

// Lets the other threads in, and replaces `*at` by what `change` makes of it.
template <class T, class F> T update(T *at, F change)
{
    wait(READY);
    T old = *at, next;
    do
        next = change(old);
    while (!__atomic_compare_exchange(at, &old, &next, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
    return old;
}

[[noreturn]] static void stop(int status)
{
    here->status = status;
    wait(DONE);
    abort();
}

} // namespace cpu

// What the stand-in for the driver calls.
#define CPU_KERNEL(name) \
    extern "C" int launch_##name(const unsigned *grid, const unsigned *block, bool together, void **arguments) \
    { \
        return cpu::launch([](void **given) { cpu::call(tirx::name, given); }, grid, block, together, arguments); \
    }

// clang-format off
#define __syncthreads() (void)cpu::wait(cpu::AT_BLOCK)
#define __syncwarp() (void)cpu::wait(cpu::AT_WARP, ~0u)
#define __threadfence() __atomic_thread_fence(__ATOMIC_SEQ_CST)
#define __nanosleep(time) (void)sched_yield()
#define __trap() cpu::stop(cpu::FAILED)
#define __assertfail(text, file, line, function, size) \
    (fprintf(stderr, "%s:%d: %s: Assertion `%s` failed.\n", file, line, function, text), cpu::stop(cpu::ASSERTED))
inline int __syncthreads_or(int holds) { return cpu::wait(cpu::AT_BLOCK, 0, holds).votes; }
inline int __syncthreads_and(int holds) { const auto &self = cpu::wait(cpu::AT_BLOCK, 0, holds); return self.votes == self.met; }
inline unsigned __ballot_sync(unsigned mask, int holds) { return cpu::fold(mask, holds, 0, [](auto all, auto x, auto i) { return all | (unsigned)!!x << i; }); }
inline int __any_sync(unsigned mask, int holds) { return __ballot_sync(mask, holds); }
inline unsigned __reduce_add_sync(unsigned mask, unsigned value) { return cpu::fold(mask, value, 0, [](auto all, auto x, auto) { return all + x; }); }
inline unsigned __reduce_min_sync(unsigned mask, unsigned value) { return cpu::fold(mask, value, ~0u, [](auto all, auto x, auto) { return x < all ? x : all; }); }

#define CPU_SHUFFLE(name, source) \
    template <class T> T name(unsigned mask, T value, int operand, int width = cpu::WARP) { \
        static_assert(sizeof(T) >= 4, "CUDA shuffles nothing narrower"); \
        const int lane = cpu::lane(), by = operand & 31, first = lane & -width, wanted = source; \
        return cpu::from_lane(mask, value, wanted < 0 || wanted >= first + width ? lane : wanted); \
    }
CPU_SHUFFLE(__shfl_sync, first | (by & (width - 1)))
CPU_SHUFFLE(__shfl_up_sync, lane - by < first ? -1 : lane - by)
CPU_SHUFFLE(__shfl_down_sync, lane + by)
CPU_SHUFFLE(__shfl_xor_sync, lane ^ by)

#define CPU_ADD(T) inline T atomicAdd(T *at, T value) { return cpu::update(at, [=](T old) { return old + value; }); }
#define CPU_CAS(T) inline T atomicCAS(T *at, T expected, T value) { return cpu::update(at, [=](T old) { return old == expected ? value : old; }); }
#define CPU_EXTREMES(T) inline T min(T a, T b) { return a < b ? a : b; } inline T max(T a, T b) { return a > b ? a : b; }
CPU_ADD(int) CPU_ADD(unsigned) CPU_ADD(unsigned long long) CPU_ADD(float) CPU_ADD(double)
CPU_CAS(int) CPU_CAS(unsigned) CPU_CAS(unsigned long long) CPU_CAS(unsigned short)
CPU_EXTREMES(int) CPU_EXTREMES(unsigned) CPU_EXTREMES(long long) CPU_EXTREMES(unsigned long long)

#define CPU_FUNCTION(Result, name, Operand, value) inline Result name(Operand x) { return value; }
CPU_FUNCTION(unsigned, __float_as_uint, float, cpu::bits<unsigned>(x))
CPU_FUNCTION(float, __uint_as_float, unsigned, cpu::bits<float>(x))
CPU_FUNCTION(long long, __double_as_longlong, double, cpu::bits<long long>(x))
CPU_FUNCTION(double, __longlong_as_double, long long, cpu::bits<double>(x))
CPU_FUNCTION(float, __double2float_rz, double, cpu::toward_zero(x))
CPU_FUNCTION(float, __ll2float_rz, long long, cpu::toward_zero(x))
CPU_FUNCTION(float, __ull2float_rz, unsigned long long, cpu::toward_zero(x))
CPU_FUNCTION(int, __popc, unsigned, __builtin_popcount(x))
CPU_FUNCTION(int, __popcll, unsigned long long, __builtin_popcountll(x))
CPU_FUNCTION(int, __clz, int, x ? __builtin_clz(x) : 32)
CPU_FUNCTION(int, __clzll, long long, x ? __builtin_clzll(x) : 64)
CPU_FUNCTION(int, __ffs, int, __builtin_ffs(x))
CPU_FUNCTION(int, __ffsll, long long, __builtin_ffsll(x))
inline float __fadd_rn(float a, float b) { return a + b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline double __dmul_rn(double a, double b) { return a * b; }
inline float __fdividef(float a, float b) { return a / b; }

// CUDA's own versions of these are approximate. Here they are the interpreter's, so that all else must match exactly.
namespace tirx {
#define CPU_MATH(name) template <class... T> float name##f(T... x) { return (float)name((double)x...); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float __frsqrt_rn(float x) { return (float)rsqrt(x); }
inline double fmax(double a, double b) { return cpu::greater(a, b); }
inline double fmin(double a, double b) { return -cpu::greater(-a, -b); }
CPU_MATH(acos) CPU_MATH(acosh) CPU_MATH(asin) CPU_MATH(asinh) CPU_MATH(atan) CPU_MATH(atan2) CPU_MATH(atanh)
CPU_MATH(cos) CPU_MATH(cosh) CPU_MATH(erf) CPU_MATH(exp) CPU_MATH(exp10) CPU_MATH(exp2) CPU_MATH(fmax) CPU_MATH(fmin)
CPU_MATH(hypot) CPU_MATH(log) CPU_MATH(log10) CPU_MATH(log1p) CPU_MATH(log2) CPU_MATH(pow) CPU_MATH(rsqrt)
CPU_MATH(sin) CPU_MATH(sinh) CPU_MATH(tan) CPU_MATH(tanh)
}
// clang-format on
