// The executor of `cuda` and `cuda-emulated`. It turns every launch into a block kernel, so the two
// differ only in their Runtime, which has
//   allocate(count, element_size), release(address)
//   write(to, from, bytes), read(from, to, bytes), wait()
//   borrow_stream(handle), return_stream()
//   launch(blocks, block_kernel)
//   record(launches), has_recording(), play(), forget_recording()
#pragma once

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "core/base/scope_exit.hpp"
#include "kernels/gpu/chain.hpp"

namespace bumpfit {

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

  GpuExecutor() { fill(counters_.view(), Index{0}); }

  template <class T>
  Buffer<T> allocate(std::size_t size) {
    return {runtime_, size};
  }

  template <class T>
  void write(View<T> to, const T* from) {
    launch_links();
    if (to.size() > 0) runtime_.write(to.data(), from, to.size() * sizeof(T));
  }

  template <class T>
  void read(In<T> from, T* to) {
    launch_links();
    if (from.size() > 0) runtime_.read(from.data(), to, from.size() * sizeof(T));
  }

  void wait() {
    launch_links();
    runtime_.wait();
  }

  void borrow_stream(std::uintptr_t stream) { runtime_.borrow_stream(stream); }
  void return_stream() noexcept { runtime_.return_stream(); }

  /// Runs a block kernel; see block.hpp.
  template <class Kernel>
  void launch(std::size_t blocks, const Kernel& kernel) {
    static_assert(std::is_trivially_copyable_v<Kernel> && sizeof(Kernel) <= 4096);
    static_assert(Kernel::kThreads % kWarpSize == 0 && Kernel::kThreads <= 1024);
    launch_links();
    if (blocks > 0) runtime_.launch(blocks, kernel);
  }

  template <class Kernel>
  void for_each(std::size_t count, const Kernel& kernel) {
    using ForEach = gpu_kernels::ForEach<Kernel>;
    if (count == 0 || try_to_link(gpu_kernels::Pass<Kernel>{kernel, count, blocks_for(count)}))
      return;
    launch(divide_up(count, ForEach::kThreads), ForEach{kernel, count});
  }

  template <class... Kernels, class Launches>
  void join(const Launches& launches) {
    using namespace gpu_kernels;
    using Joined = ChainFor<Chain<>, Kernels..., Partials<typename Pass<Kernels>::Total>...>;
    launch_links();
    OpenChain chain{Joined::kinds(),
                    [](GpuExecutor& exec, const Links& links) {
                      exec.launch(links.tickets, typename Joined::Type{links});
                    },
                    {counters_.view()}};
    const ScopeExit close([this, outer = std::exchange(chain_, &chain)] { chain_ = outer; });
    launches();
    launch_links();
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
    // A small sum needs no second pass. A large total means heavy items, which need more blocks.
    const bool is_small = count <= kMostItemsOfOneBlock && sizeof(Total) == sizeof(double);
    const std::size_t blocks = is_small ? 1 : blocks_for(count);
    const Partials<Total> partials{partials_.view()};
    run(Pass<Kernel>{kernel, count, blocks, partials, total});
    if (blocks > 1) run(Pass<Partials<Total>>{partials, blocks, 1, partials, total});
  }

  template <class T>
  void add_runs(View<const T> input, std::size_t length, View<T> output) {
    launch(output.size(), gpu_kernels::AddRun<T>{input, length, output});
  }

  template <class Launches>
  void replay(int count, const Launches& launches) {
    if (may_record_ && !runtime_.has_recording()) runtime_.record(launches);
    for (int i = 0; i < count; ++i) may_record_ ? runtime_.play() : launches();
  }

  void forget_recording() { runtime_.forget_recording(); }
  void forbid_recording() { may_record_ = false; }

 private:
  /// The passes that join() has collected, and has yet to launch.
  struct OpenChain {
    std::vector<std::type_index> kinds;
    void (*launch)(GpuExecutor&, const gpu_kernels::Links&);
    gpu_kernels::Links links;
  };

  /// This many blocks fill the largest GPUs, and more would only make more partial sums.
  static constexpr std::size_t kMostPassBlocks = 1024;
  /// One block takes this many light items in about the time that a further launch would.
  static constexpr std::size_t kMostItemsOfOneBlock = 2048;

  static std::size_t blocks_for(std::size_t count) {
    return clamped<std::size_t>(divide_up(count, gpu_kernels::kPassThreads), 1, kMostPassBlocks);
  }

  template <class Item>
  void run(const gpu_kernels::Pass<Item>& pass) {
    if (!try_to_link(pass)) launch(pass.blocks, pass);
  }

  /// Returns false if no chain is open that knows the item.
  template <class Item>
  bool try_to_link(const gpu_kernels::Pass<Item>& pass) {
    if (chain_ == nullptr) return false;
    const auto kind = std::ranges::find(chain_->kinds, std::type_index(typeid(Item)));
    if (kind == chain_->kinds.end()) return false;
    if (!chain_->links.has_room_for(pass)) launch_links();
    chain_->links.append(static_cast<Index>(kind - chain_->kinds.begin()), pass);
    return true;
  }

  void launch_links() {
    if (chain_ != nullptr && chain_->links.size > 0)
      chain_->launch(*this, std::exchange(chain_->links, {counters_.view()}));
  }

  Runtime runtime_;
  bool may_record_ = true;
  OpenChain* chain_ = nullptr;
  Buffer<Index> counters_{runtime_, 2};
  Buffer<gpu_kernels::Partial> partials_{runtime_, kMostPassBlocks};
};

}  // namespace bumpfit
