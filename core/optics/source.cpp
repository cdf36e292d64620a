#include "core/optics/source.hpp"

#include <cmath>

namespace bumpfit {

std::vector<Light> source_samples(const Light& light, int count) {
  if (light.radius == 0) return {light};
  const Vec3 first = unit(
      cross(light.direction, std::abs(light.direction[0]) < 0.9 ? Vec3{1, 0, 0} : Vec3{0, 1, 0}));
  const Vec3 second = cross(light.direction, first);
  std::vector<Light> samples;
  for (int k = 0; k < count; ++k) {
    const double turn = 2 * kPi * std::numbers::phi * k;
    const Vec3 shift = light.radius * std::sqrt((k + 0.5) / count) *
                       (std::cos(turn) * first + std::sin(turn) * second);
    samples.push_back(light.position ? Light{light.direction, *light.position + shift}
                                     : Light{unit(light.direction + shift), {}});
  }
  return samples;
}

}  // namespace bumpfit
