// The executor of `cuda` and `cuda-emulated`. It turns every launch into a block kernel, so the two
// differ only in their Runtime, which has
//   allocate(count, element_size), release(address)
//   write(to, from, bytes), read(from, to, bytes), wait()
//   borrow_stream(handle), return_stream()
//   launch(blocks, block_kernel)
//   record(launches), has_recording(), play(), forget_recording()
#pragma once

#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "kernels/gpu/block.hpp"

namespace bumpfit {
namespace gpu_kernels {

template <class Item>
struct ForEach {
  static constexpr int kThreads = 128;
  Item item;
  std::size_t count;

  template <class Block>
  BUMPFIT_DEVICE void operator()(Block& block) const {
    block.each([&](int lane) {
      const std::size_t i = block.index() * kThreads + lane;
      if (i < count) item(i);
    });
  }
};

/// One block runs several small kernels, with a barrier where a launch would have been.
template <class Item>
struct InTurn {
  static constexpr int kThreads = 256;
  static constexpr std::size_t kMost = 12;
  std::array<Item, kMost> items;
  std::array<std::size_t, kMost> counts;

  template <class Block>
  BUMPFIT_DEVICE void operator()(Block& block) const {
    for (std::size_t k = 0; k < kMost && counts[k] > 0; ++k) {
      block.each([&](int lane) {
        for (std::size_t i = lane; i < counts[k]; i += kThreads) items[k](i);
      });
      block.sync();
    }
  }
};

template <class T>
struct Fill {
  T value;
  View<T> output;

  BUMPFIT_INLINE void operator()(std::size_t i) const { output.set(i, value); }
};

template <class Item>
struct Splat {
  Item item;
  View<std::int64_t> canvas;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    item(i, [&](std::size_t k, std::int64_t amount) {
      if (amount != 0) add_atomically(canvas.atomic(k), amount);
    });
  }
};

inline constexpr int kSumThreads = 256;

/// This is room for one block's sum, of any type.
using Partial = std::array<double, 18>;

template <class Total>
struct Partials {
  static_assert(sizeof(Total) <= sizeof(Partial));
  View<Partial> partials;

  BUMPFIT_INLINE void operator()(std::size_t i, const Total& sum) const {
    Partial partial{};
    std::memcpy(partial.data(), &sum, sizeof sum);
    partials.set(i, partial);
  }
  BUMPFIT_INLINE Total operator()(std::size_t i) const {
    const Partial partial = partials[i];
    Total sum{};
    std::memcpy(static_cast<void*>(&sum), partial.data(), sizeof sum);
    return sum;
  }
};

/// Each block sums its share of the items into a partial sum, but a lone block stores the total.
template <class Total, class Item>
struct Sum {
  static constexpr int kThreads = kSumThreads;
  Item item;
  std::size_t count, blocks;
  Partials<Total> partials;
  View<Total> total;

  template <class Block>
  BUMPFIT_DEVICE void operator()(Block& block) const {
    const auto sums = block.map([&](int lane) {
      Total sum{};
      for (std::size_t i = block.index() * kThreads + lane; i < count; i += blocks * kThreads) {
        sum += item(i);
      }
      return sum;
    });
    with_block_sum(block, sums, [&](const Total& sum) {
      blocks == 1 ? total.set(0, sum) : partials(block.index(), sum);
    });
  }
};

}  // namespace gpu_kernels

/// Has the members of HostExecutor, with their meanings, and launch().
template <class Runtime>
class GpuExecutor {
  struct Release {
    Runtime* runtime;
    void operator()(void* address) const { runtime->release(address); }
  };

 public:
  static constexpr std::size_t kWavefrontPairs = std::size_t{1} << 21;
  static constexpr bool kIsHost = false;

  /// A buffer must not outlive its executor.
  template <class T>
  class Buffer {
   public:
    Buffer() = default;
    Buffer(Runtime& runtime, std::size_t size)
        : address_(size > 0 ? runtime.allocate(size, sizeof(T)) : nullptr, {&runtime}),
          size_(size) {}
    View<T> view() { return {static_cast<T*>(address_.get()), size_}; }

