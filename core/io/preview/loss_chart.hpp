#pragma once

#include <span>

#include "core/io/preview/canvas.hpp"

namespace bumpfit {

/// The objective after each step, on a logarithmic scale, with its axes inside `frame`.
void draw_loss_chart(Canvas& canvas, const Box& frame, std::span<const double> objectives);

}  // namespace bumpfit
