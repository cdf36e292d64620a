// The way of light from a source to the top, and from there to the screen, for setting a design up.
#pragma once

#include "core/losses/caustic/scene.hpp"

namespace bumpfit {

struct Arrival {
  Point slant;      ///< of the light's line, sideways per unit of height
  double strength;  ///< flux per level area; 1 for parallel light, and per unit of intensity for a
                    ///< lamp
};

/// At a point of the top, from the middle of `light`.
Arrival arrival_at(const CausticScene& scene, const Light& light, const Vec3& point);

/// Where that light passed the underside.
Point entry_point(const CausticScene& scene, const Vec3& point);

/// Removes the facets whose light would have to enter outside the scene's window.
void keep_lit_facets(const CausticScene& scene, Surface& top);

/// Returns whether the picture's part of the screen stands between the light and a point.
bool is_shaded(const CausticScene& scene, const Vec3& point);

/// Lights without a size that cover the source evenly; just the one if it has no size.
std::vector<Light> source_samples(const Light& light, int count);

/// The slope that sends the light at the part's middle to the screen's, if any does.
std::optional<Point> aiming_slope(const CausticScene& scene);

/// Where the source's samples land through the part's middle at that slope, on the picture.
std::vector<Point> source_image(const CausticScene& scene);

/// The widest extent of that image.
double blur_width(const CausticScene& scene);

/// The point of a plate with this slope whose light lands at a place on the picture.
Point origin_of(const CausticScene& scene, Point place, Point slope);

}  // namespace bumpfit
