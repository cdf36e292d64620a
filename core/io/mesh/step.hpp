// STEP (ISO 10303, AP214), in which workshops take solids.
#pragma once

#include "core/base/units.hpp"
#include "core/geometry/mesh.hpp"
#include "core/geometry/spline.hpp"
#include "core/io/files/output_file.hpp"

namespace bumpfit {

/// Writes the solid between the spline and a flat base at the height `underside`.
void write_step(const SplineSurface& top, double underside, Axis up, const LengthUnit& unit,
                OutputFile& out);

}  // namespace bumpfit
