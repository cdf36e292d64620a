// The way of light from a source to the top, and from there to the screen, for setting a design up.
#pragma once

#include "core/optics/bench.hpp"

namespace bumpfit {

struct Arrival {
  Point slant;      ///< of the light's line, sideways per unit of height
  double strength;  ///< flux per level area; 1 for parallel light, and per unit of intensity for a
                    ///< lamp
};

/// At a point of the top, from the middle of `light`.
Arrival arrival_at(const OpticalBench& bench, const Light& light, const Vec3& point);

/// Where that light passed the underside.
Point entry_point(const OpticalBench& bench, const Vec3& point);

/// Removes the facets whose light would have to enter outside the bench's window.
void keep_lit_facets(const OpticalBench& bench, Surface& top);

/// Returns whether the picture's part of the screen stands between the light and a point.
bool is_shaded(const OpticalBench& bench, const Vec3& point);

/// The slope that sends the light at the part's middle to the screen's, if any does.
std::optional<Point> aiming_slope(const OpticalBench& bench);

/// Where the source's samples land through the part's middle at that slope, on the picture.
std::vector<Point> source_image(const OpticalBench& bench);

/// The widest extent of that image.
double blur_width(const OpticalBench& bench);

/// The point of a plate with this slope whose light lands at a place on the picture.
Point origin_of(const OpticalBench& bench, Point place, Point slope);

}  // namespace bumpfit
