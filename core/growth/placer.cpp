#include "core/growth/placer.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"
#include "core/base/parallel.hpp"
#include "core/base/random.hpp"
#include "core/field/exact_heights.hpp"

namespace bumpfit {
namespace {

/// Each test of a candidate costs more than the last, so for each bump wanted this many have their
/// shape fitted, and this many are compared with the present bumps. From kThriftyCount on, half as
/// many do.
constexpr std::size_t kShapedPerBump = 8;
constexpr std::size_t kWeighedPerBump = 4;
/// These extra candidates leave a choice when few bumps are wanted.
constexpr std::size_t kSpare = 10;
/// Gains vary at random by this share, or an exchange would propose what the last one removed.
constexpr double kJitter = 0.1;

void keep_best(std::vector<Proposal>& proposals, std::size_t count) {
  std::erase_if(proposals, [](const Proposal& proposal) { return !(proposal.gain > 0); });
  if (proposals.size() > count) {
    // Most peaks of a large mesh are dropped, and need no sorting.
    std::vector<double> gains = mapped(proposals, &Proposal::gain);
    std::ranges::nth_element(gains, gains.begin() + static_cast<std::ptrdiff_t>(count),
                             std::greater{});
    std::erase_if(proposals,
                  [&](const Proposal& proposal) { return proposal.gain < gains[count]; });
  }
  std::ranges::stable_sort(proposals, std::greater{}, &Proposal::gain);
  proposals.resize(std::min(proposals.size(), count));
}

bool is_peak(const ScaleSpace::Grid& grid, int x, int y) {
  // Most nodes fail this, and it has no branch to mispredict.
  const float beside =
      max_of(max_of(grid.at(std::max(x - 1, 0), y), grid.at(x + 1, y)),
             max_of(grid.at(x, std::max(y - 1, 0)), grid.at(x, std::min(y + 1, grid.rows - 1))));
  if (beside > grid.at(x, y)) return false;
  for (int j = std::max(y - 1, 0); j <= std::min(y + 1, grid.rows - 1); ++j) {
    for (int i = std::max(x - 1, 0); i <= std::min(x + 1, grid.columns - 1); ++i) {
      if (grid.at(i, j) > grid.at(x, y)) return false;
    }
  }
  return grid.at(x, y) > 0;
}

/// Shifts (moves 0 and 1), widens (2 and 3) or turns (4) a proxy by `amount` of its size.
Proxy nudged(Proxy proxy, int move, double amount, bool elliptical) {
  if (move == 0) proxy.center = proxy.center + amount * proxy.sigma_u * proxy.along;
  if (move == 1) proxy.center = proxy.center + amount * proxy.sigma_v * turned_left(proxy.along);
  if (move == 2) proxy.sigma_u *= std::exp(amount);
  if (move == (elliptical ? 3 : 2)) proxy.sigma_v *= std::exp(amount);
  if (move == 4)
    proxy.along = turned(proxy.along, amount * std::min(proxy.sigma_v / proxy.sigma_u, 1.0));
  return proxy;
}

}  // namespace

Placer::Placer(const FieldModel& model, const GrowthRules& growth, double most_amplitude)
    : growth_(growth),
      sensitivity_(model, growth),
      most_amplitude_(std::max(most_amplitude, std::abs(growth.amplitude.value_or(0)))),
      peak_(model.shape.peak()) {
  const Range amplitudes = growth.amplitude.value_or(0) != 0
                               ? Range{*growth.amplitude, *growth.amplitude}
                               : model.bounds.amplitude;
  const auto [low, high] = std::minmax({amplitudes.low * peak_, amplitudes.high * peak_});
  height_signs_ = {low < 0 && model.shape.reduce != Reduce::kMax ? -1.0 : 0.0,
                   high > 0 && model.shape.reduce != Reduce::kMin ? 1.0 : 0.0};
  // In cells, the grid cannot resolve a proxy below the first, and the search starts at the second.
  constexpr double kLeastSigmaCells = 0.8;
  constexpr double kFirstSigmaCells = 1.2;
  const double unit = sensitivity_.rules().sigma_per_radius;
  const Range& radii = model.bounds.radius;
  const double widest = std::max(sensitivity_.rules().extent.longer_side(), sensitivity_.cell());
  sigmas_ = {unit * radii.clamp(kLeastSigmaCells * sensitivity_.cell() / unit),
             unit * radii.clamp(widest / unit)};
  if (growth.radii)
    sigmas_.low = sigmas_.high = unit * std::sqrt(growth.radii->x * growth.radii->y);
  // Clipping takes light out of a focus, so that at the lenslet's own size the gradient says no.
  constexpr double kSmallestSign = 0.25;
  if (growth.radii && growth.is_far_from_quadratic) sigmas_.low *= kSmallestSign;
  for (double sigma = sigmas_.clamp(kFirstSigmaCells * sensitivity_.cell());;
       sigma *= std::numbers::sqrt2) {
    scales_.push_back(
        {sigma, sensitivity_.shares().against_all(sigma / std::numbers::sqrt2, sigma)});
    if (!(sigma < sigmas_.high / (growth.radii ? std::numbers::sqrt2 : 3))) break;
  }
}

std::vector<Proposal> Placer::propose(const Field& field,
                                      std::span<const float> displacement_gradient,
                                      std::size_t count, std::size_t turn) {
  Random random(growth_.seed * 1000003 + turn);
  const ScaleSpace gradient(sensitivity_.model().points, displacement_gradient,
                            sensitivity_.rules().extent, sensitivity_.cell());
  std::vector<Proposal> pool = find_peaks(gradient);
  const std::size_t thrift = growth_.count < kThriftyCount ? 1 : 2;
  keep_best(pool, kShapedPerBump / thrift * count + kSpare);
  parallel_for(pool.size(), [&](std::size_t k) { pool[k] = best_shape(pool[k].proxy, gradient); });
  keep_best(pool, kWeighedPerBump / thrift * count + kSpare);
  // Under a picture alone this costs time and gains nothing.
  if (sensitivity_.rules().adds_up && growth_.fits_heights) credit_overlaps(field, pool);
  for (Proposal& proposal : pool) proposal.gain *= 1 + random.uniform(-kJitter, kJitter);
  keep_best(pool, pool.size());

  const std::vector<Proxy> proxies = mapped(pool, &Proposal::proxy);
  auto chosen =
      mapped(ProxyIndex(proxies).select_disjoint(all_indices(pool.size()), count, kMostOverlap),
             [&](Index i) { return pool[i]; });
  const FieldModel& model = sensitivity_.model();
  if (model.shape.reduce == Reduce::kSum || chosen.empty()) return chosen;
  const auto centers = mapped(chosen, [](const Proposal& p) { return p.proxy.center; });
  const auto bases = exact_heights(model.shape, {field.bumps, {}}, model.scales.origin, centers);
  for (std::size_t k = 0; k < chosen.size(); ++k) chosen[k].base = bases[k];
  return chosen;
}

std::vector<Proposal> Placer::find_peaks(const ScaleSpace& gradient) const {
  using Row = std::vector<Proposal>;
  std::vector<std::vector<Row>> found(scales_.size());
  parallel_for(scales_.size(), [&](std::size_t k) {
    const double sigma = scales_[k].sigma;
    const auto response =
        static_cast<float>(sensitivity_.rules().stiffness.to_gaussian(sigma, sigma).value);
    const auto least = static_cast<float>(least_stiffness({{}, sigma, sigma}));
    const Range gradients{height_signs_.high > 0 ? -kInfinity : 0,
                          height_signs_.low < 0 ? kInfinity : 0};
    ScaleSpace::Grid gains = gradient.against_all(sigma, sigma);
    // This is the gain of rate(), in a form that vectorizes.
    std::ranges::transform(gains.values, scales_[k].shares.values, gains.values.begin(),
                           [=, low = static_cast<float>(gradients.low),
                            high = static_cast<float>(gradients.high)](float value, float share) {
                             const float usable = clamped(value, low, high);
                             return usable * usable / (4 * (response * share + least));
                           });
    found[k].resize(gains.rows);
    gains.for_rows([&](int first, int end) {
      for (int y = first; y < end; ++y) {
        for (int x = 0; x < gains.columns; ++x) {
          if (is_peak(gains, x, y))
            found[k][y].push_back({{gains.point(x, y), sigma, sigma}, gains.at(x, y)});
        }
      }
    });
  });
  std::vector<Proposal> peaks;
  for (const std::vector<Row>& rows : found) {
    for (const Row& row : rows) peaks.insert(peaks.end(), row.begin(), row.end());
  }
  return peaks;
}

double Placer::least_stiffness(const Proxy& proxy) const {
  constexpr double kLeastSupport = 0.02;  // This share of a proxy always counts as on the mesh.
  return kLeastSupport * kPi * proxy.sigma_u * proxy.sigma_v / growth_.area *
         sensitivity_.rules().stiffness.to_gaussian(proxy.sigma_u, proxy.sigma_v).value;
}

Proposal Placer::rate(const Proxy& proxy, double gradient, double stiffness) const {
  const StepRules& rules = sensitivity_.rules();
  stiffness += least_stiffness(proxy);
  const double displacement = -gradient / (2 * stiffness);
  if (displacement * height_signs_.clamp(displacement) <= 0) return {proxy};
  return {proxy, stiffness * displacement * displacement, displacement * rules.bump.scales.height};
}

Proposal Placer::best_shape(const Proxy& start, const ScaleSpace& gradient) const {
  const StepRules& rules = sensitivity_.rules();
  const Bounds& bounds = rules.bump.bounds;
  const Point origin = rules.bump.scales.origin;
  const Range sigmas{sigmas_.clamp(sensitivity_.spacing_at(start.center)), sigmas_.high};
  const bool keeps_radii = growth_.radii && !growth_.is_far_from_quadratic;
  Proposal best{start};
  const auto improves = [&](Proxy proxy) {
    const Point p =
        origin + Point{clamped(proxy.center.x, rules.extent.low.x, rules.extent.high.x),
                       clamped(proxy.center.y, rules.extent.low.y, rules.extent.high.y)};
    proxy.center = Point{bounds.x.clamp(p.x), bounds.y.clamp(p.y)} - origin;
    proxy.sigma_u =
        keeps_radii ? rules.sigma_per_radius * growth_.radii->x : sigmas.clamp(proxy.sigma_u);
    proxy.sigma_v =
        keeps_radii ? rules.sigma_per_radius * growth_.radii->y : sigmas.clamp(proxy.sigma_v);
    const Proposal proposal =
        rate(proxy, gradient.against(proxy), sensitivity_.stiffness_to(proxy));
    if (proposal.gain <= best.gain) return false;
    best = proposal;
    return true;
  };
  if (growth_.elliptical) {
    // A round start has no angle to improve, so stretched ones are tried in several directions.
    constexpr int kAngles = 6;
    constexpr double kStretch = 1.5;
    for (int k = 0; k < kAngles; ++k) {
      improves({start.center, start.sigma_u * kStretch, start.sigma_v / kStretch,
                turned({1, 0}, k * kPi / kAngles)});
    }
  } else {
    improves(start);
  }
  // A coarse and a finer move are enough, since the optimizer refines the bump afterwards.
  constexpr std::array kMoveSizes = {0.35, 0.25};
  for (const double amount : kMoveSizes) {
    for (int move = 0; move < (growth_.elliptical ? 5 : 3); ++move) {
      if (improves(nudged(best.proxy, move, amount, growth_.elliptical))) continue;
      improves(nudged(best.proxy, move, -amount, growth_.elliptical));
    }
  }
  return best;
}

/// The residual holds nothing that the present bumps could have fitted. A proxy that resembles them
/// therefore seems to gain little, though it gains as much as its own part does once they adapt.
void Placer::credit_overlaps(const Field& field, std::vector<Proposal>& proposals) const {
  constexpr double kLeastOverlap = 0.02;   // A neighbour that overlaps less changes nothing.
  constexpr double kShapeDamping = 0.005;  // It is slight, as they have a stage to adapt in.
  const std::vector<Proxy> proxies = sensitivity_.proxies_of(field);
  const ProxyIndex index(proxies);
  const std::vector<double> damping(most_neighbours(growth_.count), kShapeDamping);
  parallel_for(proposals.size(), [&](std::size_t place) {
    Proposal& proposal = proposals[place];
    std::vector<Proxy> near;
    for (const Index i : index.overlapping(proposal.proxy, kLeastOverlap)) {
      if (near.size() < damping.size()) near.push_back(proxies[i]);
    }
    proposal.gain /= own_share(proposal.proxy, near, damping);
  });
}

Bump Placer::bump_of(const Proposal& proposal, double share) const {
  constexpr double kMostWidening = 2.5;  // A faint tip would otherwise ask for a huge bump.
  const Proxy& proxy = proposal.proxy;
  const double height = share * proposal.height;
  // Only the tip shows above the base, and the tip is to be as wide as the proxy.
  const double widening = std::min(std::sqrt(1 + std::abs(proposal.base / height)), kMostWidening);
  const Point radii = growth_.radii.value_or(widening / sensitivity_.rules().sigma_per_radius *
                                             Point{proxy.sigma_u, proxy.sigma_v});
  const Bump bump{
      proxy.center + sensitivity_.model().scales.origin,
      growth_.amplitude.value_or((proposal.base + height) / peak_),
      radii.x,
      radii.y,
      growth_.elliptical ? std::atan2(proxy.along.y, proxy.along.x) / kRadiansPerDegree : 0,
      (growth_.amplitude ? growth_.fixed & kAmplitude : 0) |
          (growth_.radii ? growth_.fixed & kRadius : 0) | (growth_.fixed & kConic),
      growth_.elliptical,
      {},
      growth_.conic};
  // What growth chose keeps the rules, even if it is fixed from now on.
  Bump result = limited(bump);
  result.fixed = growth_.fixed;
  return result;
}

Bump Placer::limited(Bump bump) const {
  const StepRules& rules = sensitivity_.rules();
  const double spacing = sensitivity_.spacing_at(bump.center - rules.bump.scales.origin);
  const double least = spacing / std::min(rules.sigma_per_radius, 1.0);
  const double most = std::max(rules.extent.longer_side() / rules.sigma_per_radius, least);
  bump.limits = {least, most, most_amplitude_};
  return constrained(bump, rules.bump);
}

}  // namespace bumpfit
