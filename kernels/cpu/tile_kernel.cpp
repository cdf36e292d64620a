#include "kernels/cpu/tile_kernel.hpp"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/tile_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/base/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bumpfit::HWY_NAMESPACE {
namespace {

using TileArray = std::array<float, kTileSize>;

/// Profile values are kept between the two directions for this many bumps, and computed again for
/// the rest, so that a tile's memory is bounded.
constexpr std::size_t kKeptBumps = 128;

/// A profile is one long chain of operations, so several vectors go through it side by side.
constexpr std::size_t kInterleaved = 4;

inline LocalBump<Lanes> spread(const LocalBump<float>& b) {
  return {Lanes(b.ux), Lanes(b.uy), Lanes(b.u0),        Lanes(b.vx),
          Lanes(b.vy), Lanes(b.v0), Lanes(b.amplitude), Lanes(b.bulge)};
}

/// `kTakesMax` is true for max and min. A winner is found again by comparing candidate
/// displacements, which works because both directions run the same operations and the compiler
/// fuses none of them.
template <class Profile, bool kTakesMax>
class TileRun {
 public:
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): the arrays are written before use
  explicit TileRun(const TileWork& work) : work_(work), sign_(reduce_sign(work.reduce)) {}

  HWY_FLATTEN VertexSums<float> run() {
    if constexpr (kTakesMax) {
      reduced_.fill(0);
      ties_.fill(1);
    } else {
      std::copy_n(work_.values, kTileSize, reduced_.begin());
    }
    // A sum's backward pass needs no displacements.
    const bool reduces = kTakesMax || work_.pass != TilePass::kBackward;
    kept_count_ = reduces && work_.pass != TilePass::kForward ? kKeptBumps : 0;
    for (std::size_t k = 0; reduces && k < work_.bumps.size(); ++k) evaluate<true>(k);
    if (work_.pass == TilePass::kForward) {
      for (std::size_t i = 0; i < kTileSize; i += kLanes) store(displacement(i), work_.values + i);
      return {};
    }
    const VertexSums<float> totals = seed_gradient();
    for (std::size_t k = 0; k < work_.bumps.size(); ++k) {
      if (k >= kept_count_) evaluate<false>(k);
      work_.bumps[k].elliptical ? pull_back<true>(k) : pull_back<false>(k);
    }
    return totals;
  }

 private:
  float* kept(std::size_t k) { return kept_[std::min(k, kept_count_)].data(); }

  template <bool kReduces>
  void evaluate(std::size_t k) {
    work_.bumps[k].elliptical ? evaluate<kReduces, true>(k) : evaluate<kReduces, false>(k);
  }

  template <bool kReduces, bool kElliptical>
  void evaluate(std::size_t k) {
    const LocalBump<Lanes> bump = spread(work_.bumps[k].local);
    const ProfileArgs<Lanes> args{bump.bulge, work_.table};
    const Lanes amplitude = bump.amplitude * Lanes(sign_);
    const float* HWY_RESTRICT x = work_.x;
    const float* HWY_RESTRICT y = work_.y;
    float* HWY_RESTRICT values = kept(k);
    for (std::size_t first = 0; first < kTileSize; first += kInterleaved * kLanes) {
      std::array<Lanes, kInterleaved> q;
      std::array<Lanes, kInterleaved> value;
#pragma GCC unroll 4
      for (std::size_t j = 0; j < kInterleaved; ++j) {
        const std::size_t i = first + j * kLanes;
        q[j] = pair_at<kElliptical>(bump, load(x + i), load(y + i)).q;
        value[j] = profile_value<Profile>(q[j], args);
      }
#pragma GCC unroll 4
      for (std::size_t j = 0; j < kInterleaved; ++j) {
        const std::size_t i = first + j * kLanes;
        store(value[j], values + i);
        if constexpr (kReduces && kTakesMax) {
          RunningMax<Lanes> highest{load(&reduced_[i]), load(&ties_[i])};
          highest.enter(candidate_displacement<Profile>(amplitude, q[j], value[j]));
          store(highest.best, &reduced_[i]);
          store(highest.ties, &ties_[i]);
        } else if constexpr (kReduces) {
          store(mul_add(amplitude, value[j], load(&reduced_[i])), &reduced_[i]);
        }
      }
    }
  }

