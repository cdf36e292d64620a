#include "kernels/cuda/gpu_facts.hpp"

#include <fmt/format.h>

namespace bumpfit {
namespace {

constexpr int kOldestCapability = 75;

std::string version(int number) { return fmt::format("{}.{}", number / 1000, number % 1000 / 10); }

double mebibytes(std::size_t bytes) { return static_cast<double>(bytes) * 0x1p-20; }

}  // namespace

std::optional<std::string> obstacle(const GpuFacts& facts) {
  if (facts.driver_version == 0) return "no NVIDIA driver is installed";
  if (facts.driver_is_too_old) {
    return fmt::format("the NVIDIA driver supports CUDA {}, but this build needs {}; update it",
                       version(facts.driver_version), version(facts.runtime_version));
  }
  if (facts.devices == 0) return "the NVIDIA driver sees no GPU; check CUDA_VISIBLE_DEVICES";
  if (facts.capability < kOldestCapability) {
    return fmt::format("the {} is too old: its compute capability is {}.{}, and 7.5 is needed",
                       facts.name, facts.capability / 10, facts.capability % 10);
  }
  return std::nullopt;
}

std::string memory_shortage(const GpuFacts& facts, std::size_t wanted) {
  const std::string need =
      wanted == 0 ? "to start" : fmt::format("for {:.1f} MiB more", mebibytes(wanted));
  return fmt::format(
      "the {} has too little of its {:.0f} MiB free {}; close other programs that use it, or "
      "make the job smaller",
      facts.name, mebibytes(facts.bytes), need);
}

}  // namespace bumpfit
