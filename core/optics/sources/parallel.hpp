// Parallel light from far away. With an angle it comes from a disc on the sky, as the sun's does.
#pragma once

#include <fmt/format.h>

#include <cmath>

#include "core/base/keys.hpp"
#include "core/optics/source.hpp"

namespace bumpfit {

struct ParallelLight final : Source {
  static constexpr const char* kKey = "direction";

  double angle = 0;
  std::optional<Vec3> direction;
  std::optional<double> lumens;

  void declare(Keys& keys) override {
    constexpr as::Number kWidth{.reader = &Node::not_negative,
                                .below = 90,
                                .problem = "must be under 90; the sun has 0.53"};
    keys("angle", angle, kWidth, "The full width of parallel light; the sun has 0.53.");
    keys("direction", direction, kDirection, "Of parallel light.");
    lumens_key(keys, lumens);
  }

  [[nodiscard]] Light light(const Mounting& mounting) const override {
    const Vec3 axis =
        direction ? unit(upright(*direction, mounting.up)) : Vec3{0, 0, mounting.sense};
    Light result{{axis}, "direction", "angle"};
    result.lumens = lumens;
    result.describe = [axis, width = angle](const Wording& words) -> std::string {
      const bool is_upright = Emitter{axis}.is_upright();
      if (is_upright && width == 0)
        return "A parallel beam along the part's axis, such as that of a small lamp far away.";
      return fmt::format(
          "A parallel beam {}, at most {:.2g} degrees wide.",
          is_upright ? "along the part's axis" : "that travels along " + words.direction(axis),
          width);
    };
    if (angle == 0) return result;
    const double radius = std::tan(angle / 2 * kRadiansPerDegree);
    result.emitter_at = [axis, disc = disc_across(axis, radius)](Point u) {
      return Emitter{unit(axis + disc(u))};
    };
    return result;
  }
};

}  // namespace bumpfit
