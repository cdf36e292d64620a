#include "core/setup/profile.hpp"

#include <fmt/format.h>

namespace bumpfit {

FieldShape make_shape(const FieldSpec& field, const std::string& config_name, Notes& notes) {
  const ProfileSpec& profile = field.profile;
  FieldShape shape{profile.id, field.reduce, {}, profile.reach};
  if (profile.id != kProfileId<Tabulated>) return shape;
  if (!profile.table.empty()) {
    shape.table = spline_table(profile.table);
    if (profile.is_fitted) shape.samples = profile.table;
    return shape;
  }
  try {
    constexpr double kVisibleStep = 1e-3;
    FormulaTable formula = profile.function ? tabulate_function(profile.function, profile.reach)
                                            : tabulate_formula(profile.expression, profile.reach);
    if (formula.rim > kVisibleStep) {
      notes.warnings.push_back(fmt::format(
          "field.profile: the formula is still {:.2g} of its peak at its reach, so every bump ends "
          "in a step; raise \"reach\"",
          formula.rim));
    }
    if (formula.error > FormulaTable::kTolerance) {
      notes.warnings.push_back(fmt::format(
          "field.profile: the formula jumps or turns sharply near rho = {:.4g}, where it is met "
          "only to {:.2g} of its peak",
          formula.worst_rho, formula.error));
    }
    shape.table = std::move(formula.table);
  } catch (const std::invalid_argument& error) {
    throw InputError(config_name, fmt::format("field.profile{}: {}",
                                              profile.function ? "" : ".expression", error.what()));
  }
  return shape;
}

}  // namespace bumpfit
