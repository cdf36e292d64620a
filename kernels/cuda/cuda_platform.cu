// The only file that nvcc compiles: the GPU's form of a block, and every kernel instantiated on it.
#include <cuda/atomic>

#include "kernels/cuda/cuda_stream.hpp"
#include "kernels/gpu/block_engine.hpp"
#include "kernels/gpu/gpu_executor.hpp"
#include "kernels/platform_on.hpp"

namespace bumpfit {
namespace {

/// A lane's own value, in its registers.
template <class T>
struct Register {
  T value;

  BUMPFIT_DEVICE T& operator[](int) { return value; }
  BUMPFIT_DEVICE const T& operator[](int) const { return value; }
};

/// See kernels/gpu/thread_block.hpp.
template <int kLaneCount>
struct CudaBlock {
  static constexpr int kThreads = kLaneCount;
  static constexpr unsigned kWholeWarp = ~0U;

  BUMPFIT_DEVICE std::size_t index() const { return blockIdx.x; }

  BUMPFIT_DEVICE int lane() const {
    __builtin_assume(threadIdx.x < kThreads);
    return static_cast<int>(threadIdx.x);
  }

  template <class Work>
  BUMPFIT_DEVICE void each(const Work& work) const {
    work(lane());
  }

  template <class Work>
  BUMPFIT_DEVICE auto map(const Work& work) const {
    return Register<decltype(work(0))>{work(lane())};
  }

  BUMPFIT_DEVICE void sync() const { __syncthreads(); }

  /// The barrier extends one lane's fence to the others, as in a grid's barrier.
  template <class Announce>
  BUMPFIT_DEVICE void publish(const Announce& announce) const {
    sync();
    if (lane() != 0) return;
    __threadfence();
    announce();
  }

  BUMPFIT_DEVICE void await(View<Index> counter, Index count) const {
    // Without a pause the waiting blocks would keep the others from the counter.
    constexpr unsigned kPauseNanoseconds = 40;
    if (count == 0) return;
    if (lane() == 0) {
      const cuda::atomic_ref<Index, cuda::thread_scope_device> published(*counter.atomic(0));
      while (published.load(cuda::memory_order_relaxed) < count) __nanosleep(kPauseNanoseconds);
      __threadfence();
    }
    sync();
  }

  /// It is declared as raw bytes, since shared memory allows no constructor.
  template <class Array>
  BUMPFIT_DEVICE View<typename Array::Element> shared() const {
    using Element = typename Array::Element;
    alignas(Element) __shared__ unsigned char bytes[Array::kSize * sizeof(Element)];
    return {reinterpret_cast<Element*>(bytes), Array::kSize};
  }

  template <class T>
  BUMPFIT_DEVICE Register<T> shuffle_xor(Register<T> own, int mask) const {
    static_assert(sizeof(T) % sizeof(unsigned) == 0);
    unsigned words[sizeof(T) / sizeof(unsigned)];
    std::memcpy(words, &own.value, sizeof(T));
    for (unsigned& word : words) word = __shfl_xor_sync(kWholeWarp, word, mask);
    std::memcpy(static_cast<void*>(&own.value), words, sizeof(T));
    return own;
  }

  BUMPFIT_DEVICE Register<unsigned> ballot(Register<bool> flag) const {
    return {__ballot_sync(kWholeWarp, flag.value)};
  }
};

/// Four small blocks on a multiprocessor leave each lane 128 registers. Left to aim for more, the
/// compiler spills. The large blocks are few, and may take what they need.
template <class Kernel>
constexpr int kBlocksAtOnce = Kernel::kThreads <= 128 ? 4 : 1;
/// An item that splats may follow a whole ray there and back, in double.
template <class Item>
constexpr int kBlocksAtOnce<gpu_kernels::ForEach<gpu_kernels::Splat<Item>>> = 2;

template <class Kernel>
__global__ void __launch_bounds__(Kernel::kThreads, kBlocksAtOnce<Kernel>)
    run_block(const __grid_constant__ Kernel kernel) {
  CudaBlock<Kernel::kThreads> block;
  kernel(block);
}

struct CudaRuntime : CudaStream {
  template <class Kernel>
  void launch(std::size_t blocks, const Kernel& kernel) {
    launch_function(reinterpret_cast<const void*>(&run_block<Kernel>), blocks, Kernel::kThreads,
                    &kernel);
  }
};

using CudaExecutor = GpuExecutor<CudaRuntime>;

}  // namespace

Platform cuda_platform() {
  Platform platform = platform_on<CudaExecutor, BlockEngine<CudaExecutor>>(describe_gpu);
  platform.free_bytes = free_gpu_bytes;
  return platform;
}

}  // namespace bumpfit
