// A lamp: a disc that faces the part, each of whose points shines evenly in all directions.
#pragma once

#include <fmt/format.h>

#include "core/base/keys.hpp"
#include "core/optics/source.hpp"

namespace bumpfit {

struct Lamp final : Source {
  static constexpr const char* kKey = "position";

  std::optional<Vec3> position;
  double diameter = 0;

  void declare(Keys& keys) override {
    keys("position", position, as::kVector, "Of a lamp, such as [50, 50, -300].");
    keys("diameter", diameter, as::kNotNegative, "Of that lamp.");
  }

  [[nodiscard]] Light light(const Mounting& mounting) const override {
    const Vec3 middle = upright(position.value(), mounting.up);
    const Vec3 axis = unit(mounting.middle - middle);
    Light result{{axis, middle}, "position", "diameter"};
    result.describe = [middle, width = diameter](const Wording& words) {
      if (width == 0) return fmt::format("A very small lamp, {}.", words.place(middle));
      return fmt::format("A lamp at most {:.3g}{} wide, {}.", width, words.units,
                         words.place(middle));
    };
    if (diameter == 0) return result;
    result.emitter_at = [=, disc = disc_across(axis, diameter / 2)](Point u) {
      return Emitter{axis, middle + disc(u)};
    };
    return result;
  }
};

}  // namespace bumpfit
