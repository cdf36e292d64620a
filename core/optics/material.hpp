// The clear materials that a config can name.
#pragma once

#include "core/base/names.hpp"

namespace bumpfit {

struct Material {
  double ior;   ///< This is the index at the d line, 587.6 nm.
  double abbe;  ///< A lower number means more dispersion.

  bool operator==(const Material&) const = default;
};

/// Resins and glasses differ. These are a clear resin for printing, and a crown glass.
inline constexpr Names<Material, 4> kMaterialNames = {{{"acrylic", {1.49, 57}},
                                                       {"polycarbonate", {1.585, 30}},
                                                       {"resin", {1.53, 45}},
                                                       {"glass", {1.517, 64}}}};

/// Returns the index at a wavelength in nanometres, by Cauchy's law with two terms.
inline double index_at(const Material& material, double wavelength) {
  // The Abbe number is defined by the F, d and C lines.
  constexpr double kF = 486.1;
  constexpr double kD = 587.6;
  constexpr double kC = 656.3;
  const auto term = [](double length) { return 1 / (length * length); };
  return material.ior +
         (material.ior - 1) / material.abbe * (term(wavelength) - term(kD)) / (term(kF) - term(kC));
}

}  // namespace bumpfit
