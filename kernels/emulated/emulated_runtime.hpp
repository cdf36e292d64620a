// Runs block kernels on the host, and tries to make them fail.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "core/base/random.hpp"
#include "kernels/emulated/shadow_memory.hpp"
#include "kernels/gpu/gpu_executor.hpp"

namespace bumpfit {

/// What the emulated runtimes of this thread have been asked for. On a GPU each of these costs
/// time.
struct RuntimeCounts {
  std::size_t launches = 0;  ///< Those of a replayed recording count each time.
  std::size_t waits = 0;     ///< Within a launch, blocks wait this often for all before them.
  std::size_t allocations = 0;
  std::size_t round_trips = 0;  ///< The host waits for a copy in either direction.
  std::size_t recordings = 0;
  std::size_t allocated_bytes = 0;
  std::size_t accesses = 0;  ///< These are the kernels' reads and writes, which measure their work.
};
RuntimeCounts& runtime_counts();

/// Blocks and lanes run in shuffled order on ShadowMemory. CUDA's limits on a launch hold, and a
/// recording replays the kernels' values as they were. A broken rule throws KernelFault.
class EmulatedRuntime {
 public:
  void* allocate(std::size_t count, std::size_t element_size);
  void release(void* address) { memory_.release(address); }
  void write(void* to, const void* from, std::size_t bytes);
  void read(const void* from, void* to, std::size_t bytes);
  void wait() const { refuse_while_recording("a wait"); }
  void borrow_stream(std::uintptr_t) const { refuse_while_recording("a change of stream"); }
  void return_stream() noexcept {}

  template <class Kernel>
  void launch(std::size_t blocks, const Kernel& kernel) {
    submit({blocks, [this, kernel](std::size_t index) {
              Block<Kernel::kThreads> block(*this, index);
              kernel(block);
            }});
  }

  void record(const std::function<void()>& launches);
  [[nodiscard]] bool has_recording() const { return recording_.has_value(); }
  void play();
  void forget_recording() { recording_.reset(); }

 private:
  template <int kLaneCount>
  class Block;

  struct Launch {
    std::size_t blocks;
    std::function<void(std::size_t)> run_block;
  };

  void submit(Launch launch);
  void run(const Launch& launch);
  void* shared(const void* name, std::size_t count, std::size_t element_size);
  void refuse_while_recording(const char* what) const;

  ShadowMemory memory_;
  Random random_{0};
  std::map<const void*, void*> all_shared_;
  std::map<const void*, void*> shared_;  ///< These belong to the running launch.
  std::size_t shared_bytes_ = 0;
  std::optional<std::vector<Launch>> recording_;
  bool is_recording_ = false;
};

/// See kernels/gpu/thread_block.hpp.
template <int kLaneCount>
class EmulatedRuntime::Block {
 public:
  static constexpr int kThreads = kLaneCount;
  template <class T>
  using Values = std::array<T, kThreads>;

  Block(EmulatedRuntime& runtime, std::size_t index) : runtime_(runtime), index_(index) {}

  [[nodiscard]] std::size_t index() const { return index_; }

  template <class Work>
  void each(const Work& work) {
    refuse_inside_a_lane();
    is_inside_a_lane_ = true;
    // A stride that shares no factor with the count visits every lane.
    constexpr std::array<int, 4> kStrides = {1, 37, 101, kThreads - 1};
    const std::size_t draw = runtime_.random_.below(kStrides.size() * kThreads);
    const int stride = kStrides[draw % kStrides.size()];
    auto lane = static_cast<int>(draw / kStrides.size());
    for (int i = 0; i < kThreads; ++i, lane = (lane + stride) % kThreads) {
      runtime_.memory_.enter_lane(lane);
      work(lane);
    }
    runtime_.memory_.enter_lane(ShadowMemory::kAllLanes);
    is_inside_a_lane_ = false;
  }

  template <class Work>
  auto map(const Work& work) {
    Values<decltype(work(0))> values;
    each([&](int lane) { values[lane] = work(lane); });
    return values;
  }

  void sync() {
    refuse_inside_a_lane();
    runtime_.memory_.barrier();
  }

  template <class Announce>
  void publish(const Announce& announce) {
    refuse_inside_a_lane();
    runtime_.memory_.publish();
    each([&](int lane) {
      if (lane == 0) announce();
    });
  }

  void await(View<Index> counter, Index count) {
    each([&](int lane) {
      if (lane == 0 && *counter.atomic(0) < count) throw KernelFault("a wait that never ends");
    });
    if (runtime_.memory_.await(count)) ++runtime_counts().waits;
  }

  template <class Array>
  View<typename Array::Element> shared() {
    using Element = typename Array::Element;
    static char name = 0;
    return {static_cast<Element*>(runtime_.shared(&name, Array::kSize, sizeof(Element))),
            Array::kSize};
  }

  template <class T>
  [[nodiscard]] Values<T> shuffle_xor(const Values<T>& values, int mask) const {
    refuse_inside_a_lane();
    if (mask < 0 || mask >= kWarpSize) throw KernelFault("a shuffle left its warp");
    Values<T> traded;
    for (int lane = 0; lane < kThreads; ++lane) traded[lane] = values[lane ^ mask];
    return traded;
  }

  [[nodiscard]] Values<unsigned> ballot(const Values<bool>& flags) const {
    refuse_inside_a_lane();
    Values<unsigned> bits{};
    for (int lane = 0; lane < kThreads; ++lane) {
      bits[lane - lane % kWarpSize] |= (flags[lane] ? 1U : 0U) << (lane % kWarpSize);
    }
    for (int lane = 0; lane < kThreads; ++lane) bits[lane] = bits[lane - lane % kWarpSize];
    return bits;
  }

 private:
  void refuse_inside_a_lane() const {
    if (is_inside_a_lane_) throw KernelFault("a barrier or collective inside one lane's work");
  }

  EmulatedRuntime& runtime_;
  std::size_t index_;
  bool is_inside_a_lane_ = false;
};

using EmulatedExecutor = GpuExecutor<EmulatedRuntime>;

}  // namespace bumpfit
