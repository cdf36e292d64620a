// Instantiates both engines, every loss and the primitives for one executor.
#pragma once

#include "core/engine/pipeline.hpp"
#include "core/engine/wavefront.hpp"
#include "core/primitives/primitives_on.hpp"
#include "kernels/platform.hpp"

namespace bumpfit {

template <class Exec, class TiledEngine>
Platform platform_on(std::string (*describe)()) {
  return {[](EngineKind engine, const Problem& problem) -> std::unique_ptr<Backend> {
            if (engine == EngineKind::kTiled) {
              return std::make_unique<Pipeline<Exec, TiledEngine>>(problem);
            }
            return std::make_unique<Pipeline<Exec, WavefrontEngine<Exec>>>(problem);
          },
          []() -> std::unique_ptr<Primitives> { return std::make_unique<PrimitivesOn<Exec>>(); },
          describe};
}

}  // namespace bumpfit
