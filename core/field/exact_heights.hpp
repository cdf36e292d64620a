// The field in double and in the mesh's units, for exports and scores.
#pragma once

#include <span>
#include <vector>

#include "core/field/field.hpp"

namespace bumpfit {

/// Returns the heights at `points`, which are given from `origin`, the middle of the mesh's box.
/// A Gaussian is skipped where it is under 1e-12. It is fastest for points in tile_order.
std::vector<double> exact_heights(const FieldShape& shape, const Field& field, Point origin,
                                  std::span<const Point> points);

}  // namespace bumpfit
