// Instantiates both engines, every loss, the primitives and the layers on arrays for one executor.
#pragma once

#include "core/base/primitives/primitives_on.hpp"
#include "core/field/array_layer_on.hpp"
#include "core/field/wavefront.hpp"
#include "core/losses/caustic/render_layer.hpp"
#include "core/objective/objective_on.hpp"
#include "kernels/devices.hpp"

namespace bumpfit {

template <class Exec, class TiledEngine>
Platform platform_on(std::string (*describe)()) {
  return {[](EngineKind engine, const Problem& problem) -> std::unique_ptr<Objective> {
            if (engine == EngineKind::kTiled) {
              return std::make_unique<ObjectiveOn<Exec, TiledEngine>>(problem);
            }
            return std::make_unique<ObjectiveOn<Exec, WavefrontEngine<Exec>>>(problem);
          },
          []() -> std::unique_ptr<Primitives> { return std::make_unique<PrimitivesOn<Exec>>(); },
          [](LayerModel model) -> std::unique_ptr<ArrayLayer> {
            return std::make_unique<ArrayLayerOn<Exec, TiledEngine>>(std::move(model));
          },
          [](const RenderModel& model) -> std::unique_ptr<ArrayLayer> {
            return std::make_unique<RenderLayer<Exec>>(model);
          },
          describe};
}

}  // namespace bumpfit
