// From a spec's `grow` and `optimizer` keys to what a run does.
#pragma once

#include "core/growth/growth_rules.hpp"
#include "core/objective/problem.hpp"
#include "core/setup/spec.hpp"

namespace bumpfit {

/// About this many grown bumps reach a vertex, whatever their number.
inline constexpr double kPairsPerGrownVertex = 50;

struct Plan {
  double learning_rate = 0.02;
  int steps = 0;  ///< The polish counts too. Growth with a stopping rule may take more or fewer.
  bool polish = false;
  bool may_be_fitted = false;  ///< The start states all that a result does, so it may be one.
  std::optional<GrowthRules> growth{};
  int detail_steps = 0;        ///< These come after the others.
  int finest_detail = 0;       ///< The detail is fitted down to this level of its pyramid.
  std::vector<Point> sites{};  ///< The losses want a lenslet at each of these centers.
};

struct Design;
/// Settles the defaults of `grow` and `optimizer`, and adds the bumps of a layout. The design must
/// have its problem and its domain. Throws InputError.
Spec with_plan_keys(Spec spec, const Design& design, Notes& notes);

/// Returns the sites that the losses name for lenslets, which only `max` and `min` make.
std::vector<Point> lenslet_sites(const Problem& problem, Point tilt);

/// The design must have its start. `triangles` are its domain's.
Plan make_plan(const Design& design, std::span<const Triangle> triangles);

}  // namespace bumpfit
