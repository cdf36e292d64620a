// Where patches lie, and how many terms they take.
#include <algorithm>
#include <cmath>

#include "kernels/cpu/patch.hpp"

namespace bumpfit {
namespace {

/// A child's sides snap to this many parts of its parent's, so all restrictions can be stored.
constexpr std::size_t kCuts = 32;

/// Uses T_k+1 = 2 t T_k - T_k-1, where t = shift + shrink * the part's own coordinate.
Restriction restriction_to(std::size_t first, std::size_t end) {
  const double shrink = static_cast<double>(end - first) / kCuts;
  const double shift = static_cast<double>(first + end) / kCuts - 1;
  std::array<std::array<double, kMostTerms + 1>, kMostTerms> rows{{{1}, {shift, shrink}}};
  Restriction result;
  for (std::size_t k = 0; k < kMostTerms; ++k) {
    for (std::size_t i = 0; i <= k; ++i) {
      if (k >= 2) {
        const double below = i == 0 ? 0 : (i == 1 ? 2 : 1) * rows[k - 1][i - 1];
        rows[k][i] =
            shrink * (below + rows[k - 1][i + 1]) + 2 * shift * rows[k - 1][i] - rows[k - 2][i];
      }
      // Smaller factors could make denormals, which are slow.
      result.rows[k * kMostTerms + i] = result.columns[i * kMostTerms + k] =
          std::abs(rows[k][i]) < 1e-12 ? 0 : static_cast<float>(rows[k][i]);
    }
  }
  return result;
}

const Restriction& stored_restriction(std::size_t first, std::size_t end) {
  static const std::vector<Restriction> all = [] {
    std::vector<Restriction> list;
    list.reserve(kCuts * (kCuts + 1) / 2);
    for (std::size_t high = 1; high <= kCuts; ++high) {
      for (std::size_t low = 0; low < high; ++low) list.push_back(restriction_to(low, high));
    }
    return list;
  }();
  return all[end * (end - 1) / 2 + first];
}

}  // namespace

void nest(const Patch& parent, const Box& box, Patch& child) {
  constexpr double kRounding = 1e-6;  // Rounding by this share of a cut must not widen a box.
  for (double Point::*axis : {&Point::x, &Point::y}) {
    const double start = parent.box.low.*axis;
    const double cut = parent.box.size().*axis / kCuts;
    const double first =
        cut > 0 ? std::clamp<double>(std::floor((box.low.*axis - start) / cut + kRounding), 0,
                                     kCuts - 1)
                : 0;
    const double end =
        cut > 0 ? std::clamp<double>(std::ceil((box.high.*axis - start) / cut - kRounding),
                                     first + 1, kCuts)
                : kCuts;
    child.box.low.*axis = start + first * cut;
    child.box.high.*axis = start + end * cut;
    child.restrictions[axis == &Point::x ? 0 : 1] =
        &stored_restriction(static_cast<std::size_t>(first), static_cast<std::size_t>(end));
  }
}

/// The first term that is left out, n, weighs about 1.2 (half / 2)^n / sqrt(n!).
std::size_t terms_for(double half_in_sigmas) {
  std::size_t terms = 4;
  for (const double most : {0.075, 0.3, 0.62, 0.98, 1.35, 1.75})
    terms += half_in_sigmas <= most ? 0 : 2;
  return terms;
}

}  // namespace bumpfit
