// What each kind of device provides.
#pragma once

#include "kernels/devices.hpp"

namespace bumpfit {

struct Platform {
  std::unique_ptr<Objective> (*make_objective)(EngineKind, const Problem&);
  std::unique_ptr<Primitives> (*make_primitives)();
  std::string (*describe)();
};

Platform cpu_platform();
Platform emulated_platform();
/// Only in a build with CUDA.
Platform cuda_platform();

}  // namespace bumpfit
