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

/// What the loss says, or else the file, or else `usual`.
Placement placement_of(const Raster& raster, const HeightLossConfig& loss, const Placement& usual);

/// From 0 to 1. The mask lies as a raster target does, or else over `box`.
std::vector<double> sample_mask(const Target& target, const HeightLossConfig& loss,
                                std::span<const Point> points, const Box& box, Notes& notes);

/// Scaled and offset as the loss says; NaN where the target has no value. `points` are in the
/// plane's own coordinates, and `box` bounds the whole mesh.
std::vector<double> sample_target(const Target& target, const HeightLossConfig& loss,
                                  std::span<const Point> points, const Box& box, Axis up,
                                  Notes& notes);

}  // namespace bumpfit