  [[nodiscard]] Lanes displacement(std::size_t i) const {
    return displacement_at(work_.plane, load(work_.x + i), load(work_.y + i), Lanes(sign_),
                           load(&reduced_[i]));
  }

  /// Fills upstream_ with the gradient that each winning pair receives.
  VertexSums<float> seed_gradient() {
    VertexSums<Lanes> sums;
    for (std::size_t i = 0; i < kTileSize; i += kLanes) {
      Lanes gradient;
      if (work_.pass == TilePass::kFit) {
        const Penalty<Lanes> penalty = work_.penalty.at(displacement(i), load(work_.target + i),
                                                        load(work_.mask + i), work_.weight);
        sums.penalty = sums.penalty + penalty.value;
        gradient = penalty.derivative;
        store(gradient, work_.values + i);
      } else {
        gradient = load(work_.values + i);
      }
      sums.add_gradient(gradient, load(work_.x + i), load(work_.y + i));
      if constexpr (kTakesMax) gradient = gradient / load(&ties_[i]);
      store(gradient, &upstream_[i]);
    }
    return {lane_sum(sums.penalty), lane_sum(sums.level), lane_sum(sums.slope_x),
            lane_sum(sums.slope_y)};
  }

  template <bool kElliptical>
  void pull_back(std::size_t k) {
    const LocalBump<Lanes> bump = spread(work_.bumps[k].local);
    const ProfileArgs<Lanes> args{bump.bulge, work_.table};
    const Lanes amplitude = bump.amplitude * Lanes(sign_);
    const float* values = kept(k);
    Moments<Lanes> sums;
    for (std::size_t i = 0; i < kTileSize; i += kLanes) {
      const Pair<Lanes> pair = pair_at<kElliptical>(bump, load(work_.x + i), load(work_.y + i));
      const Lanes value = load(values + i);
      Lanes upstream = load(&upstream_[i]);
      if constexpr (kTakesMax) {
        const LaneMask won =
            candidate_displacement<Profile>(amplitude, pair.q, value) == load(&reduced_[i]);
        if (none(won)) continue;
        upstream = choose(won, upstream, Lanes());
      }
      pair_adjoint<Profile, kElliptical>(pair, value, upstream, args, sums);
    }
    Moments<double>& total = *work_.bumps[k].sums;
    total.value += lane_sum(sums.value);
    total.u += lane_sum(sums.u);
    total.v += lane_sum(sums.v);
    total.uu += lane_sum(sums.uu);
    if constexpr (kElliptical) {
      total.uv += lane_sum(sums.uv);
      total.vv += lane_sum(sums.vv);
    }
    if constexpr (std::is_same_v<Profile, SphericalCap>) total.bulge += lane_sum(sums.bulge);
  }

  const TileWork& work_;
  float sign_;
  std::size_t kept_count_ = 0;
  alignas(64) TileArray reduced_;  ///< It is negated under min.
  alignas(64) TileArray ties_;
  alignas(64) TileArray upstream_;
  alignas(64) std::array<TileArray, kKeptBumps + 1> kept_;
};

template <class Profile>
VertexSums<float> run_tile(const TileWork& work) {
  if (work.reduce == Reduce::kSum) return TileRun<Profile, false>(work).run();
  return TileRun<Profile, true>(work).run();
}

template <class... Profile>
TileKernel kernel_among(ProfileList<Profile...>, ProfileId id) {
  constexpr std::array<TileKernel, sizeof...(Profile)> kKernels = {
      &run_tile<FormulaOf<Profile>>...};
  return kKernels.at(id);
}

TileKernel kernel_for_target(ProfileId profile) { return kernel_among(Profiles{}, profile); }
const char* name_of_target() { return hwy::TargetName(HWY_TARGET); }

}  // namespace
}  // namespace bumpfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bumpfit {

HWY_EXPORT(kernel_for_target);
HWY_EXPORT(name_of_target);

TileKernel tile_kernel(ProfileId profile) {
  return HWY_DYNAMIC_DISPATCH(kernel_for_target)(profile);
}

std::string simd_target_name() { return HWY_DYNAMIC_DISPATCH(name_of_target)(); }

}  // namespace bumpfit
#endif
