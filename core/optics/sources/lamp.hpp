// A lamp: a disc, all of whose points shine alike.
#pragma once

#include <fmt/format.h>

#include "core/base/keys.hpp"
#include "core/optics/source.hpp"

namespace bumpfit {

struct Lamp final : Source {
  static constexpr const char* kKey = "position";
  static constexpr Names<bool, 2> kEmissionNames = {{{"even", false}, {"lambertian", true}}};

  std::optional<Vec3> position;
  double diameter = 0;
  bool is_lambertian = false;
  std::optional<Vec3> axis;
  std::optional<double> lumens;

  void declare(Keys& keys) override {
    keys("position", position, as::kVector, "Of a lamp, such as [50, 50, -300].");
    keys("diameter", diameter, as::kNotNegative, "The largest that this lamp is.");
    keys("emission", is_lambertian, as::Choice(kEmissionNames), "", written_if(is_lambertian));
    keys.object<std::string>(
        "emission", table,
        [](Keys& own, std::string& file) {
          own.file("file", file, "An IES LM-63 or EULUMDAT table.", required("\"led.ies\""));
        },
        "How it shines: evenly, as a flat LED does, or as a maker's table says.",
        written_if(!table.empty()));
    keys("axis", axis, kDirection, "Where it points. By default at the part's middle.");
    lumens_key(keys, lumens);
  }

  [[nodiscard]] Light light(const Mounting& mounting) const override {
    const Vec3 middle = upright(position.value(), mounting.up);
    const Vec3 to_part = unit(mounting.middle - middle);
    const Vec3 ahead = axis ? unit(upright(*axis, mounting.up)) : to_part;
    Light result{{to_part, middle}, "position", "diameter"};
    result.lumens = lumens;
    if (mounting.table != nullptr) {
      result.flux = mounting.table->flux();
      result.lumens = lumens.value_or(result.flux);
      result.emission = [candela = *mounting.table, frame = LampFrame(ahead)](const Vec3& way) {
        return candela.at(frame.angles_of(way));
      };
    } else if (is_lambertian) {
      result.flux = kPi;
      result.emission = [ahead](const Vec3& way) { return dot(way, ahead); };
    }
    result.describe = [*this, middle, ahead](const Wording& words) {
      const char* kind = is_lambertian ? "flat LED" : "lamp";
      return fmt::format("A {}, {}.{}",
                         diameter == 0
                             ? fmt::format("very small {}", kind)
                             : fmt::format("{} at most {:.3g}{} wide", kind, diameter, words.units),
                         words.place(middle),
                         axis ? " It points along " + words.direction(ahead) + "."
                         : is_lambertian || !table.empty() ? " It points at the part's middle."
                                                           : "");
    };
    if (diameter == 0) return result;
    result.emitter_at = [=, disc = disc_across(ahead, diameter / 2)](Point u) {
      return Emitter{to_part, middle + disc(u)};
    };
    return result;
  }
};

}  // namespace bumpfit
