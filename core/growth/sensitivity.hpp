// Where the objective looks at the surface, and how closely.
#pragma once

#include "core/field/engine.hpp"
#include "core/field/lattice.hpp"
#include "core/growth/growth_rules.hpp"
#include "core/growth/scale_space.hpp"

namespace bumpfit {

class Sensitivity {
 public:
  Sensitivity(const FieldModel& model, const GrowthRules& growth);

  [[nodiscard]] const FieldModel& model() const { return model_; }
  [[nodiscard]] const StepRules& rules() const { return rules_; }
  void set_stiffness(const Stiffness& stiffness) { rules_.stiffness = stiffness; }
  /// Returns the cell size of the finest grid that is worth searching.
  [[nodiscard]] double cell() const { return cell_; }
  [[nodiscard]] const ScaleSpace& shares() const { return shares_; }

  [[nodiscard]] std::vector<Proxy> proxies_of(const Field& field) const;
  /// The objective grows by about this times the square of the proxy's displacement.
  [[nodiscard]] double stiffness_to(const Proxy& proxy) const;
  /// Returns the spacing of the points around a place or, in a hole, most of the way to its rim.
  [[nodiscard]] double spacing_at(Point p) const;

 private:
  const FieldModel& model_;
  StepRules rules_;
  double spacing_;
  double cell_;
  ScaleSpace shares_;
  std::optional<Lattice> lattice_;  ///< Only an even mesh has one.
  /// These are the points that have a share, or none if the mesh is even.
  std::vector<Point> samples_;
  Neighbours neighbours_;
  /// This is the share of a unit of area if it is the same everywhere, and otherwise 0.
  double density_ = 0;
};

}  // namespace bumpfit
