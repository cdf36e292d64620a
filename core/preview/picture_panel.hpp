// Pictures, as light and as errors.
#pragma once

#include <span>

#include "core/preview/canvas.hpp"
#include "core/verify/verify.hpp"

namespace bumpfit {

/// The pixels that a picture takes up in a square of this side.
Point fitted_size(const Raster& picture, double side);

/// `light` is linear and laid out as the scene's target, whose white it shares.
void paint_light(Canvas& canvas, Point corner, double side, const Scene& scene,
                 std::span<const double> light);

/// Light less target, as shares of the target's white, with `worst` at the ends of the scale.
void paint_error(Canvas& canvas, Point corner, double side, const Scene& scene,
                 std::span<const double> light, double worst);

struct SweepStop {
  std::size_t loss;
  double distance;
  LossCheck check;
};

/// A row of pictures for each loss, with their distances and errors.
std::string sweep_png(const Job& job, std::span<const SweepStop> stops);

}  // namespace bumpfit
