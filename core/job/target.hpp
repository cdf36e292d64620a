// A height loss's target file, and its heights at the mesh's points.
#pragma once

#include <span>
#include <variant>
#include <vector>

#include "core/config/config.hpp"

namespace bumpfit {

/// Empty for a loss that has no height target.
using Target = std::variant<std::monostate, Raster, Mesh>;

/// One per loss.
std::vector<Target> read_targets(const Config& config, Notes& notes);

/// Scaled and offset as the loss says; NaN where the target has no value. `points` are in the
/// plane's own coordinates, and `box` bounds the whole mesh.
std::vector<double> sample_target(const Target& target, const HeightLossConfig& loss,
                                  std::span<const Point> points, const Box& box, Axis up,
                                  Notes& notes);

}  // namespace bumpfit
