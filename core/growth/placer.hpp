// Finds the places and shapes at which new bumps would lower the objective most.
#pragma once

#include "core/growth/sensitivity.hpp"

namespace bumpfit {

struct Proposal {
  Proxy proxy;
  double gain = 0;    ///< The objective should fall by this much.
  double height = 0;  ///< It should move the surface by this much, in the mesh's units.
  double base = 0;    ///< Under max and min it has to pass this height first.
};

/// Works from the objective's gradient on the surface and its stiffness, so it serves any loss.
class Placer {
 public:
  Placer(const FieldModel& model, const GrowthRules& growth, double most_amplitude);

  [[nodiscard]] const Sensitivity& sensitivity() const { return sensitivity_; }

  void set_stiffness(const Stiffness& stiffness) { sensitivity_.set_stiffness(stiffness); }

  /// Returns up to `count` that keep clear of each other, or none if nothing would help.
  std::vector<Proposal> propose(const Field& field, std::span<const float> displacement_gradient,
                                std::size_t count, std::size_t turn);

  /// Returns a bump with `share` of the proposed height.
  [[nodiscard]] Bump bump_of(const Proposal& proposal, double share) const;

  /// Returns the grown bump, held to a size that the points around it can show.
  [[nodiscard]] Bump limited(Bump bump) const;

 private:
  /// A width at which peaks are sought, and the shares under the square of a proxy of it.
  struct Scale {
    double sigma;
    ScaleSpace::Grid shares;
  };

  [[nodiscard]] std::vector<Proposal> find_peaks(const ScaleSpace& gradient) const;
  /// Returns a floor for the stiffness, or a proxy with only its tail on the mesh would seem best.
  [[nodiscard]] double least_stiffness(const Proxy& proxy) const;
  [[nodiscard]] Proposal rate(const Proxy& proxy, double gradient, double stiffness) const;
  [[nodiscard]] Proposal best_shape(const Proxy& start, const ScaleSpace& gradient) const;
  void credit_overlaps(const Field& field, std::vector<Proposal>& proposals) const;

  const GrowthRules& growth_;
  Sensitivity sensitivity_;
  double most_amplitude_;
  double peak_;  ///< This is the profile's value at its peak.
  /// It holds -1 if a new bump can lower the surface, and 1 if it can raise it.
  Range height_signs_;
  Range sigmas_;
  std::vector<Scale> scales_;
};

}  // namespace bumpfit
