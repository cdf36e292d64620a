// Runs per-item kernels on the CPU's threads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "core/base/parallel.hpp"
#include "core/base/view.hpp"

namespace bumpfit {

/// An executor owns memory and launches kernels: small copyable structs that hold Views and are
/// called once per item. Everything written against this interface runs on every device.
/// Results do not depend on the number of threads.
class HostExecutor {
 public:
  /// The wavefront engine lays out this many pairs at once.
  static constexpr std::size_t kWavefrontPairs = std::size_t{1} << 16;
  /// Its kernels can read the host's memory where it lies.
  static constexpr bool kIsHost = true;

  template <class T>
  class Buffer {
   public:
    Buffer() = default;
    explicit Buffer(std::size_t size) : values_(size) {}
    View<T> view() { return {values_.data(), values_.size()}; }

   private:
    std::vector<T> values_;
  };

  /// The contents are undefined until written.
  template <class T>
  Buffer<T> allocate(std::size_t size) {
    return Buffer<T>(size);
  }

  template <class T>
  void write(View<T> to, const T* from) {
    std::copy_n(from, to.size(), to.data());
  }

  /// Waits for the launches so far.
  template <class T>
  void read(In<T> from, T* to) {
    std::copy_n(from.data(), from.size(), to);
  }

  void wait() {}

  /// Between these two calls a GPU queues its work on the caller's stream.
  void borrow_stream(std::uintptr_t) {}
  void return_stream() noexcept {}

  template <class T>
  void fill(View<T> to, const T& value) {
    std::fill_n(to.data(), to.size(), value);
  }

  /// Calls kernel(i) for i < count. No two items may touch an element that one of them writes.
  template <class Kernel>
  void for_each(std::size_t count, const Kernel& kernel) {
    parallel_runs(count, kGrain, [&](std::size_t first, std::size_t end) {
      for (std::size_t i = first; i < end; ++i) kernel(i);
    });
  }

  /// Calls launches(). A GPU runs those of the given kernels that follow each other as one launch,
  /// and so saves its cost. They share their registers, so name only kernels that are light.
  /// No memory that they use may be freed before this returns.
  template <class... Kernels, class Launches>
  void join(const Launches& launches) {
    launches();
  }

  /// This is for_each for items that meet in combine_atomically. Here they run in order.
  template <class Kernel>
  void scatter(std::size_t count, const Kernel& kernel) {
    for (std::size_t i = 0; i < count; ++i) kernel(i);
  }

  /// Runs as for_each does, and sums the items' results into total[0] in a fixed order.
  template <class Total, class Kernel>
  void sum(std::size_t count, const Kernel& kernel, View<Total> total) {
    // A total this large means items that are worth a thread sooner.
    const std::size_t grain = sizeof(Total) > 64 ? kGrain : kSumGrain;
    total.set(0, sum_runs<Total>(count, grain, [&](std::size_t first, std::size_t end) {
                Total partial{};
                for (std::size_t i = first; i < end; ++i) partial += kernel(i);
                return partial;
              }));
  }

  /// Adds the sum of each run of `length` inputs to its element of the output.
  template <class T>
  void add_runs(View<const T> input, std::size_t length, View<T> output) {
    for_each(output.size(), [&](std::size_t i) {
      T sum{};
      for (std::size_t k = 0; k < length; ++k) sum += input[i * length + k];
      output.add(i, sum);
    });
  }

  /// Calls kernel(i, add) for i < count, where add(k, amount) adds to canvas[k]. Integers add up to
  /// the same bits in any order.
  template <class Kernel>
  void splat(std::size_t count, const Kernel& kernel, View<std::int64_t> canvas) {
    parallel_splat(count, kSumGrain, {canvas.data(), canvas.size()},
                   [&](std::size_t first, std::size_t end, std::int64_t* draft) {
                     const auto add = [draft, size = canvas.size()](std::size_t k,
                                                                    std::int64_t amount) {
                       if (k >= size) fail_out_of_bounds(k, size);
                       draft[k] += amount;
                     };
                     for (std::size_t i = first; i < end; ++i) kernel(i, add);
                   });
  }

  /// Calls launches() `count` times. A device may record the launches once and replay them, so
  /// they must be the same every time until forget_recording().
  template <class Launches>
  void replay(int count, const Launches& launches) {
    for (int i = 0; i < count; ++i) launches();
  }

  void forget_recording() {}
  /// A step that needs the host's help cannot be recorded, so replay() then launches it each time.
  void forbid_recording() {}

  /// Returns the sum of run(first, end) over runs of items that depend only on their count.
  template <class Total, class Run>
  static Total sum_runs(std::size_t count, std::size_t grain, const Run& run) {
    std::vector<Total> partials(divide_up(count, grain));
    const std::size_t runs = partials.size();
    parallel_for(
        runs, [&](std::size_t k) { partials[k] = run(k * count / runs, (k + 1) * count / runs); });
    Total total{};
    for (const Total& partial : partials) total += partial;
    return total;
  }

 private:
  static constexpr std::size_t kGrain = 256;
  static constexpr std::size_t kSumGrain = 4096;
};

}  // namespace bumpfit
