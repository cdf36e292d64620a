#include "kernels/emulated/emulated_runtime.hpp"
#include "kernels/gpu/block_engine.hpp"
#include "kernels/platform_on.hpp"

namespace bumpfit {

Platform emulated_platform() {
  return platform_on<EmulatedExecutor, BlockEngine<EmulatedExecutor>>(
      [] { return std::string("the GPU's kernels, checked on the host"); });
}

}  // namespace bumpfit
