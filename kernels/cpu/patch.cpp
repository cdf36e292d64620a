#include "kernels/cpu/patch.hpp"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/patch.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bumpfit::HWY_NAMESPACE {
namespace {

constexpr std::size_t kSide = kMostTerms;
constexpr PatchMatrix kZero{};

// Scratch matrices are written before they are read, and clearing them would double the work.
// NOLINTBEGIN(cppcoreguidelines-pro-type-member-init)

/// The first `rows` rows of out = start + a b, over `inner` terms. `rows` is even.
template <bool kTransposeA>
HWY_INLINE void multiply(const float* a, const float* b, std::size_t rows, std::size_t inner,
                         const float* start, float* out) {
  for (std::size_t row = 0; row < rows; row += 2) {
    for (std::size_t i = 0; i < kSide; i += kLanes) {
      Lanes first = load(start + row * kSide + i);
      Lanes second = load(start + (row + 1) * kSide + i);
      for (std::size_t k = 0; k < inner; ++k) {
        const Lanes line = load(b + k * kSide + i);
        const float* factor = kTransposeA ? a + k * kSide + row : a + row * kSide + k;
        first = mul_add(Lanes(factor[0]), line, first);
        second = mul_add(Lanes(factor[kTransposeA ? 1 : kSide]), line, second);
      }
      store(first, out + row * kSide + i);
      store(second, out + (row + 1) * kSide + i);
    }
  }
}

/// Element (k, i) takes sample i to coefficient k.
template <bool kTransposed>
const float* cosine_transform() {
  alignas(64) static const PatchMatrix matrix = [] {
    PatchMatrix weights{};
    for (std::size_t k = 0; k < kSide; ++k) {
      for (std::size_t i = 0; i < kSide; ++i) {
        const double angle = kPi * static_cast<double>(k) * (static_cast<double>(i) + 0.5) / kSide;
        weights[kTransposed ? i * kSide + k : k * kSide + i] =
            static_cast<float>((k == 0 ? 1 : 2) * std::cos(angle) / kSide);
      }
    }
    return weights;
  }();
  return matrix.data();
}

inline double per_half(double size) { return size > 0 ? 2 / size : 0; }

/// Row k gets the child's coefficients of the parent's T_k, along one axis.
HWY_INLINE void restriction(const Patch& parent, const Patch& child, double Point::*axis,
                            float* rows) {
  const double scale = per_half(parent.box.size().*axis);
  const Lanes shrink(child.box.size().*axis / 2 * scale);
  const Lanes shift((child.box.middle() - parent.box.middle()).*axis * scale);
  alignas(64) PatchMatrix values;
  for (std::size_t i = 0; i < kSide; i += kLanes) {
    const Lanes t = mul_add(shrink, load(&sample_places()[i]), shift);
    Lanes before = t;
    Lanes now(1.0);
    for (std::size_t k = 0; k < parent.terms; ++k) {
      store(now, &values[k * kSide + i]);
      const Lanes next = mul_add(t + t, now, -before);
      before = now;
      now = next;
    }
  }
  multiply<false>(values.data(), cosine_transform<true>(), parent.terms, kSide, kZero.data(), rows);
  // The constant is the largest term, and passes without rounding.
  std::fill_n(rows, kSide, 0.0F);
  rows[0] = 1;
}

HWY_FLATTEN void inherit(const Patch& parent, Patch& child) {
  alignas(64) PatchMatrix map;
  alignas(64) PatchMatrix half_done;
  restriction(parent, child, &Point::x, map.data());
  multiply<false>(parent.rise.data(), map.data(), parent.terms, parent.terms, kZero.data(),
                  half_done.data());
  restriction(parent, child, &Point::y, map.data());
  multiply<true>(map.data(), half_done.data(), child.terms, parent.terms, child.rise.data(),
                 child.rise.data());
}

HWY_FLATTEN void pull_to_parent(const Patch& child, Patch& parent) {
  alignas(64) PatchMatrix map;
  alignas(64) PatchMatrix half_done;
  alignas(64) PatchMatrix transposed{};
  restriction(parent, child, &Point::x, map.data());
  for (std::size_t k = 0; k < parent.terms; ++k) {
    for (std::size_t i = 0; i < child.terms; ++i) transposed[i * kSide + k] = map[k * kSide + i];
  }
  restriction(parent, child, &Point::y, map.data());
  multiply<false>(child.pull.data(), transposed.data(), child.terms, child.terms, kZero.data(),
                  half_done.data());
  multiply<false>(map.data(), half_done.data(), parent.terms, child.terms, parent.pull.data(),
                  parent.pull.data());
}

HWY_FLATTEN void fit_samples(const float* samples, Patch& patch) {
  alignas(64) PatchMatrix half_done;
  multiply<false>(cosine_transform<false>(), samples, patch.terms, kSide, kZero.data(),
                  half_done.data());
  multiply<false>(half_done.data(), cosine_transform<true>(), patch.terms, kSide, patch.rise.data(),
                  patch.rise.data());
}

HWY_FLATTEN void pull_to_samples(const Patch& patch, float* samples) {
  alignas(64) PatchMatrix half_done;
  multiply<false>(patch.pull.data(), cosine_transform<false>(), patch.terms, patch.terms,
                  kZero.data(), half_done.data());
  multiply<true>(cosine_transform<false>(), half_done.data(), kSide, patch.terms, samples, samples);
}

/// `first` times T_0(t), T_1(t), ...
template <std::size_t kTerms>
HWY_INLINE std::array<Lanes, kTerms> chebyshev(Lanes t, Lanes first) {
  std::array<Lanes, kTerms> values{first, first * t};
#pragma GCC unroll 16
  for (std::size_t k = 2; k < kTerms; ++k)
    values[k] = mul_add(t + t, values[k - 1], -values[k - 2]);
  return values;
}

template <std::size_t kTerms>
HWY_FLATTEN void evaluate_terms(const Patch& patch, const float* x, const float* y, float* rises) {
  const Lanes scale_x(per_half(patch.box.size().x));
  const Lanes scale_y(per_half(patch.box.size().y));
  for (std::size_t at = 0; at < kTileSize; at += kLanes) {
    const auto across = chebyshev<kTerms>(scale_x * load(x + at), Lanes(1.0));
    const Lanes t = scale_y * load(y + at);
    // Clenshaw's recurrence, which adds the small terms first.
    Lanes later;
    Lanes latest;
#pragma GCC unroll 16
    for (std::size_t done = 0; done < kTerms; ++done) {
      const std::size_t j = kTerms - 1 - done;
      Lanes row = -later;
#pragma GCC unroll 16
      for (std::size_t i = 1; i <= kTerms; ++i)
        row = mul_add(Lanes(patch.rise[j * kSide + kTerms - i]), across[kTerms - i], row);
      later = latest;
      latest = mul_add(j > 0 ? t + t : t, latest, row);
    }
    store(load(rises + at) + latest, rises + at);
  }
}

template <std::size_t kTerms>
HWY_FLATTEN void pull_terms(const float* x, const float* y, const float* gradient, Patch& patch) {
  alignas(64) std::array<std::array<float, kTerms * kLanes>, kTileSize / kLanes> across;
  alignas(64) decltype(across) up;
  const Lanes scale_x(per_half(patch.box.size().x));
  const Lanes scale_y(per_half(patch.box.size().y));
  for (std::size_t v = 0; v < across.size(); ++v) {
    const auto by_x = chebyshev<kTerms>(scale_x * load(x + v * kLanes), Lanes(1.0));
    const auto by_y =
        chebyshev<kTerms>(scale_y * load(y + v * kLanes), load(gradient + v * kLanes));
    for (std::size_t k = 0; k < kTerms; ++k) {
      store(by_x[k], &across[v][k * kLanes]);
      store(by_y[k], &up[v][k * kLanes]);
    }
  }
  for (std::size_t j = 0; j < kTerms; ++j) {
    std::array<Lanes, kTerms> sums{};
    for (std::size_t v = 0; v < across.size(); ++v) {
      const Lanes weight = load(&up[v][j * kLanes]);
#pragma GCC unroll 16
      for (std::size_t i = 0; i < kTerms; ++i)
        sums[i] = mul_add(weight, load(&across[v][i * kLanes]), sums[i]);
    }
#pragma GCC unroll 16
    for (std::size_t i = 0; i < kTerms; ++i) patch.pull[j * kSide + i] += lane_sum(sums[i]);
  }
}

// NOLINTEND(cppcoreguidelines-pro-type-member-init)

void evaluate(const Patch& patch, const float* x, const float* y, float* rises) {
  constexpr std::array kForms = {evaluate_terms<4>,  evaluate_terms<6>,  evaluate_terms<8>,
                                 evaluate_terms<10>, evaluate_terms<12>, evaluate_terms<14>,
                                 evaluate_terms<16>};
  kForms.at(patch.terms / 2 - 2)(patch, x, y, rises);
}

void pull_from_points(const float* x, const float* y, const float* gradient, Patch& patch) {
  constexpr std::array kForms = {pull_terms<4>,  pull_terms<6>,  pull_terms<8>, pull_terms<10>,
                                 pull_terms<12>, pull_terms<14>, pull_terms<16>};
  kForms.at(patch.terms / 2 - 2)(x, y, gradient, patch);
}

}  // namespace

PatchKernels kernels_for_target() {
  return {inherit, pull_to_parent, fit_samples, pull_to_samples, evaluate, pull_from_points};
}

}  // namespace bumpfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bumpfit {

HWY_EXPORT(kernels_for_target);

PatchKernels patch_kernels() { return HWY_DYNAMIC_DISPATCH(kernels_for_target)(); }

const std::array<float, kMostTerms>& sample_places() {
  static const std::array<float, kMostTerms> places = [] {
    std::array<float, kMostTerms> cosines{};
    for (std::size_t i = 0; i < kMostTerms; ++i)
      cosines[i] = static_cast<float>(std::cos(kPi * (static_cast<double>(i) + 0.5) / kMostTerms));
    return cosines;
  }();
  return places;
}

/// The first term that is left out, n, weighs about 1.2 (half / 2)^n / sqrt(n!).
std::size_t terms_for(double half_in_sigmas) {
  std::size_t terms = 4;
  for (const double most : {0.075, 0.3, 0.62, 0.98, 1.35, 1.75, 2.2})
    terms += half_in_sigmas <= most ? 0 : 2;
  return terms;
}

}  // namespace bumpfit
#endif
