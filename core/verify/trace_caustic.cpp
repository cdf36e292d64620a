#include <algorithm>
#include <cmath>

#include "core/verify/render.hpp"

namespace bumpfit {

TracedCaustic trace_caustic(const TopSurface& surface, const CausticScene& scene) {
  constexpr double kRaysPerPixel = 1024;
  constexpr double kMostRays = 0x1p28;
  const std::vector<double>& target = scene.target.picture.values;
  const std::size_t reflected = target.size() + 1;
  const auto trace = [&](const Vec3& normal, std::span<const Vec3> starts, double share,
                         std::span<double> bins) {
    const Vec3 incident{0, 0, 1};
    const double cosine_in = dot(incident, normal);
    const double squared_cosine_out = 1 - scene.ior * scene.ior * (1 - cosine_in * cosine_in);
    if (squared_cosine_out <= 0) {
      bins[reflected] += share * static_cast<double>(starts.size());
      return;
    }
    const Vec3 out =
        scene.ior * incident + (std::sqrt(squared_cosine_out) - scene.ior * cosine_in) * normal;
    const Vec3 per_height = 1 / out[2] * out;
    for (const Vec3& start : starts) {
      const double height = scene.top + scene.distance - start[2];
      const Vec3 hit = start + height * per_height;
      if (height > 0) bins[pixel_at(scene.target, hit[0], hit[1])] += share;
    }
  };
  TracedCaustic traced;
  traced.image =
      trace_facets(surface, std::min(kRaysPerPixel * static_cast<double>(target.size()), kMostRays),
                   reflected + 1, trace);
  traced.total_reflection = traced.image[reflected];
  traced.image.resize(target.size());
  const double dark = CausticScene::kDarkShare * std::ranges::max(target);
  double errors = 0;
  double squares = 0;
  for (std::size_t i = 0; i < target.size(); ++i) {
    errors += std::pow(traced.image[i] - target[i], 2);
    squares += target[i] * target[i];
    traced.efficiency += traced.image[i];
    traced.dark_leak += target[i] < dark ? traced.image[i] : 0;
  }
  traced.relative_error = std::sqrt(errors / squares);
  return traced;
}

}  // namespace bumpfit
