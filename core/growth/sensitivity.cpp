#include "core/growth/sensitivity.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"
#include "core/base/transfer.hpp"
#include "core/field/frame.hpp"
#include "core/field/lattice.hpp"

namespace bumpfit {
namespace {

double choose_cell(const StepRules& rules, const GrowthRules& growth) {
  // A finer grid would resolve more than the bumps can fit, unless they show as small foci.
  const double cells_per_bump = growth.is_far_from_quadratic ? 1024 : 64;
  // The last two bound the grid's size where the points fill little of their box.
  const auto points = static_cast<double>(growth.shares.size());
  return std::max({growth.spacing,
                   std::sqrt(growth.area / (cells_per_bump * static_cast<double>(growth.count))),
                   std::sqrt(rules.area / (4 * points)), rules.extent.longer_side() / points});
}

/// Returns a square lattice of the usual spacing, if the points with a share fill one.
std::optional<Lattice> even_lattice(const FieldModel& model, const GrowthRules& growth) {
  constexpr double kSlack = 0.02;  // The estimate of spacing_at() then counts as even everywhere.
  constexpr int kFewestLines = 4;  // With fewer, every point lies at the rim.
  const std::optional<Lattice> lattice = lattice_of(model.points);
  const bool is_even =
      lattice && std::min(lattice->columns, lattice->rows) >= kFewestLines &&
      std::ranges::count_if(growth.shares, [](double share) { return share > 0; }) ==
          std::ptrdiff_t{lattice->columns} * lattice->rows &&
      length(1 / growth.spacing * lattice->step - Point{1, 1}) < kSlack;
  return is_even ? lattice : std::nullopt;
}

}  // namespace

Sensitivity::Sensitivity(const FieldModel& model, const GrowthRules& growth)
    : model_(model),
      rules_(model.step_rules({})),
      spacing_(growth.spacing),
      cell_(choose_cell(rules_, growth)),
      shares_(model.points, converted<float>(growth.shares), rules_.extent, cell_),
      lattice_(even_lattice(model, growth)),
      samples_(
          kept_where(model.points, [&](Index i) { return !lattice_ && growth.shares[i] > 0; })),
      neighbours_(samples_) {
  const auto [least, most] = std::ranges::minmax(growth.shares);
  if (lattice_ && least == most) density_ = most / (lattice_->step.x * lattice_->step.y);
}

std::vector<Proxy> Sensitivity::proxies_of(const Field& field) const {
  return mapped(field.bumps, [&](const Bump& bump) {
    return Proxy{bump.center - model_.scales.origin, rules_.sigma_per_radius * bump.radius_u,
                 rules_.sigma_per_radius * bump.radius_v, direction_of(bump)};
  });
}

double Sensitivity::stiffness_to(const Proxy& proxy) const {
  const Proxy squared{proxy.center, proxy.sigma_u / std::numbers::sqrt2,
                      proxy.sigma_v / std::numbers::sqrt2, proxy.along};
  const double reach = kProxyReach * std::max(squared.sigma_u, squared.sigma_v);
  const Point low = proxy.center - rules_.extent.low;
  const Point high = rules_.extent.high - proxy.center;
  const bool is_inside = std::min({low.x, low.y, high.x, high.y}) > reach;
  const double share = density_ > 0 && is_inside ? kPi * proxy.sigma_u * proxy.sigma_v * density_
                                                 : shares_.against(squared);
  return share * rules_.stiffness.to_gaussian(proxy.sigma_u, proxy.sigma_v).value;
}

double Sensitivity::spacing_at(Point p) const {
  constexpr std::size_t kSamples = 9;  // On a grid these are a point and its neighbours.
  if (samples_.empty()) return spacing_;
  // Beyond the rim nothing is exported, so a bump there hides nothing. It is measured from a little
  // inside, where the points lie all around.
  const Box& extent = rules_.extent;
  const Point inset{std::min(spacing_, extent.size().x / 2),
                    std::min(spacing_, extent.size().y / 2)};
  const Point inside{clamped(p.x, extent.low.x + inset.x, extent.high.x - inset.x),
                     clamped(p.y, extent.low.y + inset.y, extent.high.y - inset.y)};
  const double local =
      std::sqrt(kPi / kSamples) * neighbours_.nearest(inside, kSamples).back().distance;
  // On an even mesh the estimate varies within this range, and the answer is the same everywhere.
  constexpr Range kEven{0.7, 1.1};
  constexpr double kLeastShare = 1e-3;  // Points that coincide must not give a size of 0.
  if (local > kEven.low * spacing_ && local < kEven.high * spacing_) return spacing_;
  return std::max(local, kLeastShare * spacing_);
}

}  // namespace bumpfit