   private:
    std::unique_ptr<void, Release> address_;
    std::size_t size_ = 0;
  };

  template <class T>
  Buffer<T> allocate(std::size_t size) {
    return {runtime_, size};
  }

  template <class T>
  void write(View<T> to, const T* from) {
    if (to.size() > 0) runtime_.write(to.data(), from, to.size() * sizeof(T));
  }

  template <class T>
  void read(In<T> from, T* to) {
    if (from.size() > 0) runtime_.read(from.data(), to, from.size() * sizeof(T));
  }

  void wait() { runtime_.wait(); }

  void borrow_stream(std::uintptr_t stream) { runtime_.borrow_stream(stream); }
  void return_stream() noexcept { runtime_.return_stream(); }

  /// Runs a block kernel; see block.hpp.
  template <class Kernel>
  void launch(std::size_t blocks, const Kernel& kernel) {
    static_assert(std::is_trivially_copyable_v<Kernel> && sizeof(Kernel) <= 4096);
    static_assert(Kernel::kThreads % kWarpSize == 0 && Kernel::kThreads <= 1024);
    if (blocks > 0) runtime_.launch(blocks, kernel);
  }

  template <class Kernel>
  void for_each(std::size_t count, const Kernel& kernel) {
    using ForEach = gpu_kernels::ForEach<Kernel>;
    launch(divide_up(count, ForEach::kThreads), ForEach{kernel, count});
  }

  template <class Kernel>
  void for_each_in_turn(const std::vector<Kernel>& kernels) {
    using InTurn = gpu_kernels::InTurn<Kernel>;
    InTurn small{};
    std::size_t held = 0;
    for (const Kernel& kernel : kernels) {
      const bool is_small = kernel.count() <= kMostItemsOfOneBlock;
      if (held > 0 && (!is_small || held == InTurn::kMost)) {
        launch(1, std::exchange(small, {}));
        held = 0;
      }
      if (!is_small) {
        for_each(kernel.count(), kernel);
      } else if (kernel.count() > 0) {
        small.items[held] = kernel;
        small.counts[held++] = kernel.count();
      }
    }
    if (held > 0) launch(1, small);
  }

  template <class T>
  void fill(View<T> to, const T& value) {
    for_each(to.size(), gpu_kernels::Fill<T>{value, to});
  }

  template <class Kernel>
  void scatter(std::size_t count, const Kernel& kernel) {
    for_each(count, kernel);
  }

  template <class Kernel>
  void splat(std::size_t count, const Kernel& kernel, View<std::int64_t> canvas) {
    for_each(count, gpu_kernels::Splat<Kernel>{kernel, canvas});
  }

  template <class Total, class Kernel>
  void sum(std::size_t count, const Kernel& kernel, View<Total> total) {
    using namespace gpu_kernels;
    const auto blocks = clamped<std::size_t>(divide_up(count, kSumThreads), 1, kSumBlocks);
    // A small sum needs no second launch. A large total means heavy items, which need more blocks.
    const bool is_small =
        blocks == 1 || (count <= kMostItemsOfOneBlock && sizeof(Total) == sizeof(double));
    const Partials<Total> partials{partials_.view()};
    launch(is_small ? 1 : blocks,
           Sum<Total, Kernel>{kernel, count, is_small ? 1 : blocks, partials, total});
    if (!is_small) launch(1, Sum<Total, Partials<Total>>{partials, blocks, 1, partials, total});
  }

  template <class Launches>
  void replay(int count, const Launches& launches) {
    if (may_record_ && !runtime_.has_recording()) runtime_.record(launches);
    for (int i = 0; i < count; ++i) may_record_ ? runtime_.play() : launches();
  }

  void forget_recording() { runtime_.forget_recording(); }
  void forbid_recording() { may_record_ = false; }

 private:
  static constexpr std::size_t kSumBlocks = 1024;
  /// One block takes this many light items in about the time that a further launch would.
  static constexpr std::size_t kMostItemsOfOneBlock = 2048;

  Runtime runtime_;
  bool may_record_ = true;
  Buffer<gpu_kernels::Partial> partials_{runtime_, kSumBlocks};
};

}  // namespace bumpfit
