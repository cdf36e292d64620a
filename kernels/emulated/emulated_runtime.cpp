#include "kernels/emulated/emulated_runtime.hpp"

#include <string>

#include "core/base/groups.hpp"
#include "core/base/scope_exit.hpp"
#include "kernels/gpu/block_engine.hpp"
#include "kernels/platform_on.hpp"

namespace bumpfit {
namespace {

constexpr std::size_t kMostBlocks = (std::size_t{1} << 31U) - 1;
constexpr std::size_t kMostSharedBytes = std::size_t{48} * 1024;

}  // namespace

RuntimeCounts& runtime_counts() {
  thread_local RuntimeCounts counts;
  return counts;
}

void* EmulatedRuntime::allocate(std::size_t count, std::size_t element_size) {
  refuse_while_recording("an allocation");
  ++runtime_counts().allocations;
  runtime_counts().allocated_bytes += count * element_size;
  return memory_.allocate(count, element_size, ShadowMemory::Scope::kGlobal);
}

void EmulatedRuntime::write(void* to, const void* from, std::size_t bytes) {
  refuse_while_recording("a copy");
  ++runtime_counts().round_trips;
  memory_.write(to, from, bytes);
}

void EmulatedRuntime::read(const void* from, void* to, std::size_t bytes) {
  refuse_while_recording("a copy");
  ++runtime_counts().round_trips;
  memory_.read(from, to, bytes);
}

void EmulatedRuntime::record(const std::function<void()>& launches) {
  ++runtime_counts().recordings;
  recording_.emplace();
  is_recording_ = true;
  const ScopeExit stop([&] { is_recording_ = false; });
  launches();
}

void EmulatedRuntime::play() {
  for (const Launch& launch : recording_.value()) run(launch);
}

void EmulatedRuntime::submit(Launch launch) {
  if (launch.blocks == 0 || launch.blocks > kMostBlocks) {
    throw KernelFault("a launch of " + std::to_string(launch.blocks) + " blocks");
  }
  is_recording_ ? recording_->push_back(std::move(launch)) : run(launch);
}

void EmulatedRuntime::run(const Launch& launch) {
  ++runtime_counts().launches;
  std::vector<Index> order = all_indices(launch.blocks);
  random_.shuffle(order);
  memory_.enter();
  const ScopeExit leave([&] {
    MemoryMonitor::leave();
    memory_.enter_lane(ShadowMemory::kAllLanes);
    shared_.clear();
    shared_bytes_ = 0;
  });
  const std::size_t accesses = memory_.accesses();
  memory_.begin_launch();
  for (const Index block : order) {
    memory_.begin_block();
    launch.run_block(block);
  }
  runtime_counts().accesses += memory_.accesses() - accesses;
}

void* EmulatedRuntime::shared(const void* name, std::size_t count, std::size_t element_size) {
  if (const auto known = shared_.find(name); known != shared_.end()) return known->second;
  shared_bytes_ += count * element_size;
  if (shared_bytes_ > kMostSharedBytes) throw KernelFault("more than 48 KiB of shared memory");
  void*& address = all_shared_[name];
  if (address == nullptr)
    address = memory_.allocate(count, element_size, ShadowMemory::Scope::kBlock);
  return shared_[name] = address;
}

void EmulatedRuntime::refuse_while_recording(const char* what) const {
  if (is_recording_) throw KernelFault(std::string(what) + " inside a recording");
}

template class BlockEngine<EmulatedExecutor>;

Platform emulated_platform() {
  return platform_on<EmulatedExecutor, BlockEngine<EmulatedExecutor>>(
      [] { return std::string("the GPU's kernels, checked on the host"); });
}

}  // namespace bumpfit
