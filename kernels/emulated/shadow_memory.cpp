#include "kernels/emulated/shadow_memory.hpp"

#include <fmt/format.h>

#include <cstring>
#include <utility>

#include "core/base/portable.hpp"

namespace bumpfit {
namespace {

// An address is the device bit, the allocation's number and an offset.
constexpr unsigned kOffsetBits = 36;
constexpr std::uint64_t kEpochMask = (std::uint64_t{1} << 48U) - 1;

}  // namespace

void* ShadowMemory::allocate(std::size_t count, std::size_t element_size, Scope scope) {
  const std::uintptr_t address = kDeviceBit | allocations_.size() << kOffsetBits;
  const std::size_t words = divide_up(count * element_size, sizeof(std::max_align_t));
  allocations_.push_back(
      {element_size, scope, std::vector<std::max_align_t>(words), std::vector<Cell>(count)});
  // All ones is a NaN, and an index out of every range.
  std::memset(allocations_.back().storage.data(), 0xFF, words * sizeof(std::max_align_t));
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

void ShadowMemory::release(const void* address) { locate(address, 1).allocation = {}; }

void ShadowMemory::write(void* to, const void* from, std::size_t bytes) {
  const Place place = locate(to, bytes);
  std::memcpy(place.data(), from, bytes);
  for (std::size_t k = 0; k < bytes / place.allocation.element_size; ++k) {
    place.allocation.cells[place.element() + k].written = {epoch_ & kEpochMask, 0};
  }
}

void ShadowMemory::read(const void* from, void* to, std::size_t bytes) {
  const Place place = locate(from, bytes);
  for (std::size_t at = 0; at < bytes; at += place.allocation.element_size) {
    const Place here{place.allocation, place.offset + at};
    if (here.allocation.cells[here.element()].written.epoch == 0) {
      fail(here, "read of unwritten memory by the host");
    }
  }
  std::memcpy(to, place.data(), bytes);
}

bool ShadowMemory::await(std::size_t count) {
  if (count > publications_.size())
    throw KernelFault("a wait for a block that may not have started");
  if (count > 0) unordered_start_ = publications_[count - 1];
  barrier();
  return count > std::exchange(most_awaited_, max_of(count, most_awaited_));
}

void* ShadowMemory::resolve(const void* address, Access access) {
  ++accesses_;
  const Place place = locate(address, 1);
  Cell& cell = place.allocation.cells[place.element()];
  const Scope scope = place.allocation.scope;
  const std::uint64_t birth = scope == Scope::kBlock ? block_start_ : 1;
  if (access != Access::kWrite && cell.written.epoch < birth) {
    fail(place, "read of unwritten memory (or a missing barrier before it)");
  }
  if (access != Access::kRead && lane_ == kAllLanes) fail(place, "every lane writes at once");
  check_order(place, cell.written);
  if (access != Access::kRead) check_order(place, cell.read);
  if (access != Access::kAtomic) check_order(place, cell.updated);
  join(access == Access::kRead    ? cell.read
       : access == Access::kWrite ? cell.written
                                  : cell.updated,
       scope);
  return place.data();
}

ShadowMemory::Place ShadowMemory::locate(const void* address, std::size_t bytes) {
  const auto bits = reinterpret_cast<std::uintptr_t>(address);
  if ((bits & kDeviceBit) == 0) throw KernelFault("the device touched host memory");
  const Place place{allocations_.at((bits ^ kDeviceBit) >> kOffsetBits),
                    bits & ((std::uintptr_t{1} << kOffsetBits) - 1)};
  const std::size_t size = place.allocation.cells.size() * place.allocation.element_size;
  if (size == 0) throw KernelFault("use of freed device memory");
  if (place.offset + bytes > size) fail(place, "out of bounds");
  return place;
}

bool ShadowMemory::is_other_block(Mark mark, Scope scope) const {
  return scope == Scope::kGlobal && mark.epoch >= unordered_start_ && mark.epoch < block_start_;
}

bool ShadowMemory::is_other_lane(Mark mark) const {
  return mark.epoch == epoch_ && (mark.lane != static_cast<unsigned>(lane_) || lane_ == kAllLanes);
}

void ShadowMemory::check_order(const Place& place, Mark earlier) const {
  if (is_other_block(earlier, place.allocation.scope)) fail(place, "race between blocks");
  if (is_other_lane(earlier)) fail(place, "race between lanes: a missing barrier");
}

/// A mark has to go on conflicting with all that the accesses behind it conflict with.
void ShadowMemory::join(Mark& mark, Scope scope) const {
  if (is_other_block(mark, scope)) return;
  mark = {epoch_ & kEpochMask, static_cast<std::uint16_t>(is_other_lane(mark) ? kAllLanes : lane_)};
}

void ShadowMemory::fail(const Place& place, const std::string& fault) {
  const Allocation& allocation = place.allocation;
  throw KernelFault(fmt::format("{}: element {} of {} in {} memory, {} bytes each", fault,
                                place.element(), allocation.cells.size(),
                                allocation.scope == Scope::kBlock ? "shared" : "global",
                                allocation.element_size));
}

}  // namespace bumpfit
