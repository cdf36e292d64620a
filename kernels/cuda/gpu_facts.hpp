// Why a GPU cannot be used, in words. Needs no CUDA, so it is tested on every machine.
#pragma once

#include <optional>
#include <string>

namespace bumpfit {

/// Versions are 1000 * major + 10 * minor.
struct GpuFacts {
  int runtime_version = 0;
  int driver_version = 0;  ///< It is 0 without a driver.
  bool driver_is_too_old = false;
  int devices = 0;
  std::string name;    ///< This and the rest describe the first GPU.
  int capability = 0;  ///< It is 10 * major + minor.
  std::size_t bytes = 0;
};

std::optional<std::string> obstacle(const GpuFacts& facts);

/// `wanted` is the size of the allocation that failed, or 0 if the GPU could not even be opened.
std::string memory_shortage(const GpuFacts& facts, std::size_t wanted);

}  // namespace bumpfit
