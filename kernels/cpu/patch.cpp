#include "kernels/cpu/patch.hpp"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/patch.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/base/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bumpfit::HWY_NAMESPACE {
namespace {

constexpr std::size_t kSide = kMostTerms;
constexpr PatchMatrix kZero{};

// Scratch matrices are written before they are read, and clearing them would double the work.
// NOLINTBEGIN(cppcoreguidelines-pro-type-member-init)

/// Computes the first `rows` rows of out = start + a b, over `inner` terms. `rows` is even.

HWY_INLINE void multiply(const float* a, const float* b, std::size_t rows, std::size_t inner,
                         const float* start, float* out) {
  for (std::size_t row = 0; row < rows; row += 2) {
    for (std::size_t i = 0; i < kSide; i += kLanes) {
      Lanes first = load(start + row * kSide + i);
      Lanes second = load(start + (row + 1) * kSide + i);
      for (std::size_t k = 0; k < inner; ++k) {
        const Lanes line = load(b + k * kSide + i);
        const float* factor = a + row * kSide + k;
        first = mul_add(Lanes(factor[0]), line, first);
        second = mul_add(Lanes(factor[kSide]), line, second);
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

/// Maps a tile's coordinate to the patch's, which runs from -1 to 1.
class AxisMap {
 public:
  AxisMap(const Patch& patch, Point origin, double Point::*axis) {
    const double scale = patch.box.size().*axis > 0 ? 2 / patch.box.size().*axis : 0;
    scale_ = Lanes(scale);
    shift_ = Lanes(scale * ((origin - patch.box.middle()).*axis));
  }
  Lanes operator()(const float* at) const { return mul_add(scale_, load(at), shift_); }

 private:
  Lanes scale_, shift_;
};

HWY_FLATTEN void inherit(const Patch& parent, Patch& child) {
  alignas(64) PatchMatrix half_done;
  multiply(child.restrictions[1]->columns.data(), parent.displacement.data(), child.terms,
           parent.terms, kZero.data(), half_done.data());
  multiply(half_done.data(), child.restrictions[0]->rows.data(), child.terms, parent.terms,
           child.displacement.data(), child.displacement.data());
}

HWY_FLATTEN void inherit_adjoint(const Patch& child, Patch& parent) {
  alignas(64) PatchMatrix half_done;
  multiply(child.gradient.data(), child.restrictions[0]->columns.data(), child.terms, child.terms,
           kZero.data(), half_done.data());
  multiply(child.restrictions[1]->rows.data(), half_done.data(), parent.terms, child.terms,
           parent.gradient.data(), parent.gradient.data());
}

HWY_FLATTEN void fit_samples(const float* samples, Patch& patch) {
  alignas(64) PatchMatrix half_done;
  multiply(cosine_transform<false>(), samples, patch.terms, kSide, kZero.data(), half_done.data());
  multiply(half_done.data(), cosine_transform<true>(), patch.terms, kSide,
           patch.displacement.data(), patch.displacement.data());
}

HWY_FLATTEN void fit_samples_adjoint(const Patch& patch, float* samples) {
  alignas(64) PatchMatrix half_done;
  multiply(patch.gradient.data(), cosine_transform<false>(), patch.terms, patch.terms, kZero.data(),
           half_done.data());
  multiply(cosine_transform<true>(), half_done.data(), kSide, patch.terms, samples, samples);
}

/// Returns `first` times T_0(t), T_1(t), ...
template <std::size_t kTerms>
HWY_INLINE std::array<Lanes, kTerms> chebyshev(Lanes t, Lanes first) {
  std::array<Lanes, kTerms> values{first, first * t};
#pragma GCC unroll 16
  for (std::size_t k = 2; k < kTerms; ++k)
    values[k] = mul_add(t + t, values[k - 1], -values[k - 2]);
  return values;
}

template <std::size_t kTerms>
HWY_FLATTEN void evaluate_terms(const Patch& patch, const TilePlaces& points,
                                float* displacements) {
  const AxisMap map_x(patch, points.origin, &Point::x);
  const AxisMap map_y(patch, points.origin, &Point::y);
  for (std::size_t at = 0; at < kTileSize; at += kLanes) {
    const auto across = chebyshev<kTerms>(map_x(points.x + at), Lanes(1.0));
    const Lanes t = map_y(points.y + at);
    // Clenshaw's recurrence, which adds the small terms first.
    Lanes later;
    Lanes latest;
#pragma GCC unroll 16
    for (std::size_t done = 0; done < kTerms; ++done) {
      const std::size_t j = kTerms - 1 - done;
      Lanes row = -later;
#pragma GCC unroll 16
      for (std::size_t i = 1; i <= kTerms; ++i)
        row = mul_add(Lanes(patch.displacement[j * kSide + kTerms - i]), across[kTerms - i], row);
      later = latest;
      latest = mul_add(j > 0 ? t + t : t, latest, row);
    }
    store(load(displacements + at) + latest, displacements + at);
  }
}

template <std::size_t kTerms>
HWY_FLATTEN void evaluate_terms_adjoint(const TilePlaces& points, const float* gradient,
                                        Patch& patch) {
  alignas(64) std::array<std::array<float, kTerms * kLanes>, kTileSize / kLanes> across;
  alignas(64) decltype(across) up;
  const AxisMap map_x(patch, points.origin, &Point::x);
  const AxisMap map_y(patch, points.origin, &Point::y);
  for (std::size_t v = 0; v < across.size(); ++v) {
    const auto by_x = chebyshev<kTerms>(map_x(points.x + v * kLanes), Lanes(1.0));
    const auto by_y = chebyshev<kTerms>(map_y(points.y + v * kLanes), load(gradient + v * kLanes));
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
    for (std::size_t i = 0; i < kTerms; ++i) patch.gradient[j * kSide + i] += lane_sum(sums[i]);
  }
}

// NOLINTEND(cppcoreguidelines-pro-type-member-init)

void evaluate(const Patch& patch, const TilePlaces& points, float* displacements) {
  constexpr std::array kForms = {evaluate_terms<4>,  evaluate_terms<6>,  evaluate_terms<8>,
                                 evaluate_terms<10>, evaluate_terms<12>, evaluate_terms<14>,
                                 evaluate_terms<16>};
  kForms.at(patch.terms / 2 - 2)(patch, points, displacements);
}

void evaluate_adjoint(const TilePlaces& points, const float* gradient, Patch& patch) {
  constexpr std::array kForms = {evaluate_terms_adjoint<4>,  evaluate_terms_adjoint<6>,
                                 evaluate_terms_adjoint<8>,  evaluate_terms_adjoint<10>,
                                 evaluate_terms_adjoint<12>, evaluate_terms_adjoint<14>,
                                 evaluate_terms_adjoint<16>};
  kForms.at(patch.terms / 2 - 2)(points, gradient, patch);
}

PatchKernels kernels_for_target() {
  return {inherit, inherit_adjoint, fit_samples, fit_samples_adjoint, evaluate, evaluate_adjoint};
}

}  // namespace
}  // namespace bumpfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bumpfit {

HWY_EXPORT(kernels_for_target);

PatchKernels patch_kernels() { return HWY_DYNAMIC_DISPATCH(kernels_for_target)(); }

}  // namespace bumpfit
#endif
