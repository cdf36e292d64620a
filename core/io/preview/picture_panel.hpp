// Paints a panel that holds a picture.
#pragma once

#include "core/io/preview/canvas.hpp"
#include "core/losses/loss.hpp"

namespace bumpfit {

/// Returns the pixels that a picture takes up in a square of this side.
Point fitted_size(const Raster& picture, double side);

/// Light is linear, and is shown as sRGB.
void paint_picture(Canvas& canvas, Point corner, double side, const Panel& panel);

}  // namespace bumpfit
