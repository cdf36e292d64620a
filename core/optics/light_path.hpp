// The way of light from a source to the top, and from there to the screen, for setting a design up.
#pragma once

#include "core/optics/bench.hpp"

namespace bumpfit {

/// A far field is given for this flux if its source states none, as is usual in photometry.
inline constexpr double kUnstatedLumens = 1000;

struct Arrival {
  Point slant;      ///< The light's line moves sideways by this for each unit of height.
  double strength;  ///< This is the flux on a unit of level area, but for an even loss.
};

/// Returns the light that one emitter of the bench's source sends to a point of the top.
Arrival arrival_at(const OpticalBench& bench, const Emitter& light, const Vec3& point);

/// Returns where the light from the source's middle passed the underside on its way to a point.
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

/// Returns the area of the aimed plate that lights one pixel. It is negative if the screen shows
/// the plate mirrored.
double plate_per_pixel(const OpticalBench& bench, double pixel);

}  // namespace bumpfit
