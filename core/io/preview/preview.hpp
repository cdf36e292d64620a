// The pictures that show a design to people.
#pragma once

#include "core/inspect/verify.hpp"
#include "core/solve/solve.hpp"

namespace bumpfit {

/// Returns the bytes of a PNG with the losses' panels, the surface, the bumps and the loss by step.
/// `mesh` is the displaced one.
std::string preview_png(const Design& design, const Mesh& mesh, const Result& result,
                        const std::optional<Verification>& checked);

/// Returns the bytes of a PNG with these rows of pictures or of maps.
std::string made_png(const Design& design, std::span<const std::vector<Panel>> rows);

/// Returns the bytes of a PNG with a row of pictures for each loss that has any.
std::string sweep_png(std::span<const std::vector<SweepStop>> sweeps, const std::string& units);

}  // namespace bumpfit
