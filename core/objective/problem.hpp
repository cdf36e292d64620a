// A field and its losses: everything that stays the same during a run.
#pragma once

#include <algorithm>
#include <span>

#include "core/base/groups.hpp"
#include "core/field/engine.hpp"
#include "core/losses/entry.hpp"

namespace bumpfit {

struct Term : PreparedLoss {
  const LossType* type = nullptr;
  double weight = 1;  ///< It is the config's weight, over the loss's unit and times `gain`.
  double gain = 1;    ///< A limit pushes back this much harder, because a picture pulls harder.

  /// These two tell what the loss's operator does.
  [[nodiscard]] bool heeds_form() const;
  [[nodiscard]] bool reads_bumps() const;
  [[nodiscard]] bool reads_facets() const { return hints.facets > 0; }
  [[nodiscard]] bool calls_back() const { return hints.calls_back; }
  /// A height's check tells nothing that a run does not know, but any other needs the finished
  /// part.
  [[nodiscard]] bool needs_part() const { return inspection.check && heights == nullptr; }
};

struct Problem : FieldModel {
  std::vector<Term> losses;

  [[nodiscard]] bool any(const auto& test) const { return std::ranges::any_of(losses, test); }
  /// Returns whether the detail must leave the surface's mean height as it is.
  [[nodiscard]] bool keeps_mean() const {
    return !any([](const Term& term) { return term.heights != nullptr || term.hints.offset; }) &&
           any([](const Term& term) { return term.hints.keeps_mean; });
  }
  [[nodiscard]] bool can_relax() const;
  [[nodiscard]] bool has_uneven_stiffness() const;
  /// An underside counts as one.
  [[nodiscard]] bool has_hard_limits() const;
  [[nodiscard]] Stiffness stiffness(LossForm form) const;
  [[nodiscard]] std::vector<double> weights() const { return mapped(losses, &Term::weight); }
  /// Limits are left out, since they vanish once they are met.
  [[nodiscard]] double total_weight() const;
  /// Returns the weighted sum of one value per loss.
  [[nodiscard]] double objective(std::span<const double> values) const;
  /// Returns the heights that the first weighted loss with any asks for, or null.
  [[nodiscard]] const HeightTarget* height_target() const;
  [[nodiscard]] FusedLoss fused_loss() const;
};

/// The field and its losses in double, from the same heights that are exported.
struct ExactValues {
  std::vector<double> heights;  ///< They have not faded yet.
  std::vector<double> losses;   ///< They are not weighted.
};

ExactValues exact_values(const Problem& problem, const Field& field, LossForm form = {});
/// These are the same, but that a large caustic is rendered in floats, as the fit saw it.
ExactValues reported_values(const Problem& problem, const Field& field);

}  // namespace bumpfit
